import { randomUUID } from 'node:crypto'
import { StringDecoder } from 'node:string_decoder'
import { isObject, type JsonObject } from '../json.js'

// `JSON.rawJSON` came after Node 20, and takes neither objects nor bytes. So `jsonBytes` has `JSON.stringify` write a
// mark, and puts the value in its place. No caller can know the mark, since it is never sent.
const MARK = randomUUID()
/** The values that were marked, in order. It is set only while `jsonBytes` runs. */
let marked: (JsonSlice | RawJson)[] | undefined

const QUOTE = Buffer.from('"')
const HEAD_BYTES = 512
const WHOLE_ESCAPES = /^(?:[^\\]|\\[^u]|\\u.{4})*/s
const SURROGATE_ESCAPE = /\\ud/i
const ESCAPES = /\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)/gi

/** A long string that stays in the request's bytes, so that it is neither decoded nor encoded on its way through. */
export class JsonSlice {
  /** Each piece is what stands between the quotes of a valid JSON string that has no half of a surrogate pair. */
  constructor(readonly pieces: readonly Buffer[]) {}

  static from(text: string): JsonSlice {
    return new JsonSlice([Buffer.from(wellFormed(JSON.stringify(text)).slice(1, -1))])
  }

  /** The first few hundred characters. */
  head(): string {
    const length = this.pieces.reduce((sum, piece) => sum + piece.length, 0)
    const source = new StringDecoder().write(Buffer.concat(this.pieces, Math.min(length, HEAD_BYTES)))
    return JSON.parse(`"${WHOLE_ESCAPES.exec(source)?.[0]}"`)
  }

  toString(): string {
    return JSON.parse(`"${this.pieces.join('')}"`)
  }

  toJSON(): string {
    return marked?.push(this) ? MARK : this.toString()
  }
}

/** Valid JSON text that is written as it is, so that long integers keep their digits. */
export class RawJson {
  constructor(readonly source: string) {}

  toJSON(): unknown {
    return marked?.push(this) ? MARK : JSON.parse(this.source)
  }
}

/** Whether a value is a JSON object whose keys can be read, as those of a `JsonSlice` or a `RawJson` cannot. */
export function isPlainObject(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof JsonSlice || value instanceof RawJson)
}

/** The JSON of a value that may hold `JsonSlice`s and `RawJson`s. */
export function jsonBytes(value: unknown): Buffer {
  const values: (JsonSlice | RawJson)[] = []
  let json: string
  try {
    marked = values
    json = JSON.stringify(value)
  } finally {
    marked = undefined
  }
  const between = values.length === 0 ? [json] : json.split(`"${MARK}"`)
  const chunks: Buffer[] = []
  let text = between[0] as string
  for (const [at, next] of values.entries()) {
    if (next instanceof RawJson) {
      text += next.source
    } else {
      chunks.push(Buffer.from(wellFormed(text)), QUOTE)
      for (const piece of next.pieces) chunks.push(piece)
      text = '"'
    }
    text += between[at + 1]
  }
  const last = Buffer.from(wellFormed(text))
  return chunks.length === 0 ? last : Buffer.concat([...chunks, last])
}

/** Providers refuse half of a surrogate pair, which is what a tool leaves when it cuts its output inside an emoji. */
function wellFormed(json: string): string {
  return SURROGATE_ESCAPE.test(json) ? json.replace(ESCAPES, (whole, half) => (half ? '\ufffd' : whole)) : json
}
