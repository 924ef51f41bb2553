import { isDeepStrictEqual } from 'node:util'
import type { JsonObject } from '../core/json.js'
import { invalid } from '../core/rejection.js'
import type { Target } from '../core/target.js'
import { ChatRequest } from './request-schema.js'

/** They do not change what is asked. Chat upstreams get them, and the others do without. */
const BOOKKEEPING = new Set([
  'user',
  'metadata',
  'store',
  'prediction',
  'prompt_cache_retention',
  'prompt_cache_options',
])

/** With this value a field asks for nothing, and is left out. */
const NEUTRAL: JsonObject = {
  n: 1,
  logit_bias: {},
  logprobs: false,
  top_logprobs: 0,
  modalities: ['text'],
  functions: [],
}

/** What they ask for could not be returned, whatever the upstream. */
const UNSUPPORTED = new Set(['n', 'logprobs', 'top_logprobs', 'audio', 'functions', 'function_call'])

/** The `extra` for the fields that are not translated. Throws a `Rejection` for what would be lost. */
export function extraFor(chat: ChatRequest, { name, protocol, quirks }: Target): JsonObject | undefined {
  const isChat = protocol === 'openai-chat'
  const passed = Object.entries(chat).filter(([field, value]) => {
    if (value === null || Object.hasOwn(ChatRequest.properties, field)) return false
    if (isDeepStrictEqual(value, NEUTRAL[field])) return false
    if (BOOKKEEPING.has(field)) return isChat && !quirks.rejected_fields.includes(field)
    if (UNSUPPORTED.has(field)) throw invalid(`${field} is not supported: lastword could not return what it asks for`)
    if (isChat) return true
    throw invalid(
      `${field.slice(0, 100)} cannot be sent to the upstream "${name}" (${protocol}), and would change the answer`,
    )
  })
  return passed.length > 0 ? Object.fromEntries(passed) : undefined
}
