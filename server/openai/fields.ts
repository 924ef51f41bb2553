import { isDeepStrictEqual } from 'node:util'
import type { JsonObject } from '../../providers/json.js'
import type { Target } from '../../providers/protocol.js'
import { invalid } from '../../providers/rejection.js'
import type { ProtocolName } from '../../providers/schema/events.js'
import { ChatRequest } from './schema.js'

/** They do not change what is asked. Chat upstreams get them, and the others do without. */
const BOOKKEEPING = new Set([
  'user',
  'metadata',
  'store',
  'seed',
  'service_tier',
  'safety_identifier',
  'prediction',
  'prompt_cache_key',
  'prompt_cache_retention',
  'prompt_cache_options',
])

/** With this value a field asks for nothing, and is left out. */
const NEUTRAL: JsonObject = {
  n: 1,
  frequency_penalty: 0,
  presence_penalty: 0,
  logit_bias: {},
  logprobs: false,
  top_logprobs: 0,
  modalities: ['text'],
  verbosity: 'medium',
  functions: [],
}

/** What they ask for could not be returned, whatever the upstream. */
const UNSUPPORTED = new Set(['n', 'logprobs', 'top_logprobs', 'audio', 'functions', 'function_call'])

/** "Any JSON object" is no schema, so each protocol's own switch is used. Anthropic has none. */
const JSON_MODE: Partial<Record<ProtocolName, JsonObject>> = {
  'openai-chat': { response_format: { type: 'json_object' } },
  'openai-responses': { text: { format: { type: 'json_object' } } },
  codex: { text: { format: { type: 'json_object' } } },
  gemini: { generationConfig: { responseMimeType: 'application/json' } },
}

/** The `extra` for what the unified request has no field for. Throws a `Rejection` for what would be lost. */
export function extraFor(chat: ChatRequest, target: Target): JsonObject | undefined {
  const isChat = target.protocol === 'openai-chat'
  const refuse = (field: string): Error =>
    invalid(
      `${field} cannot be sent to the upstream "${target.name}" (${target.protocol}), and would change the answer`,
    )

  const passed = Object.entries(chat).filter(([field, value]) => {
    if (value === null || Object.hasOwn(ChatRequest.properties, field)) return false
    if (isDeepStrictEqual(value, NEUTRAL[field])) return false
    if (BOOKKEEPING.has(field)) return isChat && !target.quirks.rejected_fields.includes(field)
    if (UNSUPPORTED.has(field)) throw invalid(`${field} is not supported: lastword could not return what it asks for`)
    if (!isChat) throw refuse(field)
    return true
  })
  if (chat.response_format?.type !== 'json_object') return passed.length > 0 ? Object.fromEntries(passed) : undefined
  const jsonMode = JSON_MODE[target.protocol]
  if (!jsonMode) throw refuse('response_format json_object (use json_schema)')
  return { ...Object.fromEntries(passed), ...jsonMode }
}
