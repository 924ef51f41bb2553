import type { JudgedFrame } from '../core/decoding/decoding.js'
import { type FrameEditor, framePieces, type ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields } from '../core/encoding/json-editing.js'
import type { Piece } from '../core/encoding/reply.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import { finishReasonFor } from './stop-reasons.js'

export function candidateOf(json: JsonObject | undefined): JsonObject | undefined {
  const candidate: unknown = Array.isArray(json?.candidates) ? json.candidates[0] : undefined
  return isObject(candidate) ? candidate : undefined
}

export function partsOf(candidate: JsonObject | undefined): JsonObject[] {
  const parts = dig(candidate, 'content', 'parts')
  return Array.isArray(parts) ? parts : []
}

/** Edits a Gemini stream that is passed through. Such a stream has no opening. */
export const geminiEditor: FrameEditor = {
  isOpening: () => false,
  isFinish: (json) => Boolean(candidateOf(json)?.finishReason || dig(json.promptFeedback, 'blockReason')),
  replaceOpening: () => [],
  whole: (held) => held.map((frame) => frame.bytes),

  *short(held: JudgedFrame[], stop: ShortStop | undefined): Generator<Piece> {
    // Some relays stamp a finish on every frame, and only the last one counts.
    const finish = stop && held.findLast(({ json }) => candidateOf(json)?.finishReason)
    for (const frame of held) {
      const candidate = candidateOf(frame.json)
      if (candidate) yield* edit(frame, frame === finish ? finishReasonFor(candidate.finishReason, stop) : undefined)
      else if (stop && frame.json) yield frame.bytes
    }
  },
}

/** The frame without its calls, and with `finishReason` in place of its own. */
function edit(frame: JudgedFrame, finishReason: unknown): Iterable<Piece> {
  const json = candidateOf(frame.json)
  const isCall = partsOf(json).map((part) => part.functionCall != null)
  if (!isCall.includes(true) && (json?.finishReason || undefined) === finishReason) return [frame.bytes]
  const fields = frameFields(frame)
  const candidate = fieldsOf(entriesOf(fields.candidates)[0])
  const content = fieldsOf(candidate.content)
  const parts = entriesOf(content.parts).filter((_, at) => !isCall[at])
  if (parts.length === 0 && !finishReason) return []
  const edited = {
    ...candidate,
    content: { ...content, parts: parts.length > 0 ? parts : [{ text: '' }] },
    finishReason,
  }
  return framePieces({ ...fields, candidates: [edited] })
}
