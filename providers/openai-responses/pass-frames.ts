import type { JudgedFrame } from '../core/decoding/decoding.js'
import { type FrameEditor, framePieces, type ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields, parsed } from '../core/encoding/json-editing.js'
import type { Piece } from '../core/encoding/reply.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import { isClientCall } from './client-calls.js'
import { statusFields } from './stop-reasons.js'

const TERMINALS = new Set<unknown>(['response.completed', 'response.incomplete', 'response.done'])
/** After a call has begun, only these and whole items are known to hold no piece of it. */
const TEXT_EVENT = /^response\.(output_text|refusal|content_part|reasoning\w*)\./

export function isTerminal(json: JsonObject): boolean {
  return TERMINALS.has(json.type)
}

/** A response without its calls, which says that it stopped short. The upstream's own reason for that is kept. */
export function shortResponse(response: JsonObject, output: JsonObject[], stop: ShortStop): JsonObject {
  const isShort = parsed(response.status) === 'incomplete'
  return { ...response, ...(!isShort && statusFields(stop)), output: withoutCalls(output) }
}

/** Edits a Responses stream that is passed through. */
export const responsesEditor: FrameEditor = {
  isOpening: (json) => json.type === 'response.created',
  isFinish: isTerminal,
  replaceOpening: () => [],
  whole: (held) => held.map((frame) => frame.bytes),

  *short(held: JudgedFrame[], stop: ShortStop | undefined): Generator<Piece> {
    const callIndexes = new Set<unknown>()
    /** The index that each item after a call now has. */
    const moved = new Map<unknown, number>()
    for (const frame of held) {
      const { json = {} } = frame
      const { type, item, output_index: index } = json
      if (isTerminal(json)) {
        if (stop) yield* shortTerminal(frame, stop)
      } else if (this.isOpening(json)) {
        yield* openingWithoutCalls(frame)
      } else if (isCall(item)) {
        callIndexes.add(index)
      } else if (item || TEXT_EVENT.test(String(type))) {
        const isNew = type === 'response.output_item.added' && typeof index === 'number'
        if (isNew) moved.set(index, index - callIndexes.size)
        const output_index = moved.get(index) ?? index
        yield* output_index === index
          ? [frame.bytes]
          : framePieces({ ...frameFields(frame), output_index }, String(type))
      }
    }
  },
}

function isCall(item: unknown): boolean {
  return isObject(item) && isClientCall(item)
}

function withoutCalls(output: JsonObject[]): JsonObject[] {
  return output.filter((item) => !isCall(Object.fromEntries(Object.entries(item).map(([k, v]) => [k, parsed(v)]))))
}

function listsCall({ json }: JudgedFrame): boolean {
  return [dig(json, 'response', 'output')].flat().some(isCall)
}

/** A relay that makes a stream of a whole response may open with all of it. */
function openingWithoutCalls(frame: JudgedFrame): Iterable<Piece> {
  if (!listsCall(frame)) return [frame.bytes]
  return withResponse(frame, 'response.created', (response, output) => ({ ...response, output: withoutCalls(output) }))
}

function shortTerminal(frame: JudgedFrame, stop: ShortStop): Iterable<Piece> {
  const type = 'response.incomplete'
  if (frame.json?.type === type && !listsCall(frame)) return [frame.bytes]
  return withResponse(frame, type, (response, output) => shortResponse(response, output, stop))
}

function withResponse(
  frame: JudgedFrame,
  type: string,
  edit: (response: JsonObject, output: JsonObject[]) => JsonObject,
): Iterable<Piece> {
  const fields = frameFields(frame)
  const response = fieldsOf(fields.response)
  return framePieces({ ...fields, type, response: edit(response, entriesOf(response.output).map(fieldsOf)) }, type)
}
