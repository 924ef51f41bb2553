/**
 * A long text that is still the bytes of the request. An agent sends its whole history on every turn, and decoding it
 * only to encode it again would be most of a translation's cost. A slice is never blank, and has no half of a
 * surrogate pair.
 */
export class TextSlice {
  /** Joined, `pieces` are what stands between the quotes of a JSON string, in UTF-8. */
  constructor(readonly pieces: readonly Buffer[]) {}

  decode(): string {
    return JSON.parse(`"${Buffer.concat(this.pieces).toString()}"`)
  }
}

export type LongText = string | TextSlice

export function decodeText(text: LongText): string {
  return typeof text === 'string' ? text : text.decode()
}

/** `Array.join` that leaves slices undecoded. */
export function joinTexts(texts: readonly LongText[], separator: string): LongText {
  if (texts.length === 1) return texts[0] as LongText
  if (texts.every((text) => typeof text === 'string')) return texts.join(separator)
  const between = escaped(separator)
  const pieces = texts.flatMap((text) => [between, ...(typeof text === 'string' ? [escaped(text)] : text.pieces)])
  return new TextSlice(pieces.slice(1))
}

function escaped(text: string): Buffer {
  // The round trip through UTF-8 replaces half a surrogate pair, which `JSON.stringify` would write as an escape.
  return Buffer.from(JSON.stringify(Buffer.from(text).toString()).slice(1, -1))
}
