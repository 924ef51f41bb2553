import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import { ByteWriter } from '../building/byte-writer.js'
import { JsonSlice, RawJson } from '../building/json-bytes.js'
import { isObject, type JsonObject, quote } from '../json.js'
import { invalid } from '../rejection.js'
import type { Places } from './places.js'
import { type Child, type Span, scanJson } from './scanner.js'

/** Stands for a cut during `JSON.parse`. No caller can know it, since it never leaves this file. */
const MARK = randomUUID().slice(-12)
/** No stand-in is as long as this. */
const STAND_IN_LENGTH = 32
const URL_START = /^"(data:|https:(?:\\?\/|\\u002[fF]){2})/
const [OPEN_OBJECT, QUOTE, LETTER_D, LETTER_H] = Buffer.from('{"dh')

/** The JSON text of new values by key. `undefined` removes the key. */
export type Changes = Record<string, Buffer | string | undefined>

/** A JSON object that has been checked, and can be read and changed in pieces without being parsed. */
export class JsonBody {
  readonly members: readonly Child[]
  readonly values: number
  readonly #cuts: readonly Span[]
  readonly #cutsNumbers: boolean

  /** Throws a `Rejection` for anything but a JSON object in UTF-8 within the limits. A BOM is dropped. */
  static ofRequest(bytes: Buffer, places?: Places, maxValues?: number): JsonBody {
    if (!isUtf8(bytes)) throw invalid(`The body is not UTF-8 text${encodingHint(bytes)}`)
    const text = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes
    const body = new JsonBody(text, places, maxValues)
    if (text.find((byte) => byte > 0x20) !== OPEN_OBJECT) throw invalid('The body must be an object')
    return body
  }

  constructor(
    readonly bytes: Buffer,
    private readonly places?: Places,
    maxValues?: number,
  ) {
    const scan = scanJson(bytes, places, maxValues)
    this.members = scan.children
    this.values = scan.values
    this.#cuts = scan.cuts
    this.#cutsNumbers = scan.cutsNumbers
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
    const out = new ByteWriter()
    let isFirst = true
    const add = (key: string, value: Buffer | string | undefined): void => {
      if (value === undefined) return
      out.text(`${isFirst ? '' : ','}${quote(key)}:`)
      isFirst = false
      if (typeof value === 'string') out.text(value)
      else out.bytes(value)
    }
    out.text('{')
    for (const { key, start, end } of this.members) {
      add(key, Object.hasOwn(changes, key) ? pending.get(key) : this.bytes.subarray(start, end))
      pending.delete(key)
    }
    for (const [key, value] of pending) add(key, value)
    out.text('}')
    return out.finish()
  }

  /**
   * The whole value, with a `JsonSlice`, a `Buffer` or a `RawJson` wherever `places` asks for one. `validate` runs
   * before these are put in: it sees an object for a `Buffer`, and for the others a string that starts like theirs.
   */
  parse<T>(validate: (value: unknown) => T): T {
    const { places } = this
    if (!places || this.#cuts.length === 0) return validate(JSON.parse(this.bytes.toString()))
    return this.#restore(validate(JSON.parse(this.#withStandIns())), places) as T
  }

  #withStandIns(): string {
    const out = new ByteWriter()
    let from = 0
    for (let index = 0; index < this.#cuts.length; index++) {
      const { start, end } = this.#cuts[index] as Span
      out.bytes(this.bytes, from, start)
      if (this.bytes[start] === OPEN_OBJECT) {
        out.text(`{"cut":${index}}`)
      } else {
        out.text('"')
        out.text(this.#schemeAt(start))
        out.text(MARK)
        out.text(String(index))
        out.text('"')
      }
      from = end
    }
    out.bytes(this.bytes, from)
    return out.finish().toString()
  }

  /** Schemas check a URL's scheme, and a `data:` URL is most of a request that has an image. */
  #schemeAt(start: number): string {
    if (this.bytes[start + 1] !== LETTER_D && this.bytes[start + 1] !== LETTER_H) return ''
    return URL_START.exec(this.bytes.toString('latin1', start, start + 19))?.[1] ?? ''
  }

  #restore(value: unknown, places: Places): unknown {
    if (typeof value === 'string') {
      const at = value.length < STAND_IN_LENGTH ? value.indexOf(MARK) : -1
      if (at < 0) return value
      const { start, end } = this.#cuts[Number(value.slice(at + MARK.length))] as Span
      if (this.bytes[start] !== QUOTE) return new RawJson(this.bytes.toString('latin1', start, end))
      return new JsonSlice(this.bytes, start + 1, end - 1)
    }
    if (Array.isArray(value)) {
      const { items } = places
      if (items) for (let at = 0; at < value.length; at++) value[at] = this.#restore(value[at], items)
    } else if (isObject(value)) {
      if (places.isRaw) {
        const { start, end } = this.#cuts[value.cut as number] as Span
        return this.bytes.subarray(start, end)
      }
      if (places.others && this.#cutsNumbers)
        for (const key of Object.keys(value)) this.#restoreKey(value, key, places.under(key) as Places)
      else for (const inner of places.keys) this.#restoreKey(value, inner.key, inner.places)
    }
    return value
  }

  #restoreKey(object: JsonObject, key: string, places: Places): void {
    const value = object[key]
    const restored = value && this.#restore(value, places)
    if (restored !== value) object[key] = restored
  }

  #member(key: string): Child | undefined {
    return this.members.findLast((member) => member.key === key)
  }
}

function encodingHint(bytes: Buffer): string {
  const start = bytes.toString('hex', 0, 2)
  if (start === 'fffe' || start === 'feff') return ': it is UTF-16, so save or send it as UTF-8'
  return start === '1f8b' ? ': it is compressed with gzip' : ''
}
