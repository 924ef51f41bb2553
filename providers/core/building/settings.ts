import type { JsonObject } from '../json.js'
import { doWithout, leaveOut, type Prompt } from './prompt.js'
import type { Hints, Sampling } from './prompt-request.js'

/** The value with which each sampling setting asks for nothing. */
const NEUTRAL: Sampling = { top_k: undefined, frequency_penalty: 0, presence_penalty: 0, verbosity: 'medium' }

const SAMPLING = Object.keys(NEUTRAL) as (keyof Sampling)[]

const HINTS: (keyof Hints)[] = ['prompt_cache_key', 'service_tier', 'safety_identifier', 'seed']

type Settings = { [K in keyof (Sampling & Hints)]?: NonNullable<(Sampling & Hints)[K]> }

/** The given settings among those that a protocol has. Each builder calls it once, so that the rest is accounted for. */
export function takeSettings<K extends keyof Settings>(prompt: Prompt, fields: readonly K[]): Pick<Settings, K> {
  const { request, target } = prompt
  const taken: JsonObject = {}
  const take = (field: keyof Settings): boolean => {
    if (!fields.includes(field as K) || target.quirks.rejected_fields.includes(field)) return false
    taken[field] = request[field]
    return true
  }
  for (const field of SAMPLING) {
    const asks = request[field] != null && request[field] !== NEUTRAL[field]
    if (asks && !take(field)) leaveOut(prompt, field, 'it has no such setting')
  }
  for (const field of HINTS) {
    // A cache key that is not sent has still taken effect, as a request for marks.
    if (request[field] != null && !take(field) && field !== 'prompt_cache_key') doWithout(prompt, field)
  }
  return taken as Pick<Settings, K>
}
