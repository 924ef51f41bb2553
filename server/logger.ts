import pino, { type Logger } from 'pino'

/** Past this backlog lines are dropped: a log reader that has stalled must not stall or swell the daemon. */
const MAX_BACKLOG_BYTES = 16 << 20

/** Writes to standard output: readable lines on a terminal, JSON elsewhere. */
export async function createLogger(level: string): Promise<Logger> {
  const options = { level, base: null, formatters: { level: (label: string) => ({ level: label }) } }
  if (process.stdout.isTTY) {
    const { default: pretty } = await import('pino-pretty')
    return pino(options, pretty({ singleLine: true, translateTime: 'SYS:HH:MM:ss' }))
  }
  return pino(options, new Batches(process.stdout))
}

/** Gathers lines for a moment, so that a busy daemon does not make a system call for each. */
class Batches {
  #lines = ''

  constructor(private readonly output: NodeJS.WriteStream) {
    output.on('error', () => {})
    process.once('exit', () => this.flush())
  }

  write(line: string): void {
    if (this.#lines === '') setTimeout(() => this.flush(), 10)
    this.#lines += line
  }

  flush(): void {
    if (this.#lines !== '' && this.output.writableLength < MAX_BACKLOG_BYTES) this.output.write(this.#lines)
    this.#lines = ''
  }
}
