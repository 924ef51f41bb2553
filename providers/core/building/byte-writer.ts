const QUOTE = 0x22
const BACKSLASH = 0x5c
const FIRST_CHUNK_BYTES = 1024
const MAX_CHUNK_BYTES = 1 << 16
/** Up to this length, a loop is quicker than a call into Node. */
const FEW_BYTES = 192

/** Gathers the pieces of one buffer. Short pieces share chunks, and long ones are copied only once, by `finish`. */
export class ByteWriter {
  readonly #pieces: Buffer[] = []
  #chunk = Buffer.allocUnsafe(FIRST_CHUNK_BYTES)
  /** The part of the chunk that has been written, and is not among the pieces yet. */
  #start = 0
  #end = 0

  byte(byte: number): void {
    if (this.#end === this.#chunk.length) this.#reserve(1)
    this.#chunk[this.#end++] = byte
  }

  bytes(source: Buffer, start = 0, end = source.length): void {
    if (end - start > FEW_BYTES) {
      this.#closePiece()
      this.#pieces.push(source.subarray(start, end))
      return
    }
    this.#reserve(end - start)
    const chunk = this.#chunk
    let to = this.#end
    for (let from = start; from < end; from++) chunk[to++] = source[from] as number
    this.#end = to
  }

  /** Writes UTF-8. */
  text(text: string): void {
    if (text.length > FEW_BYTES) {
      this.bytes(Buffer.from(text))
      return
    }
    this.#reserve(text.length * 3)
    const chunk = this.#chunk
    let to = this.#end
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code > 0x7f) {
        this.#end += chunk.write(text, this.#end)
        return
      }
      chunk[to++] = code
    }
    this.#end = to
  }

  /** Writes a short ASCII text that needs no escape as a JSON string. For any other it writes nothing. */
  plainString(text: string): boolean {
    if (text.length > FEW_BYTES) return false
    this.#reserve(text.length + 2)
    const chunk = this.#chunk
    let to = this.#end
    chunk[to++] = QUOTE
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (code < 0x20 || code > 0x7f || code === QUOTE || code === BACKSLASH) return false
      chunk[to++] = code
    }
    chunk[to++] = QUOTE
    this.#end = to
    return true
  }

  finish(): Buffer {
    if (this.#pieces.length === 0) return this.#chunk.subarray(0, this.#end)
    this.#closePiece()
    return Buffer.concat(this.#pieces)
  }

  #reserve(length: number): void {
    if (this.#end + length <= this.#chunk.length) return
    this.#closePiece()
    this.#chunk = Buffer.allocUnsafe(Math.min(this.#chunk.length * 2, MAX_CHUNK_BYTES))
    this.#start = this.#end = 0
  }

  #closePiece(): void {
    if (this.#end > this.#start) this.#pieces.push(this.#chunk.subarray(this.#start, this.#end))
    this.#start = this.#end
  }
}
