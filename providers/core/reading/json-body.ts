import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { isObject, type JsonObject } from '../json.js'
import { invalid } from '../rejection.js'
import { type LongText, TextSlice } from '../text-slice.js'
import type { Places } from './places.js'
import { type Child, type Span, scanJson } from './scanner.js'

/** Stands for a cut during `JSON.parse`. No caller can know it, since it never leaves this file. */
const MARK = randomUUID().slice(-12)
const QUOTE = 0x22

/** The JSON text of new values by key. `undefined` removes the key. */
export type Changes = Record<string, Buffer | string | undefined>

/** A JSON object that has been checked, and can be read and changed in pieces without being parsed. */
export class JsonBody {
  readonly members: readonly Child[]
  readonly #cuts: readonly Span[]

  /** Throws a `Rejection` for anything but a JSON object in UTF-8 within the limits. A BOM is dropped. */
  static ofRequest(bytes: Buffer, places?: Places): JsonBody {
    if (!isUtf8(bytes)) throw invalid(`The body is not UTF-8 text${encodingHint(bytes)}`)
    const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes
    const body = new JsonBody(text, places)
    if (text.find((byte) => byte > 0x20) !== 0x7b) throw invalid('The body must be an object')
    return body
  }

  constructor(
    readonly bytes: Buffer,
    private readonly places?: Places,
  ) {
    const scan = scanJson(bytes, places)
    this.members = scan.children
    this.#cuts = scan.cuts
  }

  /** The JSON text under a key. As in `JSON.parse`, the last of a repeated key counts. */
  source(key: string): Buffer | undefined {
    const member = this.#member(key)
    return member && this.bytes.subarray(member.start, member.end)
  }

  get(key: string): unknown {
    const member = this.#member(key)
    return member && JSON.parse(this.bytes.toString('utf8', member.start, member.end))
  }

  /** The object with changes. New keys go last, and all other values stay byte for byte. */
  with(changes: Changes): Buffer {
    const pending = new Map(Object.entries(changes))
    const pieces: (Buffer | string)[] = []
    const add = (key: string, value: Buffer | string | undefined): void => {
      if (value !== undefined) pieces.push(`${pieces.length > 0 ? ',' : ''}${JSON.stringify(key)}:`, value)
    }
    for (const { key, start, end } of this.members) {
      add(key, Object.hasOwn(changes, key) ? pending.get(key) : this.bytes.subarray(start, end))
      pending.delete(key)
    }
    for (const [key, value] of pending) add(key, value)
    return concat(['{', ...pieces, '}'])
  }

  /**
   * The whole value, with a `TextSlice` for each long text and a `Buffer` for each raw object in `places`. `validate`
   * runs before these are put in, and sees some string and some object in their stead.
   */
  parse<T>(validate: (value: unknown) => T): T {
    let json = ''
    let from = 0
    for (const [index, { start, end }] of this.#cuts.entries()) {
      json += this.bytes.toString('utf8', from, start)
      json += this.bytes[start] === QUOTE ? `"${MARK}${index}"` : `{"cut":${index}}`
      from = end
    }
    const value = validate(JSON.parse(json + this.bytes.toString('utf8', from)))
    return this.places && this.#cuts.length > 0 ? (this.#restore(value, this.places) as T) : value
  }

  #restore(value: unknown, places: Places): unknown {
    if (typeof value === 'string') {
      return places.isText && value.startsWith(MARK) ? longText(this.#cut(Number(value.slice(MARK.length)), 1)) : value
    }
    if (Array.isArray(value)) {
      const { items } = places
      if (items) for (let at = 0; at < value.length; at++) value[at] = this.#restore(value[at], items)
    } else if (isObject(value)) {
      if (places.isRaw) return this.#cut(value.cut as number, 0)
      this.#restoreKeys(value, places)
    }
    return value
  }

  #restoreKeys(object: JsonObject, { keys }: Places): void {
    for (const { key, places } of keys) {
      const value = object[key]
      const restored = value && this.#restore(value, places)
      if (restored !== value) object[key] = restored
    }
  }

  #cut(index: number, margin: number): Buffer {
    const { start, end } = this.#cuts[index] as Span
    return this.bytes.subarray(start + margin, end - margin)
  }

  #member(key: string): Child | undefined {
    return this.members.findLast((member) => member.key === key)
  }
}

export function concat(pieces: readonly (Buffer | string)[]): Buffer {
  const joined = Buffer.allocUnsafe(pieces.reduce((length, piece) => length + Buffer.byteLength(piece), 0))
  let at = 0
  for (const piece of pieces) at += typeof piece === 'string' ? joined.write(piece, at) : piece.copy(joined, at)
  return joined
}

/** A slice promises not to be blank, so a text is decoded unless its start shows that. */
function longText(escaped: Buffer): LongText {
  const slice = new TextSlice([escaped])
  const first = escaped[0] as number
  if (first > 0x20 && first < 0x7f && first !== 0x5c) return slice
  const wholeCharacters = /^(?:[^\\\ufffd]|\\[^u]|\\u.{4})*/.exec(escaped.toString('utf8', 0, 64))?.[0]
  return JSON.parse(`"${wholeCharacters}"`).trim() === '' ? slice.decode() : slice
}

function encodingHint(bytes: Buffer): string {
  const start = bytes.toString('hex', 0, 2)
  if (start === 'fffe' || start === 'feff') return ': it is UTF-16, so save or send it as UTF-8'
  return start === '1f8b' ? ': it is compressed with gzip' : ''
}
