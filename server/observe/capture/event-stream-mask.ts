import { crc32 } from 'node:zlib'
import { SecretMask } from '../../../providers/core/redact.js'
import { awsEventStream } from '../../../sse/event-stream.js'

const CHECKSUM_BYTES = 4

/** Masks keys in binary frames. A sound frame gets the checksum of its masked bytes, so that it is still sound. */
export class EventStreamMask {
  readonly #masked: Buffer[] = []
  readonly #parser = awsEventStream.parser(({ bytes }) => bytes && this.#takeFrame(bytes), { keepsBytes: true })
  /** The chunks that hold the bytes after the last sound frame, which are their last `#pendingBytes`. */
  #chunks: Buffer[] = []
  #pendingBytes = 0
  #isBroken = false

  constructor(private readonly secrets: readonly string[]) {}

  /** The frames that this chunk has made whole. */
  push(chunk: Buffer): Buffer {
    this.#chunks.push(chunk)
    this.#pendingBytes += chunk.length
    try {
      if (!this.#isBroken) this.#parser.push(chunk)
    } catch {
      // The daemon stops at such a frame too, and `rest` keeps it as broken as it came.
      this.#isBroken = true
    }
    return Buffer.concat(this.#masked.splice(0))
  }

  /** What follows the last sound frame. */
  rest(): Buffer {
    const bytes = Buffer.concat(this.#chunks)
    return this.#mask(bytes.subarray(bytes.length - this.#pendingBytes))
  }

  #takeFrame(frame: Buffer): void {
    const masked = this.#mask(frame)
    const checksumAt = masked.length - CHECKSUM_BYTES
    masked.writeUInt32BE(crc32(masked.subarray(0, checksumAt)), checksumAt)
    this.#masked.push(masked)
    this.#chunks = this.#chunks.slice(-1)
    this.#pendingBytes -= frame.length
  }

  #mask(bytes: Buffer): Buffer {
    const mask = new SecretMask(this.secrets)
    return Buffer.concat([mask.push(bytes), mask.rest()])
  }
}
