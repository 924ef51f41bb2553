import { Type } from '@sinclair/typebox'
import { type JsonObject, tryParse } from '../core/json.js'
import { invalid } from '../core/rejection.js'
import { Part } from '../core/schema/messages.js'
import { validator } from '../core/schema/validate.js'

/** Clients store these entries with their history, so this prefix and what follows it must stay readable. */
const PREFIX = 'lastword-v1:'

const validate = validator(Type.Array(Part), 'it', (problem) =>
  invalid(`reasoning_details has an entry from lastword that was changed: ${problem}`),
)

/**
 * Packs an answer's parts into the entry that OpenRouter clients send back. It needs all of them, since a signature
 * is valid only in its place. Arguments are left out, because the client returns those itself.
 */
export function packDetails(content: Part[]): JsonObject[] | undefined {
  if (!content.some((part) => part.replay)) return undefined
  const parts = content.map((part) => (part.type === 'tool_call' ? { ...part, arguments: '' } : part))
  return [{ type: 'reasoning.encrypted', data: PREFIX + JSON.stringify(parts), format: 'unknown', index: 0 }]
}

/** The packed parts, if `details` has lastword's entry. */
export function unpackDetails(details: JsonObject[]): Part[] | undefined {
  for (const { data } of details) {
    if (typeof data === 'string' && data.startsWith(PREFIX)) return validate(tryParse(data.slice(PREFIX.length)))
  }
  return undefined
}

/** Puts what the client sent into the packed order. Where it has edited the message, its version counts. */
export function restore(packed: Part[], sent: Part[]): Part[] {
  const calls = new Map(sent.flatMap((part) => (part.type === 'tool_call' ? [[part.id, part] as const] : [])))
  const isSpeech = (part: Part): part is Part & { text: string } => part.type === 'text' || part.type === 'refusal'
  const speechOf = (parts: Part[]): string => parts.map((part) => (isSpeech(part) ? part.text : '')).join('')
  const edited = speechOf(packed) !== speechOf(sent)
  const speech = edited ? sent.filter(isSpeech) : []
  const restored = packed.flatMap((part): Part | Part[] => {
    if (isSpeech(part)) return edited ? speech.splice(0) : part
    if (part.type !== 'tool_call') return part
    const call = calls.get(part.id)
    calls.delete(part.id)
    return [...speech.splice(0), ...(call ? [{ ...call, replay: part.replay }] : [])]
  })
  return [...restored, ...speech, ...calls.values()]
}
