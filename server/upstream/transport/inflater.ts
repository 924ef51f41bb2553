import { createGunzip, type ZlibOptions } from 'node:zlib'
import { type Fault, violation } from '../../../providers/core/fault.js'
import type { Ending } from '../../../providers/core/findings.js'

/** Deflate grows a thousandfold at most, so one slice gives a few megabytes. */
const SLICE_BYTES = 4096
const MAX_OUTPUT_BYTES = SLICE_BYTES * 2048
const MAX_QUEUED_SLICES = 16
/** As much as one read from a socket gives. */
const CHUNK_BYTES = 65_536

export interface BodyListener {
  data(chunk: Buffer): void
  end(ending: Ending): void
  fail(fault: Fault): void
}

/**
 * Decodes a gzip body. What it hands over, and how it ends, do not depend on how the body was chunked.
 *
 * zlib withholds all output of a write in which it meets an error. So a second decoder stays one slice behind, and
 * goes through a corrupt slice byte by byte.
 */
export class Inflater {
  readonly #ahead = new Gunzip()
  readonly #behind = new Gunzip()
  readonly #queue: Buffer[] = []
  #ending: Ending | undefined
  #isRunning = false
  #isPaused = false
  #isOver = false

  constructor(
    private readonly listener: BodyListener,
    private readonly onDrain: () => void,
  ) {}

  /** Bytes have arrived that the listener has not heard yet. */
  get isBusy(): boolean {
    return this.#isRunning
  }

  /** Tells whether there is room for more. */
  write(chunk: Buffer): boolean {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) this.#queue.push(chunk.subarray(at, at + SLICE_BYTES))
    void this.#run()
    return this.#queue.length < MAX_QUEUED_SLICES
  }

  end(ending: Ending): void {
    this.#ending = ending
    void this.#run()
  }

  pause(): void {
    this.#isPaused = true
  }

  resume(): void {
    this.#isPaused = false
    void this.#run()
  }

  destroy(): void {
    this.#isOver = true
    this.#ahead.destroy()
    this.#behind.destroy()
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return
    this.#isRunning = true
    while (!this.#isPaused && !this.#isOver) {
      const slice = this.#queue.shift()
      if (slice) await this.#decode(slice)
      else if (this.#ending) await this.#finish(this.#ending)
      else break
    }
    this.#isRunning = false
    if (this.#queue.length === 0) this.onDrain()
  }

  async #decode(slice: Buffer): Promise<void> {
    const output = await this.#ahead.decode(slice)
    if (output) {
      this.#emit(output)
      await this.#behind.decode(slice)
      return
    }
    for (let at = 0; at < slice.length && !this.#isOver; at++) {
      const piece = await this.#behind.decode(slice.subarray(at, at + 1))
      if (!piece) break
      this.#emit(piece)
    }
    this.#isOver = true
    this.listener.fail(violation('The gzip body is corrupt.', 'transport'))
  }

  async #finish(ending: Ending): Promise<void> {
    const isCut = ending.how === 'ended' && !(await this.#ahead.isWhole())
    this.#isOver = true
    this.listener.end(isCut ? { how: 'broken', cause: 'the gzip data is cut short' } : ending)
  }

  #emit(output: Buffer): void {
    for (let at = 0; at < output.length && !this.#isOver; at += CHUNK_BYTES) {
      this.listener.data(output.subarray(at, at + CHUNK_BYTES))
    }
  }
}

/** zlib's stream, one step at a time. */
class Gunzip {
  readonly #stream = createGunzip({ readableHighWaterMark: MAX_OUTPUT_BYTES } as ZlibOptions)
  #bytesGiven = 0
  #onClose = (): void => {}

  constructor() {
    this.#stream.on('error', () => {}).on('close', () => this.#onClose())
  }

  /** zlib stops at zeros after a trailer, and all that follows them is ignored. */
  get #hasStopped(): boolean {
    return this.#stream.bytesWritten < this.#bytesGiven
  }

  /** The output for these bytes, or `undefined` if they are corrupt. */
  decode(bytes: Buffer): Promise<Buffer | undefined> {
    return new Promise((resolve) => {
      if (this.#hasStopped) return resolve(Buffer.alloc(0))
      this.#bytesGiven += bytes.length
      this.#onClose = () => resolve(undefined)
      this.#stream.write(bytes, (error) => resolve(error ? undefined : (this.#stream.read() ?? Buffer.alloc(0))))
    })
  }

  /** Ends the input, and tells whether it ended with a trailer. */
  isWhole(): Promise<boolean> {
    return new Promise((resolve) => {
      if (this.#hasStopped) return resolve(true)
      this.#onClose = () => resolve(!this.#stream.errored)
      this.#stream.end().resume()
    })
  }

  destroy(): void {
    this.#stream.destroy()
  }
}
