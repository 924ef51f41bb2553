import { isDeepStrictEqual } from 'node:util'
import type { JsonObject } from '../core/json.js'
import type { Target } from '../core/protocol.js'
import { invalid } from '../core/rejection.js'
import { ChatRequest } from './request-schema.js'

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

/** The `extra` for what the unified request has no field for. Throws a `Rejection` for what would be lost. */
export function extraFor(chat: ChatRequest, target: Target): JsonObject | undefined {
  const isChat = target.protocol === 'openai-chat'
  const passed = Object.entries(chat).filter(([field, value]) => {
    if (value === null || Object.hasOwn(ChatRequest.properties, field)) return false
    if (isDeepStrictEqual(value, NEUTRAL[field])) return false
    if (BOOKKEEPING.has(field)) return isChat && !target.quirks.rejected_fields.includes(field)
    if (UNSUPPORTED.has(field)) throw invalid(`${field} is not supported: lastword could not return what it asks for`)
    if (!isChat) throw refusal(field, target)
    return true
  })
  const format = formatFor(chat, target)
  return passed.length > 0 || format ? { ...Object.fromEntries(passed), ...format } : undefined
}

/** What `output_schema` cannot say: "any JSON object", and the name, description and strictness of a schema. */
function formatFor({ response_format: format }: ChatRequest, target: Target): JsonObject | undefined {
  if (!format || format.type === 'text') return undefined
  const { type } = format
  const about = type === 'json_schema' && Object.fromEntries(Object.entries(format.json_schema).filter(isAboutSchema))
  switch (target.protocol) {
    case 'openai-chat':
      return { response_format: about ? { json_schema: about } : { type } }
    case 'openai-responses':
    case 'codex':
      return { text: { format: about || { type } } }
    case 'gemini':
      return { generationConfig: { responseMimeType: 'application/json' } }
    case 'anthropic':
      if (!about) throw refusal('response_format json_object (use json_schema)', target)
      return undefined
  }
}

function isAboutSchema([field, value]: [string, unknown]): boolean {
  return field !== 'schema' && value !== null
}

function refusal(field: string, { name, protocol }: Target): Error {
  return invalid(`${field} cannot be sent to the upstream "${name}" (${protocol}), and would change the answer`)
}
