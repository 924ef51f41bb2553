import { styleText } from 'node:util'
import type { Event, Verdict } from '../../providers/schema/events.js'
import { jsonLine, printable } from '../terminal.js'
import { verdictLine } from '../verdict-line.js'

const { stdout, stderr } = process
const TICK_MS = 250
const QUIET_MS = 1000

/** Shows one call: the answer on standard output, and everything else on standard error. */
export class Screen {
  verdict: Verdict['type'] | undefined
  readonly #startedAt = performance.now()
  #heardAt = this.#startedAt
  readonly #ticker = stderr.isTTY ? setInterval(() => this.#tick(), TICK_MS) : undefined
  /** The stream that has left a line unfinished on the terminal. */
  #midLine: NodeJS.WriteStream | undefined
  #waiting = false

  constructor(private readonly json: boolean) {}

  show(event: Event): void {
    if ('evidence' in event) this.verdict = event.type
    if (this.json) this.#write(stdout, jsonLine(event))
    // A program that reads the text gets it exactly.
    else if (event.type === 'text') this.#write(stdout, stdout.isTTY ? printable(event.text) : event.text)
    else if (event.type === 'tool_call')
      this.#aside(`${this.#midLine === stderr ? '\n' : ''}[tool call] ${event.name} `)
    else if ('text' in event) this.#aside(event.text)
    if ('evidence' in event) this.close(`${verdictLine(event)} (${this.#elapsed(1)} s)`)
  }

  /** Ends with one line on standard error. */
  close(line: string): void {
    this.stop()
    this.#endLine()
    stderr.write(`${printable(line)}\n`)
  }

  stop(): void {
    clearInterval(this.#ticker)
    this.#eraseIndicator()
  }

  #aside(text: string): void {
    const shown = printable(text)
    this.#write(stderr, stderr.isTTY && stderr.hasColors() ? styleText('dim', shown) : shown, text)
  }

  #write(stream: NodeJS.WriteStream, shown: string, text = shown): void {
    this.#heardAt = performance.now()
    this.#eraseIndicator()
    if (this.#midLine !== stream) this.#endLine()
    stream.write(shown)
    this.#midLine = !text.endsWith('\n') && (stream === stderr || stream.isTTY) ? stream : undefined
  }

  #endLine(): void {
    this.#midLine?.write('\n')
    this.#midLine = undefined
  }

  /** The indicator stands after the cursor, which is put back, so it fits into the middle of a line too. */
  #tick(): void {
    if (performance.now() - this.#heardAt < QUIET_MS) return
    const label = `${this.#midLine ? ' ' : ''}[waiting, ${this.#elapsed(0)} s]`
    // With wrapping off, the label cannot scroll the screen from under the saved position.
    stderr.write(`\x1b7\x1b[?7l${label}\x1b[?7h\x1b8`)
    this.#waiting = true
  }

  #eraseIndicator(): void {
    if (this.#waiting) stderr.clearLine(1)
    this.#waiting = false
  }

  #elapsed(digits: number): string {
    return ((performance.now() - this.#startedAt) / 1000).toFixed(digits)
  }
}
