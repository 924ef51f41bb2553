import { invalid, Rejection } from '../rejection.js'
import type { Places } from './places.js'

const MAX_DEPTH = 200
/** Each key, object and list costs memory and collection time once it is parsed, however short its text. */
const MAX_WIDTH = 1_000_000
/** An object with more keys is parsed into a hash table, where each key takes as much memory as several values. */
const KEYS_OF_A_RECORD = 32
const VALUES_PER_TABLE_KEY = 4
/** A double holds every integer with fewer digits. */
const LONG_NUMBER = 16

const code = (char: string): number => char.charCodeAt(0)
const QUOTE = code('"')
const BACKSLASH = code('\\')
const COMMA = code(',')
const COLON = code(':')
const OPEN_OBJECT = code('{')
const CLOSE_OBJECT = code('}')
const OPEN_LIST = code('[')
const CLOSE_LIST = code(']')
const MINUS = code('-')
const PLUS = code('+')
const DOT = code('.')
const ZERO = code('0')
const SPACE = code(' ')
const UNICODE_ESCAPE = (BACKSLASH << 8) | code('u')
const END = -1

const WORDS = new Map(['true', 'false', 'null'].map((word) => [code(word), word]))
const IS_ESCAPE = Uint8Array.from({ length: 256 }, (_, byte) => Number('"\\/bfnrt'.includes(String.fromCharCode(byte))))
const HEX_VALUE = Int8Array.from({ length: 256 }, (_, byte) =>
  '0123456789abcdef'.indexOf(String.fromCharCode(byte).toLowerCase()),
)

/** The value of the hex digit in a number's lowest byte, or -1. */
const hex = (byte: number): number => HEX_VALUE[byte & 0xff] as number

export interface Span {
  start: number
  end: number
}

/** A value directly inside the scanned object, or an object directly inside the scanned list. */
export interface Child extends Span {
  /** Empty in a list. */
  key: string
}

export interface Scan {
  children: Child[]
  /** The values that `places` asks for, in order. */
  cuts: Span[]
  /** Whether any of them is a number. */
  cutsNumbers: boolean
  /** How many values it has at any depth, as a measure of the memory that parsing it takes. */
  values: number
}

/** Checks, without building it, that `bytes` is one JSON value within the limits. Throws a `Rejection`. */
export function scanJson(bytes: Buffer, places?: Places, maxValues = Number.MAX_SAFE_INTEGER): Scan {
  const scanner = new Scanner(bytes)
  const end = scanner.skipSpace(scanner.value(scanner.skipSpace(0), 0, places))
  if (end < bytes.length) throw scanner.expected('the end', end)
  if (scanner.values <= maxValues) return scanner
  throw new Rejection('too_large', "The body has more JSON values than fit into lastword's limits.memory_mib")
}

/** Each method takes the offset at which something starts, and returns the offset after it. */
class Scanner implements Scan {
  readonly children: Child[] = []
  readonly cuts: Span[] = []
  cutsNumbers = false
  values = 0
  readonly #bytes: Buffer
  readonly #view: DataView
  #width = 0
  /** Of the latest string. */
  #hasEscape = false
  #hasLoneSurrogate = false

