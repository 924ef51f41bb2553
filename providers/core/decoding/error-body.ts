import { Fault } from '../fault.js'
import { type Headers, header } from '../headers.js'
import { dig, tryParse } from '../json.js'
import { redact } from '../redact.js'
import { httpFault, isError, ProviderError, readErrorBody } from './errors.js'

const MAX_ERROR_BYTES = 1 << 20
/** A 2xx reply of the wrong type may be a whole answer, of which only the start is quoted. */
const MAX_QUOTED_BYTES = 8192
const ERROR_FIELD = 'error:'
const STARTS_AS_JSON = /^\s*[{[]/

export interface UpstreamError {
  contentType: string | undefined
  body: Buffer
}

/** The body of a reply that is no stream: an HTTP error, or a 2xx of the wrong type. It fails however little arrives. */
export class ErrorBody {
  /** One character per byte. */
  #raw = ''

  constructor(
    private readonly status: number,
    private readonly headers: Headers,
    private readonly expectedType: string,
  ) {}

  get bytes(): number {
    return this.#raw.length
  }

  get isHttpError(): boolean {
    return this.status >= 300
  }

  /** Anthropic repeats its request id here. */
  get requestId(): string | undefined {
    const id = dig(tryParse(this.#text()), 'request_id')
    return typeof id === 'string' ? id : undefined
  }

  /** Tells whether more is wanted. */
  push(chunk: Buffer): boolean {
    const maxBytes = this.isHttpError ? MAX_ERROR_BYTES : MAX_QUOTED_BYTES
    this.#raw += chunk.toString('latin1', 0, maxBytes - this.bytes)
    return this.bytes < maxBytes && (this.isHttpError || /^[\s\xef\xbb\xbf]*([{[]|$)/.test(this.#raw))
  }

  fault(now: number): Fault {
    const text = this.#text()
    if (this.isHttpError) return httpFault(this.status, this.headers, text, now)
    const type = mediaType(this.headers) || 'without a content type'
    const message = `The reply is ${type}, not ${this.expectedType}. Check the upstream's base_url and protocol.`
    const quote = STARTS_AS_JSON.test(text) ? text : ''
    const facts = readErrorBody(this.headers, isError(tryParse(quote)) ? quote : '', now)
    // The body may be a whole answer, and refusal text stays out of every failure.
    return new Fault('protocol', message, { ...facts, quote: facts.quote || quote.split('"refusal"')[0], layer: 'sse' })
  }

  redacted(secrets: readonly string[]): UpstreamError {
    return {
      contentType: header(this.headers, 'content-type'),
      body: Buffer.from(redact(this.#raw, secrets), 'latin1'),
    }
  }

  #text(): string {
    return new TextDecoder().decode(Buffer.from(this.#raw, 'latin1'))
  }
}

export function mediaType(headers: Headers): string | undefined {
  return header(headers, 'content-type')?.split(';', 1)[0]?.trim().toLowerCase()
}

/** An error outside any frame: Gemini sends it as plain JSON, and older llama.cpp in an SSE field named `error`. */
export function bareErrorIn(bytes: Buffer): ProviderError | undefined {
  if (bytes.length > MAX_ERROR_BYTES) return undefined
  const start = bytes.toString('latin1', 0, 16)
  if (start.startsWith(ERROR_FIELD)) {
    const error = tryParse(bytes.toString('utf8', ERROR_FIELD.length))
    return error ? new ProviderError(error) : undefined
  }
  if (!STARTS_AS_JSON.test(start)) return undefined
  const json = tryParse(bytes.toString())
  return isError(json) ? new ProviderError(json) : undefined
}
