import { JsonSource } from '../decoding/json-source.js'
import { escapeLineSeparators } from '../json.js'

/** In characters. Writing this much takes about a millisecond, after which other calls get their turn. */
const PIECE_LENGTH = 256 * 1024
/** What a key, a number or a pair of brackets counts as. */
const NODE_LENGTH = 16

/**
 * `JSON.stringify` for plain data, on one line and in pieces of bounded size. A small value is one piece.
 * A `JsonSource` is written as it came, so that its numbers keep their digits.
 */
export function* jsonPieces(value: unknown, before = '', after = ''): Generator<string> {
  let piece = before
  for (const token of tokens(value)) {
    piece += token
    if (piece.length < PIECE_LENGTH) continue
    yield escapeLineSeparators(piece)
    piece = ''
  }
  if (piece || after) yield escapeLineSeparators(piece) + after
}

/** Cuts a text into pieces of bounded size, and never inside a surrogate pair. */
export function* textPieces(text: string): Generator<string> {
  for (let start = 0; start < text.length; ) {
    const isPair = (text.codePointAt(start + PIECE_LENGTH - 1) ?? 0) > 0xffff
    const end = start + PIECE_LENGTH + (isPair ? 1 : 0)
    yield text.slice(start, end)
    start = end
  }
}

function* tokens(value: unknown): Generator<string> {
  if (roomAfter(value, PIECE_LENGTH) >= 0) {
    yield JSON.stringify(value) ?? 'null'
  } else if (value instanceof JsonSource) {
    // In valid JSON a line break can only be white space, and it would end an SSE line.
    for (const piece of textPieces(value.text)) yield piece.replace(/[\r\n]/g, ' ')
  } else if (typeof value === 'string') {
    yield '"'
    for (const piece of textPieces(value)) yield JSON.stringify(piece).slice(1, -1)
    yield '"'
  } else {
    yield* containerTokens(value as object)
  }
}

function* containerTokens(container: object): Generator<string> {
  const isList = Array.isArray(container)
  let comma = ''
  yield isList ? '[' : '{'
  for (const [key, member] of isList ? container.entries() : Object.entries(container)) {
    if (member === undefined && !isList) continue
    yield isList ? comma : `${comma}${JSON.stringify(key)}:`
    yield* tokens(member)
    comma = ','
  }
  yield isList ? ']' : '}'
}

/** What is left of `room` after the value. It is negative if `JSON.stringify` should not be given the value whole. */
function roomAfter(value: unknown, room: number): number {
  if (typeof value === 'string') return room - value.length
  if (typeof value !== 'object' || value === null) return room
  if (value instanceof JsonSource) return -1
  let left = room
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    left = roomAfter(member, left - NODE_LENGTH)
    if (left < 0) break
  }
  return left
}
