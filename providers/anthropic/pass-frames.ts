import type { JudgedFrame } from '../core/decoding/decoding.js'
import { type FrameEditor, framePieces, type ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields, madeFrame, updatesOf } from '../core/encoding/json-editing.js'
import type { Piece } from '../core/encoding/reply.js'
import { dig, type JsonObject } from '../core/json.js'
import { shortStopFields } from './stop-reasons.js'

/** Edits a Messages stream that is passed through. */
export class MessagesEditor implements FrameEditor {
  /** The upstream's `message`, if the client never saw it. Its usage and container then go out with the finish. */
  #unsentOpening: JsonObject | undefined

  isOpening(json: JsonObject): boolean {
    return json.type === 'message_start'
  }

  isFinish(json: JsonObject): boolean {
    if (json.type === 'content_block_delta') return false
    return json.type === 'message_stop' || Boolean(dig(json.delta ?? json.message, 'stop_reason'))
  }

  replaceOpening(frame: JudgedFrame): JudgedFrame[] {
    this.#unsentOpening = fieldsOf(frameFields(frame).message)
    return unfold(frame).slice(1)
  }

  *whole(held: JudgedFrame[]): Generator<Piece> {
    for (const frame of held) yield* frame.json?.type === 'message_delta' ? this.#messageDelta(frame) : [frame.bytes]
    yield* missingStop(held)
  }

  *short(held: JudgedFrame[], stop: ShortStop | undefined): Generator<Piece> {
    let nextIndex: number | undefined
    /** The index that each block of the held frames now has, or null for a call. */
    const moved = new Map<unknown, number | null>()
    for (const frame of held.flatMap((frame) => (frame.json?.type === 'message_start' ? unfold(frame) : frame))) {
      const { json = {} } = frame
      if (json.type === 'content_block_start') {
        nextIndex ??= Number(json.index)
        moved.set(json.index, dig(json.content_block, 'type') === 'tool_use' ? null : nextIndex++)
      }
      const index = moved.get(json.index)
      if (index === null || (!stop && this.isFinish(json))) continue
      if (json.type === 'message_delta') yield* this.#messageDelta(frame, stop)
      else if (index === undefined || index === json.index) yield frame.bytes
      else yield* framePieces({ ...frameFields(frame), index }, String(json.type))
    }
    if (stop) yield* missingStop(held)
  }

  #messageDelta(frame: JudgedFrame, stop?: ShortStop): Iterable<Piece> {
    const rewritten = shortStopFields(dig(frame.json, 'delta', 'stop_reason'), stop)
    const opening = this.#unsentOpening
    if (!rewritten && !opening) return [frame.bytes]
    const fields = frameFields(frame)
    const delta = { container: opening?.container, ...fieldsOf(fields.delta), ...rewritten }
    const usage = { ...fieldsOf(opening?.usage), ...updatesOf(fields.usage) }
    return framePieces({ ...fields, delta, usage }, 'message_delta')
  }
}

/** Relays may leave out `message_stop`, and clients need it. */
function missingStop(held: JudgedFrame[]): Iterable<string> {
  const type = 'message_stop'
  return held.some(({ json }) => json?.type === type) ? [] : framePieces({ type }, type)
}

/** A turn that resumes from code execution arrives whole in `message_start`. This gives it the usual frames. */
function unfold(start: JudgedFrame): JudgedFrame[] {
  const frame = (type: string, fields: JsonObject): JudgedFrame => madeFrame({ ...fields, type }, type)
  const fields = frameFields(start)
  const message = fieldsOf(fields.message)
  const { content, stop_reason, stop_sequence, container, usage } = message
  const blocks = entriesOf(content).flatMap((content_block, index) => [
    frame('content_block_start', { index, content_block }),
    frame('content_block_stop', { index }),
  ])
  const hasStopped = blocks.length > 0 && dig(start.json, 'message', 'stop_reason')
  return [
    frame('message_start', { ...fields, message: { ...message, content: [], stop_reason: null } }),
    ...blocks,
    ...(hasStopped ? [frame('message_delta', { delta: { stop_reason, stop_sequence, container }, usage })] : []),
  ]
}
