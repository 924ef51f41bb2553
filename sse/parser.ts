import { isAscii } from 'node:buffer'

const LF = 10
const CR = 13
const SPACE = 32
const NOTHING = Buffer.alloc(0)
/** A slice of a string keeps all of it alive, so the frames of a larger chunk are copied out. */
const MAX_SLICED_BYTES = 4096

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
    const sliced = chunk.length <= MAX_SLICED_BYTES && isAscii(chunk)
    const base = this.bytes
    this.bytes += chunk.length
    let start = 0
    const ends = new LineEnds(text)
    for (let at = ends.next(0); at < text.length; at = ends.next(at + 1)) {
      const before = at > 0 ? chunk[at - 1] : this.#lastByte
      if (before === CR && chunk[at] === LF) {
        // The CR has ended the line. If that line was blank, this LF belongs to no frame.
        if (at === start && this.pendingBytes === 0) start++
      } else if (before === LF || before === CR) {
        const offset = base + start - this.pendingBytes
        this.#checkSize(at - start)
        if (this.pendingBytes > 0) this.#parse(this.#release(chunk.subarray(start, at)), offset)
        else this.#parse(sliced ? text.slice(start, at) : chunk.toString('utf8', start, at), offset)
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

  /** A CRLF reads as two line ends here, and the empty line between them has no field. */
  #parse(lines: string, offset: number): void {
    const ends = new LineEnds(lines)
    let event = ''
    let data: string | undefined
    for (let at = offset === 0 && lines.startsWith('\uFEFF') ? 1 : 0; at < lines.length; ) {
      const end = ends.next(at)
      const value = fieldValue(lines, at, end, 'data')
      if (value === undefined) event = fieldValue(lines, at, end, 'event') ?? event
      else data = data === undefined ? value : `${data}\n${value}`
      at = end + 1
    }
    if (data !== undefined) this.onFrame({ event, data, offset })
  }
}

/** Finds the CRs and LFs of a text in order, searching for each once. */
class LineEnds {
  #lf = -1
  #cr = -1

  constructor(private readonly text: string) {}

  /** The first one at or after `from`, or else the length of the text. */
  next(from: number): number {
    if (this.#lf < from) this.#lf = this.#find('\n', from)
    if (this.#cr < from) this.#cr = this.#find('\r', from)
    return Math.min(this.#lf, this.#cr)
  }

  #find(char: string, from: number): number {
    const at = this.text.indexOf(char, from)
    return at < 0 ? this.text.length : at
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
