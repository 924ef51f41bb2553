import type { Prompt } from './core/building/prompt.js'
import { stringify } from './core/building/verbatim.js'
import { dig, isObject, type JsonObject } from './core/json.js'
import type { ModelFacts } from './core/protocol.js'
import { invalid } from './core/rejection.js'
import { PROTOCOLS } from './protocols.js'

const LARGE_TEXT = 100_000

/** The JSON that the upstream is sent. The same prompt and facts always give the same bytes. */
export function buildBody(prompt: Prompt, facts: ModelFacts): Buffer {
  const { extra } = prompt
  if (extra) checkExtra(extra, prompt.model)
  const body = PROTOCOLS[prompt.target.protocol].build(prompt, facts)
  return encode(stringify(extra ? merge(body, extra) : body))
}

/** `Buffer.from` passes over its text twice, the first time to measure it. Room that is never written costs nothing. */
function encode(text: string): Buffer {
  if (text.length < LARGE_TEXT) return Buffer.from(text)
  const room = Buffer.allocUnsafe(text.length * 3)
  return room.subarray(0, room.write(text))
}

function checkExtra(extra: JsonObject, model: string): void {
  const fix = (path: string[], allowed: unknown, what: string): void => {
    const value = dig(extra, ...path)
    if (value !== undefined && value !== allowed) throw invalid(`extra.${path.join('.')} cannot ${what}`)
  }
  fix(['model'], model, 'change the model')
  fix(['stream'], true, 'switch streaming off')
  fix(['n'], 1, 'ask for several choices')
  for (const config of ['generationConfig', 'generation_config']) {
    for (const count of ['candidateCount', 'candidate_count']) fix([config, count], 1, 'ask for several choices')
  }
}

/** Objects merge, lists are appended, and anything else replaces. */
function merge(base: unknown, extra: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(extra)) return [...base, ...extra]
  if (!isObject(base) || !isObject(extra)) return extra
  const merged = Object.entries(extra).map(([key, value]) => [key, merge(base[key], value)])
  return { ...base, ...Object.fromEntries(merged) }
}