  constructor(bytes: Buffer) {
    this.#bytes = bytes
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  value(start: number, depth: number, places: Places | undefined): number {
    const first = this.#byte(start)
    this.values++
    if (first === QUOTE) {
      const end = this.#string(start)
      if (places?.isText && end - start > '""'.length && !this.#hasLoneSurrogate) this.cuts.push({ start, end })
      return end
    }
    if (first !== OPEN_OBJECT && first !== OPEN_LIST) {
      const end = this.#scalar(start)
      if (end - start >= LONG_NUMBER && places?.isExact) this.#cutNumber(start, end)
      return end
    }
    if (depth === MAX_DEPTH) throw invalid(`The body nests more than ${MAX_DEPTH} levels deep`)
    this.#widen()
    if (first === OPEN_LIST) return this.#list(start, depth + 1, places?.items)
    const end = this.#object(start, depth + 1, places)
    if (places?.isRaw) this.cuts.push({ start, end })
    return end
  }

  skipSpace(start: number): number {
    for (let at = start; ; at++) {
      const byte = this.#byte(at)
      if (byte > SPACE || (byte !== SPACE && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return at
    }
  }

  expected(what: string, at: number): Rejection {
    const where = at < this.#bytes.length ? `at byte ${at}` : `after its last byte (${this.#bytes.length})`
    return invalid(`The body is not JSON: expected ${what} ${where}`)
  }

  #object(opening: number, depth: number, places: Places | undefined): number {
    let at = this.skipSpace(opening + 1)
    if (this.#byte(at) === CLOSE_OBJECT) return at + 1
    for (let keys = 1; ; keys++) {
      if (this.#byte(at) !== QUOTE) throw this.expected('a key in double quotes', at)
      if (keys > KEYS_OF_A_RECORD) this.values += VALUES_PER_TABLE_KEY
      this.#widen()
      const keyEnd = this.#string(at)
      const key = depth === 1 || (places && this.#hasEscape) ? this.#decodeKey(at, keyEnd) : undefined
      const inner = key === undefined ? places?.underBytes(this.#bytes, at + 1, keyEnd - 1) : places?.under(key)
      at = this.skipSpace(keyEnd)
      if (this.#byte(at) !== COLON) throw this.expected('":"', at)
      const start = this.skipSpace(at + 1)
      const end = this.value(start, depth, inner)
      if (depth === 1) this.children.push({ key: key as string, start, end })
      at = this.skipSpace(end)
      if (this.#byte(at) === CLOSE_OBJECT) return at + 1
      if (this.#byte(at) !== COMMA) throw this.expected('"," or "}"', at)
      at = this.skipSpace(at + 1)
    }
  }

  #list(opening: number, depth: number, places: Places | undefined): number {
    let at = this.skipSpace(opening + 1)
    if (this.#byte(at) === CLOSE_LIST) return at + 1
    for (;;) {
      const end = this.value(at, depth, places)
      if (depth === 1 && this.#byte(at) === OPEN_OBJECT) this.children.push({ key: '', start: at, end })
      at = this.skipSpace(end)
      if (this.#byte(at) === CLOSE_LIST) return at + 1
      if (this.#byte(at) !== COMMA) throw this.expected('"," or "]"', at)
      at = this.skipSpace(at + 1)
    }
  }

  #string(opening: number): number {
    const bytes = this.#bytes
    const view = this.#view
    const lastWord = bytes.length - 4
    this.#hasEscape = this.#hasLoneSurrogate = false
    for (let at = opening + 1; ; ) {
      // Nearly all of a large request is strings, so they are read four bytes at a time.
      while (at <= lastWord) {
        const stops = stopsIn(view.getInt32(at, true))
        if (stops !== 0) {
          at += (31 - Math.clz32(stops & -stops)) >> 3
          break
        }
        at += 4
      }
      let byte = this.#byte(at)
      while (byte === BACKSLASH) {
        at = this.#escape(at)
        byte = this.#byte(at)
      }
      if (byte === QUOTE) return at + 1
      if (byte >= SPACE) at++
      else
        throw this.expected(byte === END ? 'a closing quote' : 'an escape, such as \\n, for the control character', at)
    }
  }

  #escape(at: number): number {
    this.#hasEscape = true
    if (IS_ESCAPE[this.#byte(at + 1)] === 1) return at + 2
    const unit = this.#codeUnit(at)
    if (unit < 0) throw this.expected('a valid escape', at)
    if (unit < 0xd800 || unit > 0xdfff) return at + 6
    if (unit < 0xdc00 && this.#codeUnit(at + 6) >> 10 === 0xdc00 >> 10) return at + 12
    this.#hasLoneSurrogate = true
    return at + 6
  }

  /** The value of a `\uXXXX`, or a negative number for anything else. */
  #codeUnit(at: number): number {
    if (at + 6 > this.#bytes.length || this.#view.getUint16(at) !== UNICODE_ESCAPE) return -1
    const digits = this.#view.getInt32(at + 2)
    return (hex(digits >>> 24) << 12) | (hex(digits >>> 16) << 8) | (hex(digits >>> 8) << 4) | hex(digits)
  }

  #scalar(start: number): number {
    const word = WORDS.get(this.#byte(start))
    if (word) {
      for (let i = 1; i < word.length; i++)
        if (this.#byte(start + i) !== word.charCodeAt(i)) throw this.expected(word, start)
      return start + word.length
    }
    let at = this.#byte(start) === MINUS ? start + 1 : start
    at = this.#byte(at) === ZERO ? at + 1 : this.#digits(at, 'a value')
    if (this.#byte(at) === DOT) at = this.#digits(at + 1, 'a digit')
    if (this.#byte(at) !== code('e') && this.#byte(at) !== code('E')) return at
    const sign = this.#byte(at + 1)
    return this.#digits(sign === PLUS || sign === MINUS ? at + 2 : at + 1, 'a digit')
  }

  #digits(start: number, what: string): number {
    let at = start
    while (this.#byte(at) >= ZERO && this.#byte(at) <= ZERO + 9) at++
    if (at === start) throw this.expected(what, at)
    return at
  }

  #cutNumber(start: number, end: number): void {
    if (Math.abs(Number(this.#bytes.toString('latin1', start, end))) <= Number.MAX_SAFE_INTEGER) return
    this.#widen()
    this.cuts.push({ start, end })
    this.cutsNumbers = true
  }

  #decodeKey(start: number, end: number): string {
    if (this.#hasEscape) return JSON.parse(this.#bytes.toString('utf8', start, end))
    return this.#bytes.toString('utf8', start + 1, end - 1)
  }

  #widen(): void {
    if (++this.#width > MAX_WIDTH) throw invalid(`The body has more than ${MAX_WIDTH} keys, objects and lists`)
  }

  #byte(at: number): number {
    return at < this.#bytes.length ? (this.#bytes[at] as number) : END
  }
}

/**
 * Zero if none of a word's four bytes is a quote, a backslash or a control character. Otherwise its lowest set bit is
 * in the first such byte: a subtraction sets the high bit of an ASCII byte only if that byte is below the operand.
 */
function stopsIn(word: number): number {
  const control = word - 0x20202020
  const quote = (word ^ 0x22222222) - 0x01010101
  const backslash = (word ^ 0x5c5c5c5c) - 0x01010101
  return (control | quote | backslash) & ~word & 0x80808080
}
