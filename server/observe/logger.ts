import pino, { type Logger } from 'pino'

/** Past this backlog lines are dropped: a log reader that has stalled must not stall or swell the daemon. */
const MAX_BACKLOG_BYTES = 16 << 20

/** Writes to standard output: readable lines on a terminal, JSON elsewhere. */
export async function createLogger(level: string): Promise<Logger> {
  const options = { level, base: null, formatters: { level: (label: string) => ({ level: label }) } }
  const batches = new Batches(process.stdout)
  if (!process.stdout.isTTY) return pino(options, batches)
  const { prettyFactory } = await import('pino-pretty')
  const streamWrite = prettyFactory({ singleLine: true, translateTime: 'SYS:HH:MM:ss' })
  return pino({ ...options, hooks: { streamWrite } }, batches)
}

/** Gathers lines for a moment, so that a busy daemon does not make a system call for each. */
class Batches {
  #lines = ''

  constructor(private readonly output: NodeJS.WriteStream) {
    output.on('error', () => {})
    // A crash leaves no time to wait, but a pipe with room takes the lines at once.
    process.once('exit', () => this.flush())
  }

  write(line: string): void {
    if (this.#lines === '') setTimeout(() => this.flush(), 10)
    this.#lines += line
  }

  /** `done` is called once the reader has been handed every line so far. */
  flush(done?: () => void): void {
    if (done || this.output.writableLength < MAX_BACKLOG_BYTES) this.output.write(this.#lines, done)
    this.#lines = ''
  }
}
