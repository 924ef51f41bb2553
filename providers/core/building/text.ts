import { JsonSlice } from './json-bytes.js'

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
  return new JsonSlice(slices.flatMap((slice) => slice.pieces))
}

/** Enough of a text's start to tell what it is. */
export function headOf(text: Text): string {
  return typeof text === 'string' ? text.slice(0, 512) : text.head()
}

export function isBlank(text: Text): boolean {
  if (typeof text === 'string') return !/\S/.test(text)
  return isBlank(text.head()) && isBlank(String(text))
}

/** What follows `prefix`, with which the text is known to begin. */
export function afterPrefix(text: Text, prefix: string): Text {
  if (typeof text !== 'string') {
    const [first, ...others] = text.pieces
    // The caller may have spelt the prefix with escapes, as PHP does with every slash.
    const isLiteral = /^[ !#-[\]-~]*$/.test(prefix) && first?.toString('latin1', 0, prefix.length) === prefix
    if (first && isLiteral) return new JsonSlice([first.subarray(prefix.length), ...others])
  }
  return String(text).slice(prefix.length)
}
