import type { Headers } from '../../../providers/core/decoding/errors.js'
import type { Fault } from '../../../providers/core/fault.js'
import { CAPTURE_VERSION, type CapturedEnding, type CaptureLine, type Entry } from './format.js'
import { Mask } from './mask.js'

const REDACTED = '[redacted]'
const SENSITIVE_HEADER = /auth|cookie|key|secret|signature|token$|account|^location$/
/** Local servers take placeholder keys such as "ollama", which are ordinary words in an answer. */
const MIN_SECRET_IN_STREAM = 16

/** Writes the entries of one exchange, without its credentials. */
export class ExchangeCapture {
  readonly #startedAt = performance.now()
  #bytes = 0
  #mask = new Mask([])
  /** The values of headers such as `x-title`, which a good answer may well repeat. */
  #labels = ''
  #ended = false

  constructor(
    private readonly id: string,
    private readonly secrets: readonly string[],
    private readonly write: (line: CaptureLine) => void,
  ) {}

  /** `custom` names the headers from the config file, any of which may be a credential. */
  request(entry: Entry & { type: 'request' }, custom: string[]): void {
    this.#labels = custom.flatMap((name) => (SENSITIVE_HEADER.test(name) ? [] : entry.headers[name])).join('\n')
    this.#add({ ...entry, headers: this.#clean(entry.headers, custom) })
  }

  sent(): void {
    this.#add({ type: 'sent' })
  }

  head(status: number, headers: Headers): void {
    // An error may echo the key, in a stream too.
    const isKey = (secret: string): boolean => secret.length >= MIN_SECRET_IN_STREAM && !this.#labels.includes(secret)
    this.#mask = new Mask(status >= 300 ? this.secrets : this.secrets.filter(isKey))
    this.#add({ type: 'response', status, headers: this.#clean(headers, []) })
  }

  data(chunk: Buffer): void {
    if (!this.#ended) this.#addChunk(this.#mask.push(chunk))
  }

  fail({ reason, message, facts }: Fault): void {
    this.end({ how: 'failed', reason, message, layer: facts.layer })
  }

  /** Only the first ending counts. */
  end(ending: CapturedEnding): void {
    if (this.#ended) return
    this.#ended = true
    this.#addChunk(this.#mask.rest())
    this.#add({ type: 'end', bytes: this.#bytes, ending })
  }

  #addChunk(chunk: Buffer): void {
    if (chunk.length > 0) this.#add({ type: 'chunk', offset: this.#bytes, base64: chunk.toString('base64') })
    this.#bytes += chunk.length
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
}
