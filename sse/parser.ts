import { isAscii } from 'node:buffer'
import {
  BrokenFrame,
  type Frame,
  type FrameParser,
  FrameTooLarge,
  type Framing,
  type ParserOptions,
} from './framing.js'

const LF = 10
const CR = 13
const SPACE = 32
const NOTHING = Buffer.alloc(0)
/** A slice of a string keeps all of it alive, so the frames of a larger chunk are copied out. */
const MAX_SLICED_BYTES = 4096
/** A frame's lines are read in one go, while every other stream waits. */
const MAX_LINES = 1_000_000

export const SSE: Framing = {
  contentType: 'text/event-stream',
  parser: (onFrame, options) => new SseParser(onFrame, options),
}

/**
 * A push parser for WHATWG server-sent events. It looks for blank lines in bytes and decodes only whole frames,
 * so a half frame is counted exactly, even inside a character, and is never parsed.
 */
export class SseParser implements FrameParser {
  /** Every byte pushed so far. */
  bytes = 0
  /** The bytes since the last blank line. They are the head of `#held`. */
  pendingBytes = 0
  #held = NOTHING
  #lastByte = LF
  readonly #maxFrameBytes: number

  constructor(
    private readonly onFrame: (frame: Frame) => void,
    private readonly options: ParserOptions = {},
  ) {
    this.#maxFrameBytes = options.maxFrameBytes ?? Number.POSITIVE_INFINITY
  }

  pending(): Buffer {
    return this.#held.subarray(0, this.pendingBytes)
  }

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
        if (at === start && this.pendingBytes === 0) {
          start++
          this.options.onSkipped?.(chunk.subarray(at, start))
        }
      } else if (before === LF || before === CR) {
        const offset = base + start - this.pendingBytes
        const end = chunk[at] === CR && chunk[at + 1] === LF ? at + 2 : at + 1
        this.#checkSize(at - start)
        if (this.pendingBytes > 0) {
          const block = this.#release(chunk.subarray(start, end))
          this.#commit(block.toString(), offset, block, 0, block.length)
        } else {
          this.#commit(sliced ? text.slice(start, at) : chunk.toString('utf8', start, at), offset, chunk, start, end)
        }
        start = end
      }
    }
    this.#lastByte = chunk[chunk.length - 1] ?? this.#lastByte
    if (start < chunk.length) {
      this.#hold(chunk.subarray(start))
      this.#checkSize(0)
    }
  }

  #checkSize(more: number): void {
    if (this.pendingBytes + more > this.#maxFrameBytes) throw new FrameTooLarge()
  }

  /** Doubling keeps time and memory linear, however small the pieces are. */
  #hold(piece: Buffer): void {
    const size = this.pendingBytes + piece.length
    if (size > this.#held.length) {
      const larger = Buffer.allocUnsafe(Math.max(size, Math.min(size * 2, this.#maxFrameBytes)))
      this.#held.copy(larger, 0, 0, this.pendingBytes)
      this.#held = larger
    }
    this.#held.set(piece, this.pendingBytes)
    this.pendingBytes = size
  }

  #release(last: Buffer): Buffer {
    this.#hold(last)
    const block = this.pending()
    this.#held = NOTHING
    this.pendingBytes = 0
    return block
  }

  /**
   * Reads the lines of one block, whose bytes are `source` from `from` to `to`. A CRLF reads as two line ends here, and
   * the empty line between them has no field.
   */
  #commit(lines: string, offset: number, source: Buffer, from: number, to: number): void {
    const ends = new LineEnds(lines)
    let event = ''
    let id: string | undefined
    let data: string | undefined
    let moreData: string[] | undefined
    let count = 0
    for (let at = offset === 0 && lines.startsWith('\uFEFF') ? 1 : 0; at < lines.length; ) {
      const end = ends.next(at)
      if (end > at && ++count > MAX_LINES) throw new BrokenFrame(`A frame has more than ${MAX_LINES} lines.`)
      const value = fieldValue(lines, at, end, 'data')
      if (value === undefined) {
        event = fieldValue(lines, at, end, 'event') ?? event
        id = fieldValue(lines, at, end, 'id') ?? id
      } else if (data === undefined) {
        data = value
      } else {
        moreData ??= []
        moreData.push(value)
      }
      at = end + 1
    }
    if (moreData) data += `\n${moreData.join('\n')}`
    const { keepsBytes, onSkipped } = this.options
    if (data === undefined) onSkipped?.(source.subarray(from, to))
    else this.onFrame({ event, data, id, offset, bytes: keepsBytes ? source.subarray(from, to) : undefined })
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
