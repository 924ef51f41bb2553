import { CARRIER_MARK, isCarrier } from '../core/encoding/carrier-format.js'
import { dig } from '../core/json.js'
import type { Passing } from '../core/reading/api.js'
import { type Changes, JsonBody } from '../core/reading/json-body.js'
import { changeMarked, isEmptyList } from '../core/reading/json-list.js'
import { SESSION_HEADERS } from '../core/reading/session-headers.js'
import { invalid } from '../core/rejection.js'
import { bareName } from './model-names.js'
import { PLACEHOLDER_SIGNATURE } from './signature.js'

const CONFIG_KEYS = ['generationConfig', 'generation_config']
const SIGNATURE_KEYS = ['thoughtSignature', 'thought_signature']
const COUNTED_KEYS = ['generateContentRequest', 'generate_content_request']

export const geminiPassing: Passing = {
  protocol: 'gemini',
  headers: SESSION_HEADERS,
  limitKeys: CONFIG_KEYS,
  changes(body, model) {
    for (const config of CONFIG_KEYS.map((key) => body.get(key))) {
      refuseSeveralCandidates(dig(config, 'candidateCount') ?? dig(config, 'candidate_count'))
    }
    return contentChanges(body, model)
  },
  countChanges(body, model) {
    const changes = contentChanges(body, model)
    for (const key of COUNTED_KEYS.filter((key) => body.source(key)?.toString('latin1', 0, 1) === '{')) {
      const counted = new JsonBody(body.source(key) as Buffer)
      changes[key] = counted.with(contentChanges(counted, model))
    }
    return changes
  },
}

export function refuseSeveralCandidates(count: unknown): void {
  // Google also takes a number as a string.
  if (typeof count !== 'object' && Number(count) > 1)
    throw invalid('generationConfig.candidateCount must be 1: a verdict is about one answer')
}

/** The model is in the URL, but a body may repeat it. */
function contentChanges(body: JsonBody, model: string): Changes {
  const changes: Changes = {}
  if (body.source('model')) changes.model = JSON.stringify(`models/${bareName(model)}`)
  const contents = body.source('contents')
  if (contents) changes.contents = changeMarked(contents, CARRIER_MARK, withoutOurSignatures)
  return changes
}

/** Gemini refuses a signature that is not its own, and a content with no parts. */
function withoutOurSignatures(content: JsonBody): Buffer | undefined {
  const given = content.source('parts')
  if (!given || content.get('role') !== 'model') return content.bytes
  const parts = changeMarked(given, CARRIER_MARK, withoutOurSignature)
  return isEmptyList(parts) ? undefined : content.with({ parts })
}

function withoutOurSignature(part: JsonBody): Buffer | undefined {
  const key = SIGNATURE_KEYS.find((name) => isCarrier(part.get(name)))
  if (!key) return part.bytes
  if (part.source('functionCall') ?? part.source('function_call')) {
    return part.with({ [key]: JSON.stringify(PLACEHOLDER_SIGNATURE) })
  }
  const isMadeUp = part.get('thought') === true || part.get('text') === '' || part.members.length === 1
  return isMadeUp ? undefined : part.with({ [key]: undefined })
}
