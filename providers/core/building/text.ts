import { JsonSlice } from './json-bytes.js'

const [BACKSLASH, UNICODE] = Buffer.from('\\u')

/** A string of a request. A slice is never empty, and `String(text)` decodes it where its characters are needed. */
export type Text = string | JsonSlice

/** An SDK's type, in which any free string may also be a slice. */
export type WithSlices<T> = T extends string
  ? string extends T
    ? Text
    : T
  : T extends object
    ? { [K in keyof T]: WithSlices<T[K]> }
    : T

export function joinTexts(texts: readonly Text[], separator = ''): Text {
  if (texts.length === 1) return texts[0] as Text
  if (texts.every((text) => typeof text === 'string')) return texts.join(separator)
  const separated = texts.flatMap((text, at) => (at > 0 ? [separator, text] : [text]))
  const slices = separated.filter(Boolean).map((text) => (typeof text === 'string' ? JsonSlice.from(text) : text))
  return JsonSlice.join(slices)
}

/** Enough of a text's start to tell what it is. */
export function headOf(text: Text): string {
  return typeof text === 'string' ? text.slice(0, 512) : text.head()
}

export function isBlank(text: Text): boolean {
  if (typeof text === 'string') return !/\S/.test(text)
  return !beginsVisibly(text) && isBlank(text.head()) && isBlank(String(text))
}

/** Whether a slice has a visible ASCII character near its start, which is seen without decoding it. */
function beginsVisibly({ bytes, start, end }: JsonSlice): boolean {
  for (let at = start; at < Math.min(end, start + 64); at++) {
    const byte = bytes[at] as number
    if (byte === BACKSLASH) at += bytes[at + 1] === UNICODE ? 5 : 1
    else if (byte > 0x20 && byte < 0x80) return true
  }
  return false
}

/** What follows `prefix`, with which the text is known to begin. */
export function afterPrefix(text: Text, prefix: string): Text {
  if (typeof text !== 'string') {
    const { bytes, start, end, next } = text
    const after = Math.min(start + prefix.length, end)
    // The caller may have spelt the prefix with escapes, as PHP does with every slash.
    const isLiteral = /^[ !#-[\]-~]*$/.test(prefix) && bytes.toString('latin1', start, after) === prefix
    if (isLiteral) return after === end ? (next ?? '') : new JsonSlice(bytes, after, end, next)
  }
  return String(text).slice(prefix.length)
}
