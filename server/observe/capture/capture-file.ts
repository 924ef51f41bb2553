import { type FileHandle, open } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { getHeapStatistics } from 'node:v8'
import type { Logger } from 'pino'
import { messageOf, SetupError } from '../../../config/error.js'
import { type CapturedRequest, type CaptureWriter, ExchangeCapture } from './exchange-capture.js'

/** Past this many unwritten characters, entries are dropped. */
const MAX_BACKLOG = 32 << 20
/** Large request bodies wait apart, so that they never crowd out other entries. Past this, a body is left out. */
const MAX_WAITING_BODY_BYTES = Math.min(256 << 20, getHeapStatistics().heap_size_limit / 8)
const BATCH_MS = 10
const CLOSE_MS = 5000

type Disk = Pick<FileHandle, 'appendFile' | 'close'>

/** Whole lines, or one long line that is encoded piece by piece while it is written. */
type Batch = { text: string } | { pieces: Iterable<string>; bodyBytes: number }

/** Appends exchanges to the capture file. No call ever waits for it, or fails because of it. */
export class CaptureFile implements CaptureWriter {
  readonly #queue: Batch[] = []
  #backlog = 0
  #waitingBodyBytes = 0
  #writing: Promise<void> | undefined
  #losing = false

  /** `mayBeTorn` says that the file may end inside a line, which the next entry must not join. */
  constructor(
    private readonly disk: Disk,
    private readonly log: Logger,
    private mayBeTorn: boolean,
  ) {}

  static async open(path: string, log: Logger): Promise<CaptureFile> {
    try {
      const file = await open(path, 'a+', 0o600)
      const { size } = await file.stat()
      const last = size > 0 ? (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() : '\n'
      return new CaptureFile(file, log, last !== '\n')
    } catch (error) {
      throw new SetupError(`cannot open the capture file: ${messageOf(error)}`)
    }
  }

  /** Begins the entries of one attempt. */
  record(request: CapturedRequest): ExchangeCapture {
    return new ExchangeCapture(request, this)
  }

  append(line: string): void {
    if (this.#backlog > MAX_BACKLOG) {
      this.#reportLoss('the disk is too slow')
      return
    }
    const last = this.#queue.at(-1)
    if (last && 'text' in last) last.text += line
    else this.#queue.push({ text: line })
    this.#backlog += line.length
    this.#writing ??= this.#writeQueue()
  }

  appendLarge(pieces: Iterable<string>, bodyBytes: number): boolean {
    if (this.#waitingBodyBytes > 0 && this.#waitingBodyBytes + bodyBytes > MAX_WAITING_BODY_BYTES) {
      this.#reportLoss('large requests come faster than the disk takes them, so some bodies are left out')
      return false
    }
    this.#queue.push({ pieces, bodyBytes })
    this.#waitingBodyBytes += bodyBytes
    this.#writing ??= this.#writeQueue()
    return true
  }

  /** Gives up on a disk that is stuck. */
  async close(): Promise<void> {
    const closed = Promise.resolve(this.#writing).then(() => this.disk.close())
    const problem = await Promise.race([
      closed.catch(messageOf),
      sleep(CLOSE_MS, 'the disk did not take the last ones in time', { ref: false }),
    ])
    if (problem) this.#reportLoss(problem)
  }

  async #writeQueue(): Promise<void> {
    await sleep(BATCH_MS)
    for (let batch = this.#queue.shift(); batch; batch = this.#queue.shift()) {
      await this.#write('text' in batch ? [batch.text] : batch.pieces)
      if ('text' in batch) this.#backlog -= batch.text.length
      else this.#waitingBodyBytes -= batch.bodyBytes
    }
    this.#writing = undefined
  }

  async #write(pieces: Iterable<string>): Promise<void> {
    try {
      if (this.mayBeTorn) await this.disk.appendFile('\n')
      for (const piece of pieces) await this.disk.appendFile(piece)
      this.mayBeTorn = false
      if (this.#queue.length === 0) this.#losing = false
    } catch (error) {
      this.mayBeTorn = true
      this.#reportLoss(messageOf(error))
    }
  }

  #reportLoss(cause: string): void {
    if (!this.#losing) this.log.error(`The capture is losing entries: ${cause}`)
    this.#losing = true
  }
}
