import { crc32 } from 'node:zlib'
import {
  BrokenFrame,
  type Frame,
  type FrameParser,
  FrameTooLarge,
  type Framing,
  type ParserOptions,
} from './framing.js'

// AWS's binary framing. A frame is a prelude (total length, headers length, CRC32 of those two), headers, a payload,
// and a CRC32 of all before it. Integers are big-endian.

const PRELUDE_BYTES = 12
const CHECKSUM_BYTES = 4
const MAX_EXCEPTION_LENGTH = 65_536
const NOTHING = Buffer.alloc(0)
const STRING = 7
const BYTE_ARRAY = 6
/** The size of a header's value, by its type. A string or byte array has a 2-byte length, and that many more. */
const VALUE_BYTES = [0, 0, 1, 2, 4, 8, 2, 2, 8, 16]

export const awsEventStream: Framing = {
  contentType: 'application/vnd.amazon.eventstream',
  parser: (onFrame, options) => new EventStreamParser(onFrame, options),
}

class EventStreamParser implements FrameParser {
  bytes = 0
  /** The bytes since the last whole frame. They are the head of `#held`. */
  pendingBytes = 0
  #held = NOTHING

  constructor(
    private readonly onFrame: (frame: Frame) => void,
    private readonly options: ParserOptions,
  ) {}

  push(chunk: Buffer): void {
    this.bytes += chunk.length
    let rest = this.pendingBytes > 0 ? this.#hold(chunk) : chunk
    while (rest.length >= PRELUDE_BYTES) {
      const length = this.#frameLength(rest)
      if (length > rest.length) break
      this.#take(rest.subarray(0, length), this.bytes - rest.length)
      rest = rest.subarray(length)
    }
    if (this.#held === NOTHING) this.#held = rest.length > 0 ? Buffer.from(rest) : NOTHING
    this.pendingBytes = rest.length
  }

  /** Doubling keeps time and memory linear. The length that a frame declares is never allocated ahead of its bytes. */
  #hold(piece: Buffer): Buffer {
    const size = this.pendingBytes + piece.length
    if (size > this.#held.length) {
      const larger = Buffer.allocUnsafe(Math.max(size, this.pendingBytes * 2))
      this.#held.copy(larger, 0, 0, this.pendingBytes)
      this.#held = larger
    }
    this.#held.set(piece, this.pendingBytes)
    return this.#held.subarray(0, size)
  }

  /** The checksum comes first: a damaged length would have us wait for bytes that never come. */
  #frameLength(bytes: Buffer): number {
    this.pendingBytes = PRELUDE_BYTES
    if (!startsAsEventStream(bytes)) throw new BrokenFrame("The checksum of a frame's length is wrong.")
    const length = bytes.readUInt32BE(0)
    if (length < PRELUDE_BYTES + bytes.readUInt32BE(4) + CHECKSUM_BYTES) {
      throw new BrokenFrame('A frame is too short for its headers.')
    }
    if (length > (this.options.maxFrameBytes ?? length)) throw new FrameTooLarge()
    return length
  }

  #take(bytes: Buffer, offset: number): void {
    this.pendingBytes = bytes.length
    if (!endsWithChecksum(bytes)) throw new BrokenFrame("A frame's checksum is wrong.")
    const payloadAt = PRELUDE_BYTES + bytes.readUInt32BE(4)
    const headers = stringHeaders(bytes.subarray(PRELUDE_BYTES, payloadAt))
    const { event, data } = readMessage(headers, bytes.toString('utf8', payloadAt, bytes.length - CHECKSUM_BYTES))
    this.pendingBytes = 0
    this.#held = NOTHING
    this.onFrame({ event, data, offset, bytes: this.options.keepsBytes ? bytes : undefined })
  }
}

/** The headers whose values are strings. Others are skipped. */
function stringHeaders(bytes: Buffer): Map<string, string> {
  const headers = new Map<string, string>()
  for (let at = 0; at < bytes.length; ) {
    const typeAt = at + 1 + bytes.readUInt8(at)
    const type = bytes[typeAt] ?? VALUE_BYTES.length
    const fixedEnd = typeAt + 1 + (VALUE_BYTES[type] ?? bytes.length)
    const hasLength = (type === STRING || type === BYTE_ARRAY) && fixedEnd <= bytes.length
    const end = fixedEnd + (hasLength ? bytes.readUInt16BE(typeAt + 1) : 0)
    if (end > bytes.length) throw new BrokenFrame("A frame's headers cannot be read.")
    if (type === STRING) headers.set(bytes.toString('utf8', at + 1, typeAt), bytes.toString('utf8', fixedEnd, end))
    at = end
  }
  return headers
}

/** Both kinds of error become a frame named `error`, as they are in SSE. */
function readMessage(headers: Map<string, string>, payload: string): Pick<Frame, 'event' | 'data'> {
  const error = (code: string | undefined, message: unknown): Pick<Frame, 'event' | 'data'> => ({
    event: 'error',
    data: JSON.stringify({ code, message }),
  })
  switch (headers.get(':message-type')) {
    case 'event':
      // Blank data would pass for a keep-alive, and an event that needs its fields would be skipped.
      return { event: headers.get(':event-type') ?? '', data: payload.trim() || '{}' }
    case 'exception':
      return error(headers.get(':exception-type'), exceptionText(payload.slice(0, MAX_EXCEPTION_LENGTH)))
    case 'error':
      return error(headers.get(':error-code'), headers.get(':error-message'))
    default:
      throw new BrokenFrame('A frame is neither an event nor an error.')
  }
}

function exceptionText(payload: string): string {
  try {
    const { message, Message, originalMessage } = JSON.parse(payload)
    return [message, Message, originalMessage].filter((text) => typeof text === 'string').join(' ')
  } catch {
    return payload
  }
}

/** Writes one frame, whose headers are all strings. */
export function eventStreamFrame(headers: Record<string, string>, payload: string): Buffer {
  const fields = Object.entries(headers).flatMap(([name, value]) => [
    withLength(1, name),
    Buffer.of(STRING),
    withLength(2, value),
  ])
  const headerBytes = Buffer.concat(fields)
  const frame = Buffer.alloc(PRELUDE_BYTES + headerBytes.length + Buffer.byteLength(payload) + CHECKSUM_BYTES)
  frame.writeUInt32BE(frame.length, 0)
  frame.writeUInt32BE(headerBytes.length, 4)
  frame.set(headerBytes, PRELUDE_BYTES)
  frame.write(payload, PRELUDE_BYTES + headerBytes.length)
  for (const at of [PRELUDE_BYTES - CHECKSUM_BYTES, frame.length - CHECKSUM_BYTES]) {
    frame.writeUInt32BE(crc32(frame.subarray(0, at)), at)
  }
  return frame
}

function withLength(lengthBytes: number, text: string): Buffer {
  const bytes = Buffer.from('\0'.repeat(lengthBytes) + text)
  bytes.writeUIntBE(bytes.length - lengthBytes, 0, lengthBytes)
  return bytes
}

/** Whether a body begins with a prelude, by its checksum. */
export function startsAsEventStream(head: Buffer): boolean {
  return head.length >= PRELUDE_BYTES && endsWithChecksum(head.subarray(0, PRELUDE_BYTES))
}

function endsWithChecksum(bytes: Buffer): boolean {
  const at = bytes.length - CHECKSUM_BYTES
  return crc32(bytes.subarray(0, at)) === bytes.readUInt32BE(at)
}
