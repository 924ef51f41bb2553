import type { Headers } from '../../providers/decoding/errors.js'
import type { Fault } from '../../providers/fault.js'
import { CAPTURE_VERSION, type CapturedEnding, type CaptureLine, type Entry } from './format.js'

const REDACTED = '[redacted]'
const SENSITIVE_HEADER = /auth|cookie|key|secret|signature|token$|account|^location$/

/** Writes the entries of one exchange, without its credentials. */
export class Tape {
  readonly #startedAt = performance.now()
  #bytes = 0
  #isError = false
  #ended = false

  constructor(
    private readonly id: string,
    private readonly secrets: readonly string[],
    private readonly write: (line: CaptureLine) => void,
  ) {}

  /** `custom` names the headers from the config file, any of which may be a credential. */
  request(entry: Entry & { type: 'request' }, custom: string[]): void {
    this.#add({ ...entry, headers: this.#clean(entry.headers, custom) })
  }

  sent(): void {
    this.#add({ type: 'sent' })
  }

  head(status: number, headers: Headers): void {
    this.#isError = status >= 300
    this.#add({ type: 'response', status, headers: this.#clean(headers, []) })
  }

  data(chunk: Buffer): void {
    if (this.#ended) return
    this.#add({
      type: 'chunk',
      offset: this.#bytes,
      base64: (this.#isError ? this.#mask(chunk) : chunk).toString('base64'),
    })
    this.#bytes += chunk.length
  }

  fail({ reason, message, facts }: Fault): void {
    this.end({ how: 'failed', reason, message, layer: facts.layer })
  }

  /** Only the first ending counts. */
  end(ending: CapturedEnding): void {
    if (!this.#ended) this.#add({ type: 'end', bytes: this.#bytes, ending })
    this.#ended = true
  }

  #add(entry: Entry): void {
    const ms = Math.round((performance.now() - this.#startedAt) * 10) / 10
    this.write({ v: CAPTURE_VERSION, id: this.id, ms, ...entry })
  }

  #clean(headers: Headers, custom: string[]): Record<string, string> {
    const entries = Object.entries(headers).map(([name, values]) => {
      const value = [values].flat().join(', ')
      const hidden = SENSITIVE_HEADER.test(name) || custom.includes(name) || this.secrets.some((s) => value.includes(s))
      return [name, hidden ? REDACTED : value]
    })
    return Object.fromEntries(entries)
  }

  /** An error body may echo the key. The mask keeps every offset. */
  #mask(chunk: Buffer): Buffer {
    const mask = (text: string, secret: string): string => text.replaceAll(secret, '*'.repeat(secret.length))
    return Buffer.from(this.secrets.reduce(mask, chunk.toString('latin1')), 'latin1')
  }
}
