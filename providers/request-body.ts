import { isPlainObject, jsonBytes } from './core/building/json-bytes.js'
import type { PromptRequest } from './core/building/prompt-request.js'
import { readPrompt } from './core/building/read-prompt.js'
import type { JsonObject } from './core/json.js'
import { readsAs } from './core/key-spelling.js'
import { invalid } from './core/rejection.js'
import type { ModelFacts, Target } from './core/target.js'
import { bodyChanges } from './platforms.js'
import { PROTOCOLS } from './protocols.js'

export interface BuiltRequest {
  body: Buffer
  /** The headers that this request needs, besides those of every request. */
  headers: Record<string, string>
  /** The output limit in the body, `extra` included. */
  outputLimit: number | undefined
  /** The facts were not known and would matter: look them up, and build again. */
  wantsFacts: boolean
  /** The settings that the request has lost. */
  leftOut: string[]
}

/** What the upstream is sent. The same request and facts always give the same bytes. Throws a `Rejection`. */
export function buildRequest(
  request: PromptRequest,
  to: { target: Target; model: string },
  facts: ModelFacts | undefined,
): BuiltRequest {
  const { target, model } = to
  const protocol = PROTOCOLS[target.protocol]
  const origin = protocol.replayOrigin?.(target.origin, model)
  const prompt = readPrompt(request, origin ? { ...target, origin } : target, model)
  if (prompt.extra) checkExtra(prompt.extra, model)
  const looksUp = target.looksUp && target.maxTokens === undefined
  const wantsFacts = facts === undefined && looksUp && protocol.lookUp?.needed(prompt) === true
  const built = protocol.build(prompt, facts ?? {})
  const body = (prompt.extra ? merge(built, prompt.extra) : built) as JsonObject
  const changes = bodyChanges(target)
  if (changes) Object.assign(body, Object.fromEntries(changes.omit.map((field) => [field, undefined])), changes.set)
  return {
    body: jsonBytes(body),
    headers: protocol.headersFor?.(body) ?? {},
    outputLimit: protocol.outputLimit(body),
    wantsFacts,
    leftOut: [...prompt.leftOut],
  }
}

function checkExtra(extra: JsonObject, model: string): void {
  const refuseChange = (object: unknown, name: string, allowed: unknown, what: string, path = 'extra'): void => {
    for (const [key, value] of Object.entries(isPlainObject(object) ? object : {})) {
      if (readsAs(key, name) && value !== allowed) throw invalid(`${path}.${key} cannot ${what}`)
    }
  }
  refuseChange(extra, 'model', model, 'change the model')
  refuseChange(extra, 'stream', true, 'switch streaming off')
  refuseChange(extra, 'n', 1, 'ask for several choices')
  for (const config of ['generationConfig', 'generation_config']) {
    for (const count of ['candidatecount', 'candidate_count']) {
      refuseChange(extra[config], count, 1, 'ask for several choices', `extra.${config}`)
    }
  }
}

/** Objects merge, lists are appended, and anything else replaces. */
function merge(base: unknown, extra: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(extra)) return [...base, ...extra]
  if (!isPlainObject(base) || !isPlainObject(extra)) return extra
  const merged = { ...base, ...extra }
  for (const key in base) if (Object.hasOwn(extra, key)) merged[key] = merge(base[key], extra[key])
  return merged
}
