import { isAscii } from 'node:buffer'

const LF = 10
const CR = 13
const SPACE = 32
const NOTHING = Buffer.alloc(0)

export interface Frame {
  /** The `event:` field, or '' when the frame has none. */
  event: string
  data: string
  /** Where the frame's first byte stands in the stream. */
  offset: number
}

export class FrameTooLarge extends Error {}

/**
 * A push parser for WHATWG server-sent events. It looks for blank lines in bytes and decodes only whole frames,
 * so a half frame is counted exactly, even inside a character, and is never parsed.
 */
export class SseParser {
  /** Every byte pushed so far. */
  bytes = 0
  /** The bytes since the last blank line. They are the head of `#held`. */
  pendingBytes = 0
  #held = NOTHING
  #lastByte = LF

  constructor(
    private readonly onFrame: (frame: Frame) => void,
    private readonly maxFrameBytes = Number.POSITIVE_INFINITY,
  ) {}

  push(chunk: Buffer): void {
    // Latin-1 has one character per byte, so string searches give byte offsets. For ASCII it is also the decoding.
    const text = chunk.toString('latin1')
    const ascii = isAscii(chunk)
    const base = this.bytes
    this.bytes += chunk.length
    let start = 0
    let lf = text.indexOf('\n')
    let cr = text.indexOf('\r')
    while (lf >= 0 || cr >= 0) {
      const isLf = cr < 0 || (lf >= 0 && lf < cr)
      const at = isLf ? lf : cr
      if (isLf) lf = text.indexOf('\n', at + 1)
      else cr = text.indexOf('\r', at + 1)
      const before = at > 0 ? text.charCodeAt(at - 1) : this.#lastByte
      if (isLf && before === CR) {
        // The CR has ended the line. If that line was blank, this LF belongs to no frame.
        if (at === start && this.pendingBytes === 0) start++
      } else if (before === LF || before === CR) {
        const offset = base + start - this.pendingBytes
        this.#checkSize(at - start)
        if (this.pendingBytes > 0) this.#parse(this.#release(chunk.subarray(start, at)), offset)
        else this.#parse(ascii ? text.slice(start, at) : chunk.toString('utf8', start, at), offset)
        start = at + 1
      }
    }
    this.#lastByte = chunk[chunk.length - 1] ?? this.#lastByte
    if (start < chunk.length) {
      this.#hold(chunk.subarray(start))
      this.#checkSize(0)
    }
  }

  #checkSize(more: number): void {
    if (this.pendingBytes + more > this.maxFrameBytes) throw new FrameTooLarge()
  }

  /** Doubling keeps time and memory linear, however small the pieces are. */
  #hold(piece: Buffer): void {
    const size = this.pendingBytes + piece.length
    if (size > this.#held.length) {
      const larger = Buffer.allocUnsafe(Math.max(size, Math.min(size * 2, this.maxFrameBytes)))
      this.#held.copy(larger, 0, 0, this.pendingBytes)
      this.#held = larger
    }
    this.#held.set(piece, this.pendingBytes)
    this.pendingBytes = size
  }

  #release(last: Buffer): string {
    this.#hold(last)
    const text = this.#held.toString('utf8', 0, this.pendingBytes)
    this.#held = NOTHING
    this.pendingBytes = 0
    return text
  }

  /** `block` is the frame's lines, each with its line end. */
  #parse(block: string, offset: number): void {
    const lines = block.includes('\r') ? block.replace(/\r\n?/g, '\n') : block
    let event = ''
    let data: string | undefined
    for (let at = offset === 0 && lines.startsWith('\uFEFF') ? 1 : 0; at < lines.length; ) {
      const end = lines.indexOf('\n', at)
      const value = fieldValue(lines, at, end, 'data')
      if (value === undefined) event = fieldValue(lines, at, end, 'event') ?? event
      else data = data === undefined ? value : `${data}\n${value}`
      at = end + 1
    }
    if (data !== undefined) this.onFrame({ event, data, offset })
  }
}

/** The value of the line from `start` to `end`, if its field is `name`. */
function fieldValue(lines: string, start: number, end: number, name: string): string | undefined {
  if (!lines.startsWith(name, start)) return undefined
  const colon = start + name.length
  if (colon === end) return ''
  if (lines[colon] !== ':') return undefined
  return lines.slice(lines.charCodeAt(colon + 1) === SPACE ? colon + 2 : colon + 1, end)
}
