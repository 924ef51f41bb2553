import { createWriteStream } from 'node:fs'
import type { Writable } from 'node:stream'
import { isatty } from 'node:tty'
import pino, { type Logger } from 'pino'

export const STDOUT = 1
const BATCH_MS = 10
/** Past this backlog lines are dropped: a log reader that has stalled must not stall or swell the daemon. */
const MAX_BACKLOG_BYTES = 16 << 20
/** What a terminal would obey, and JSON does not escape: C1 controls and the marks that reorder text. */
const UNSAFE_ON_TERMINAL = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g

/** Writes to standard output: readable lines on a terminal, JSON elsewhere. */
export async function createLogger(level: string): Promise<Logger> {
  const options = { level, base: null, formatters: { level: (label: string) => ({ level: label }) } }
  const output = new BatchedLog(openStdout(), (count) =>
    log.error(`The log's reader stalled, so ${count} lines were lost`),
  )
  const hooks = isatty(STDOUT) ? { streamWrite: await prettyPrinter() } : {}
  const log: Logger = pino({ ...options, hooks }, output)
  return log
}

async function prettyPrinter(): Promise<(line: string) => string> {
  const { prettyFactory } = await import('pino-pretty')
  const pretty = prettyFactory({ singleLine: true, translateTime: 'SYS:HH:MM:ss' })
  return (line) => pretty(line).replace(UNSAFE_ON_TERMINAL, '\ufffd')
}

/** `process.stdout` blocks on a POSIX terminal, where Ctrl-S would then stop every call. A file stream uses a thread. */
function openStdout(): Writable {
  const blocks = process.platform !== 'win32' && isatty(STDOUT)
  return blocks ? createWriteStream('', { fd: STDOUT, autoClose: false }) : process.stdout
}

/** Gathers lines for a moment, so that a busy daemon does not make a system call for each. */
class BatchedLog {
  #lines = ''
  #lost = 0

  constructor(
    private readonly output: Writable,
    reportLoss: (lines: number) => void,
  ) {
    output.on('error', () => {})
    output.on('drain', () => {
      const lost = this.#lost
      this.#lost = 0
      if (lost > 0) reportLoss(lost)
    })
    // A crash leaves no time to wait, but a file, or a pipe with room, takes the lines at once.
    process.once('exit', () => output === process.stdout && this.flush())
  }

  write(line: string): void {
    if (this.output.writableLength > MAX_BACKLOG_BYTES) {
      this.#lost++
      return
    }
    if (this.#lines === '') setTimeout(() => this.flush(), BATCH_MS)
    this.#lines += line
  }

  /** `done` is called once the reader has been handed every line so far. */
  flush(done?: () => void): void {
    if (done || this.#lines !== '') this.output.write(this.#lines, done)
    this.#lines = ''
  }
}
