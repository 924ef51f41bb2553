import { type FileHandle, open } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { shownUrl } from '../../../config/base-url.js'
import { messageOf, SetupError } from '../../../config/error.js'
import type { Limits } from '../../../config/settings.js'
import type { Upstream } from '../../../config/upstreams.js'
import type { Outgoing } from '../../upstream/transport/exchange.js'
import type { CallRecord } from '../telemetry.js'
import { ExchangeCapture } from './exchange-capture.js'
import type { CaptureLine } from './format.js'

/** Past this many unwritten characters, entries are dropped. */
const MAX_BACKLOG = 64 << 20
const BATCH_MS = 10
const CLOSE_MS = 5000

type Sink = Pick<FileHandle, 'appendFile' | 'close'>

/** Appends exchanges to the capture file. No call ever waits for it, or fails because of it. */
export class CaptureFile {
  #lines: string[] = []
  #backlog = 0
  #writing: Promise<void> | undefined
  #losing = false

  /** `mayBeTorn` says that the file may end inside a line, which the next entry must not join. */
  constructor(
    private readonly file: Sink,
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

  record(call: CallRecord, upstream: Upstream, outgoing: Outgoing, secrets: string[], limits: Limits): ExchangeCapture {
    const { name, protocol, origin, quirks } = upstream
    const tape = new ExchangeCapture(call.id, secrets, (line) => this.#append(line))
    const request = {
      type: 'request',
      time: new Date().toISOString(),
      target: { name, protocol, origin, quirks },
      limits: { frameBytes: limits.frameBytes, answerBytes: limits.answerBytes },
      model: call.model,
      url: shownUrl(upstream.url, outgoing.endpoint),
      headers: outgoing.headers,
      body: outgoing.body?.toString() ?? '',
    } as const
    tape.request(request, Object.keys(upstream.headers))
    return tape
  }

  async close(): Promise<void> {
    const closed = Promise.resolve(this.#writing).then(() => this.file.close())
    await Promise.race([closed.catch(() => {}), sleep(CLOSE_MS, undefined, { ref: false })])
  }

  #append(line: CaptureLine): void {
    try {
      if (this.#backlog > MAX_BACKLOG) throw new Error('the disk is too slow')
      const text = `${JSON.stringify(line)}\n`
      this.#lines.push(text)
      this.#backlog += text.length
      this.#writing ??= this.#write()
    } catch (error) {
      this.#lose(error)
    }
  }

  async #write(): Promise<void> {
    await sleep(BATCH_MS)
    while (this.#lines.length > 0) {
      const lines = this.#lines
      const size = this.#backlog
      this.#lines = []
      try {
        await this.file.appendFile((this.mayBeTorn ? '\n' : '') + lines.join(''))
        this.mayBeTorn = false
        this.#losing = false
      } catch (error) {
        this.mayBeTorn = true
        this.#lose(error)
      }
      this.#backlog -= size
    }
    this.#writing = undefined
  }

  #lose(error: unknown): void {
    if (!this.#losing) this.log.error(`The capture is losing entries: ${messageOf(error)}`)
    this.#losing = true
  }
}
