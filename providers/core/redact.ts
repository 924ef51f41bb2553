/** A key that was cut short is recognised by this many of its first or last characters. */
const MIN_PIECE = 8
/** The longest spelling of one character that `ESCAPE` reads in common use, as in `\\u002f`. */
const MAX_ESCAPE_LENGTH = 7
/** One plain word is no sign of a key: the end of `sk-no-key-required`, or the `https://` of a header. */
const ORDINARY_TEXT = /^(https?:\/\/|\W)?[a-z]{0,11}\W?$/
const STAR = 42

/** One character in URL, JSON or HTML encoding, which a chain of relays may have applied more than once. */
const ESCAPE = /%(?:25){0,2}([\da-f]{2})|\\{1,4}u([\da-f]{4})|&#x([\da-f]{1,4});|&#(\d{1,5});|\\{1,3}(["/\\])|&amp;/gi

type Span = [start: number, end: number]

/** Replaces each key in a text: whole or cut short, plain or encoded. */
export function redact(text: string, secrets: readonly string[]): string {
  let result = ''
  let done = 0
  for (const [start, end] of findSecrets(text, secrets).sort(([a], [b]) => a - b)) {
    if (start >= done) result += `${text.slice(done, start)}[redacted]`
    done = Math.max(done, end)
  }
  return result + text.slice(done)
}

/** Overwrites the keys in a body with stars, so that every offset stays, even where a chunk ends inside one. */
export class SecretMask {
  readonly #maxHeld: number
  #held = Buffer.alloc(0)

  constructor(private readonly secrets: readonly string[]) {
    this.#maxHeld = Math.max(0, ...secrets.map((secret) => secret.length)) * MAX_ESCAPE_LENGTH
  }

  /** The masked bytes, less the end of an unfinished line, which may be the start of a key. */
  push(chunk: Buffer): Buffer {
    const bytes = Buffer.concat([this.#held, chunk])
    const spans = findSecrets(bytes.toString('latin1'), this.secrets)
    const earliest = Math.max(0, bytes.length - this.#maxHeld)
    let safe = bytes.length
    while (safe > earliest && (bytes[safe - 1] as number) >= 32) safe--
    for (const [start, end] of spans) if (start < safe && safe < end) safe = start
    this.#held = Buffer.from(bytes.subarray(safe))
    return masked(bytes, spans).subarray(0, safe)
  }

  /** What is still held at the end of the body. */
  rest(): Buffer {
    return masked(this.#held, findSecrets(this.#held.toString('latin1'), this.secrets))
  }
}

function masked(bytes: Buffer, spans: Span[]): Buffer {
  for (const [start, end] of spans) bytes.fill(STAR, start, end)
  return bytes
}

function findSecrets(text: string, secrets: readonly string[]): Span[] {
  const forms = secrets.filter(Boolean).flatMap(formsOf)
  if (forms.length === 0) return []
  const spans = forms.flatMap((form) => findPieces(text, form))
  const decoded = text.replace(ESCAPE, decodeEscape)
  const encoded = decoded === text ? [] : forms.flatMap((form) => findPieces(decoded, form))
  if (encoded.length === 0) return spans
  const offsets = offsetsBeforeDecoding(text, decoded.length)
  return [...spans, ...encoded.map(([start, end]): Span => [offsets[start] as number, offsets[end] as number])]
}

/** A query string swaps spaces and plus signs, and basic authentication uses base64. */
function formsOf(secret: string): string[] {
  const base64 = secret.length >= MIN_PIECE ? [Buffer.from(secret).toString('base64')] : []
  return [...new Set([secret, secret.replaceAll('+', ' '), secret.replaceAll(' ', '+'), ...base64])]
}

/** Finds the start of a key and follows it as far as it goes, and likewise its end, backwards. */
function findPieces(text: string, secret: string): Span[] {
  const spans: Span[] = []
  const head = secret.slice(0, MIN_PIECE)
  for (let at = text.indexOf(head); at >= 0; ) {
    let length = head.length
    while (length < secret.length && text[at + length] === secret[length]) length++
    spans.push([at, at + length])
    at = text.indexOf(head, at + length)
  }
  const tail = secret.slice(-MIN_PIECE)
  for (let at = text.indexOf(tail); at >= 0; at = text.indexOf(tail, at + tail.length)) {
    const end = at + tail.length
    let length = tail.length
    while (length < secret.length && text[end - length - 1] === secret.at(-length - 1)) length++
    spans.push([end - length, end])
  }
  return spans.filter(([start, end]) => end - start === secret.length || !ORDINARY_TEXT.test(text.slice(start, end)))
}

function decodeEscape(_all: string, url?: string, json?: string, html?: string, decimal?: string, char = '&'): string {
  const hex = url ?? json ?? html
  if (hex !== undefined) return String.fromCharCode(Number.parseInt(hex, 16))
  return decimal === undefined ? char : String.fromCharCode(Number(decimal))
}

/** For each place in the decoded text, the place in `text` that it came from. */
function offsetsBeforeDecoding(text: string, decodedLength: number): Uint32Array {
  const offsets = new Uint32Array(decodedLength + 1)
  let at = 0
  let shift = 0
  for (const match of text.matchAll(ESCAPE)) {
    for (; at + shift <= match.index; at++) offsets[at] = at + shift
    shift += match[0].length - 1
  }
  for (; at <= decodedLength; at++) offsets[at] = at + shift
  return offsets
}
