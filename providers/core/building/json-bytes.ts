import { StringDecoder } from 'node:string_decoder'
import { isObject, type JsonObject } from '../json.js'
import { ByteWriter } from './byte-writer.js'

const QUOTE = 0x22
const COMMA = 0x2c
const COLON = 0x3a
const OPEN_LIST = 0x5b
const CLOSE_LIST = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d
const HEAD_BYTES = 512
const WHOLE_ESCAPES = /^(?:[^\\]|\\[^u]|\\u.{4})*/s
const SURROGATE_ESCAPE = /\\ud/i
const ESCAPES = /\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)/gi

/** A string that stays in the request's bytes, so that it is neither decoded nor encoded on its way through. */
export class JsonSlice {
  /**
   * From `start` to `end` is what stands between the quotes of a valid JSON string that has no half of a surrogate
   * pair. The text goes on with `next`.
   */
  constructor(
    readonly bytes: Buffer,
    readonly start: number,
    readonly end: number,
    readonly next?: JsonSlice,
  ) {}

  static from(text: string): JsonSlice {
    const bytes = jsonBytes(text)
    return new JsonSlice(bytes, 1, bytes.length - 1)
  }

  /** Needs at least one slice. */
  static join(slices: readonly JsonSlice[]): JsonSlice {
    let joined: JsonSlice | undefined
    for (const { bytes, start, end } of slices.flatMap((slice) => slice.#links()).reverse()) {
      joined = new JsonSlice(bytes, start, end, joined)
    }
    return joined as JsonSlice
  }

  /** The text as it is spelt in JSON. */
  pieces(): Buffer[] {
    return this.#links().map(({ bytes, start, end }) => bytes.subarray(start, end))
  }

  /** The first few hundred characters. */
  head(): string {
    const pieces = this.pieces()
    if (pieces.reduce((length, piece) => length + piece.length, 0) <= HEAD_BYTES) return this.toString()
    const source = new StringDecoder().write(Buffer.concat(pieces, HEAD_BYTES))
    return JSON.parse(`"${WHOLE_ESCAPES.exec(source)?.[0]}"`)
  }

  toString(): string {
    return JSON.parse(`"${this.next ? this.pieces().join('') : this.bytes.toString('utf8', this.start, this.end)}"`)
  }

  toJSON(): string {
    return this.toString()
  }

  #links(): JsonSlice[] {
    const links: JsonSlice[] = []
    for (let link: JsonSlice | undefined = this; link; link = link.next) links.push(link)
    return links
  }
}

/** Valid JSON text that is written as it is, so that long integers keep their digits. */
export class RawJson {
  constructor(readonly source: string) {}

  toJSON(): unknown {
    return JSON.parse(this.source)
  }
}

/** Whether a value is a JSON object whose keys can be read, as those of a `JsonSlice` or a `RawJson` cannot. */
export function isPlainObject(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof JsonSlice || value instanceof RawJson)
}

/** What `JSON.stringify` would write, as UTF-8, for a value that may hold `JsonSlice`s and `RawJson`s. */
export function jsonBytes(value: unknown): Buffer {
  const out = new ByteWriter()
  write(value, out)
  return out.finish()
}

function write(value: unknown, out: ByteWriter): void {
  if (typeof value === 'string') writeString(value, out)
  else if (typeof value !== 'object' || value === null) out.text(JSON.stringify(value ?? null))
  else if (Array.isArray(value)) writeList(value, out)
  else if (value instanceof JsonSlice) writeSlice(value, out)
  else if (value instanceof RawJson) out.text(wellFormed(value.source))
  else writeObject(value as JsonObject, out)
}

function writeString(text: string, out: ByteWriter): void {
  if (!out.plainString(text)) out.text(wellFormed(JSON.stringify(text)))
}

function writeSlice(slice: JsonSlice, out: ByteWriter): void {
  out.byte(QUOTE)
  for (let link: JsonSlice | undefined = slice; link; link = link.next) out.bytes(link.bytes, link.start, link.end)
  out.byte(QUOTE)
}

function writeList(list: unknown[], out: ByteWriter): void {
  out.byte(OPEN_LIST)
  for (let at = 0; at < list.length; at++) {
    if (at > 0) out.byte(COMMA)
    write(list[at], out)
  }
  out.byte(CLOSE_LIST)
}

function writeObject(object: JsonObject, out: ByteWriter): void {
  out.byte(OPEN_OBJECT)
  let isFirst = true
  for (const key in object) {
    const value = object[key]
    if (value === undefined) continue
    if (!isFirst) out.byte(COMMA)
    isFirst = false
    writeString(key, out)
    out.byte(COLON)
    write(value, out)
  }
  out.byte(CLOSE_OBJECT)
}

/** Providers refuse half of a surrogate pair, which is what a tool leaves when it cuts its output inside an emoji. */
function wellFormed(json: string): string {
  return SURROGATE_ESCAPE.test(json) ? json.replace(ESCAPES, (whole, half) => (half ? '\ufffd' : whole)) : json
}
