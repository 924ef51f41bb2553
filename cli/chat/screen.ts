import { fstatSync } from 'node:fs'
import { styleText } from 'node:util'
import type { Event, Verdict } from '../../providers/core/schema/events.js'
import { jsonLine, printable } from '../terminal.js'
import { verdictLine } from '../verdict-line.js'

const { stdout, stderr } = process
const TICK_MS = 250
const QUIET_MS = 1000
/** The indicator breaks an unfinished line, which a short stall is not worth. */
const QUIET_MID_LINE_MS = 5000
/** The first half of a CRLF or of a surrogate pair, whose second half may come with the next delta. */
const HALF_PAIR = /[\r\ud800-\udbff]$/

/** Shows one call: the answer on standard output, and everything else on standard error. */
export class Screen {
  verdict: Verdict['type'] | undefined
  readonly #startedAt = performance.now()
  #heardAt = this.#startedAt
  readonly #ticker = stderr.isTTY ? setInterval(() => this.#tick(), TICK_MS) : undefined
  /** The stream that has left a line unfinished on the terminal. */
  #midLine: NodeJS.WriteStream | undefined
  readonly #sharesFile = fstatSync(stdout.fd).ino === fstatSync(stderr.fd).ino
  #waiting = false
  #held: { stream: NodeJS.WriteStream; half: string } | undefined

  constructor(private readonly json: boolean) {}

  show(event: Event): void {
    if ('evidence' in event) this.verdict = event.type
    if (this.json) this.#write(stdout, jsonLine(event))
    else if (event.type === 'tool_call')
      this.#delta(stderr, `${this.#midLine === stderr ? '\n' : ''}[tool call] ${event.name} `)
    else if (event.type === 'failover') this.note(`[failing over to ${event.upstream}/${event.model}]`)
    else if ('text' in event) this.#delta(event.type === 'text' ? stdout : stderr, event.text)
    if ('evidence' in event) this.close(`${verdictLine(event)} (${this.#elapsed(1)} s)`)
  }

  /** A line of its own on standard error, in the middle of the call. */
  note(line: string): void {
    this.#eraseIndicator()
    this.#endLine()
    stderr.write(`${printable(line)}\n`)
  }

  /** Ends with one line on standard error. */
  close(line: string): void {
    this.stop()
    if (this.#held) this.#text(this.#held.stream, this.#held.half)
    this.#held = undefined
    this.note(line)
  }

  stop(): void {
    clearInterval(this.#ticker)
    this.#eraseIndicator()
  }

  #delta(stream: NodeJS.WriteStream, delta: string): void {
    const held = this.#held
    if (held && held.stream !== stream) this.#text(held.stream, held.half)
    const text = held?.stream === stream ? held.half + delta : delta
    const half = HALF_PAIR.exec(text.slice(-1))?.[0]
    this.#held = half ? { stream, half } : undefined
    if (text !== half) this.#text(stream, half ? text.slice(0, -1) : text)
  }

  #text(stream: NodeJS.WriteStream, text: string): void {
    // A program that reads the answer gets it exactly.
    const shown = stream === stdout && !stdout.isTTY ? text : printable(text.replaceAll('\r\n', '\n'))
    const dim = stream === stderr && stderr.isTTY && stderr.hasColors()
    this.#write(stream, dim ? styleText('dim', shown) : shown, text)
  }

  #write(stream: NodeJS.WriteStream, shown: string, text = shown): void {
    this.#heardAt = performance.now()
    this.#eraseIndicator()
    if (this.#midLine !== stream) this.#endLine()
    stream.write(shown)
    // A piped answer may reach the terminal too, as through `tee`, and `2>&1` puts both streams in one file.
    const mayShow = stream === stderr || stream.isTTY || stderr.isTTY || this.#sharesFile
    this.#midLine = mayShow && !text.endsWith('\n') ? stream : undefined
  }

  #endLine(): void {
    if (this.#midLine) (this.#midLine.isTTY ? this.#midLine : stderr).write('\n')
    this.#midLine = undefined
  }

  /** The indicator has a line of its own: at the right margin, drawing after the text would erase its last character. */
  #tick(): void {
    if (performance.now() - this.#heardAt < (this.#midLine ? QUIET_MID_LINE_MS : QUIET_MS)) return
    this.#endLine()
    stderr.write(`[waiting, ${this.#elapsed(0)} s]\r`)
    this.#waiting = true
  }

  #eraseIndicator(): void {
    if (this.#waiting) stderr.write('\r\x1b[K')
    this.#waiting = false
  }

  #elapsed(digits: number): string {
    return ((performance.now() - this.#startedAt) / 1000).toFixed(digits)
  }
}
