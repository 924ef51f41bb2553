import { StringDecoder } from 'node:string_decoder'
import { mediaType } from '../../../providers/core/decoding/error-body.js'
import type { Fault } from '../../../providers/core/fault.js'
import type { Headers } from '../../../providers/core/headers.js'
import { redact, SecretMask } from '../../../providers/core/redact.js'
import type { Failover } from '../../../providers/core/schema/events.js'
import type { Target } from '../../../providers/core/target.js'
import { awsEventStream } from '../../../sse/event-stream.js'
import { EventStreamMask } from './event-stream-mask.js'
import { CAPTURE_VERSION, type CapturedEnding, type Entry } from './format.js'

const REDACTED = '[redacted]'
const SENSITIVE_HEADER = /auth|cookie|key|secret|signature|token$|account|^location$/i
/** Local servers take placeholder keys such as "ollama", which are ordinary words in a prompt or an answer. */
const MIN_SECRET_IN_CONTENT = 16
/** A request body is encoded this much at a time, so that a large one never holds up other calls. */
const BODY_PIECE_BYTES = 256 << 10

export interface CapturedRequest {
  id: string
  target: Target
  model: string
  failovers: Failover[]
  limits: { frameBytes: number; answerBytes: number }
  outputLimit: number | undefined
  /** With its query values already hidden. */
  url: string
  headers: Record<string, string>
  /** The names of the headers from the config file, any of which may be a credential. */
  configuredHeaders: readonly string[]
  /** It is read later, so it must not change. An attempt that failed before it had a request has none. */
  body: Buffer | undefined
  secrets: readonly string[]
}

export interface CaptureWriter {
  append(line: string): void
  /** Takes one line whose pieces are pulled as they are written, or returns false if there is no room for it. */
  appendLarge(pieces: Iterable<string>, bodyBytes: number): boolean
}

/** Writes the entries of one attempt, without its credentials. */
export class ExchangeCapture {
  readonly #startedAt = performance.now()
  readonly #id: string
  readonly #secrets: readonly string[]
  /** The secrets that can be masked in a prompt or an answer without damage to ordinary text. */
  readonly #longSecrets: readonly string[]
  #mask: SecretMask | EventStreamMask
  #bytes = 0
  #isSent = false
  #status: number | undefined
  #ended = false

  constructor(
    request: CapturedRequest,
    private readonly writer: CaptureWriter,
  ) {
    this.#id = request.id
    this.#secrets = request.secrets
    this.#longSecrets = request.secrets.filter(({ length }) => length >= MIN_SECRET_IN_CONTENT)
    this.#mask = new SecretMask(this.#longSecrets)
    this.#addRequest(request)
  }

  sent(): void {
    this.#isSent = true
    this.#add({ type: 'sent' })
  }

  head(status: number, headers: Headers): void {
    // An error body is no answer, so even a short key can be masked in it.
    if (status >= 300) this.#mask = new SecretMask(this.#secrets)
    else if (mediaType(headers) === awsEventStream.contentType) this.#mask = new EventStreamMask(this.#longSecrets)
    this.#status = status
    this.#add({ type: 'response', status, headers: this.#withoutCredentials(headers, []) })
  }

  data(chunk: Buffer): void {
    if (!this.#ended) this.#addChunk(this.#mask.push(chunk))
  }

  fail({ reason, message, facts }: Fault): void {
    const { layer, status, code, retryAfterMs } = facts
    this.end({ how: 'failed', reason, message: redact(message, this.#secrets), layer, status, code, retryAfterMs })
  }

  /** Only the first ending counts. */
  end(ending: CapturedEnding): void {
    if (this.#ended) return
    this.#addChunk(this.#mask.rest())
    this.#add({ type: 'end', sent: this.#isSent, status: this.#status, bytes: this.#bytes, ending })
    this.#ended = true
  }

  #addRequest(request: CapturedRequest): void {
    const { target, limits, model, failovers, outputLimit, url, body = Buffer.alloc(0) } = request
    const entry = {
      type: 'request',
      time: new Date().toISOString(),
      target: { name: target.name, protocol: target.protocol, origin: target.origin, quirks: target.quirks },
      limits: { frameBytes: limits.frameBytes, answerBytes: limits.answerBytes },
      model,
      failovers,
      outputLimit,
      url,
      headers: this.#withoutCredentials(request.headers, request.configuredHeaders),
      body: '',
    } as const
    const pieces = withBody(this.#line(entry), body, new SecretMask(this.#longSecrets))
    if (body.length <= BODY_PIECE_BYTES) this.writer.append([...pieces].join(''))
    else if (!this.writer.appendLarge(pieces, body.length)) this.#add({ ...entry, bodyLeftOut: body.length })
  }

  #addChunk(chunk: Buffer): void {
    if (chunk.length > 0) this.#add({ type: 'chunk', offset: this.#bytes, base64: chunk.toString('base64') })
    this.#bytes += chunk.length
  }

  #add(entry: Entry): void {
    if (!this.#ended) this.writer.append(this.#line(entry))
  }

  #line(entry: Entry): string {
    const ms = Math.round((performance.now() - this.#startedAt) * 10) / 10
    return `${JSON.stringify({ v: CAPTURE_VERSION, id: this.#id, ms, ...entry })}\n`
  }

  #withoutCredentials(headers: Headers, configured: readonly string[]): Record<string, string> {
    const entries = Object.entries(headers).map(([name, values]) => {
      const value = [values].flat().join(', ')
      // A placeholder key such as "x" is part of the content type, which a reader needs.
      const holdsSecret = name !== 'content-type' && redact(value, this.#secrets) !== value
      return [name, SENSITIVE_HEADER.test(name) || configured.includes(name) || holdsSecret ? REDACTED : value]
    })
    return Object.fromEntries(entries)
  }
}

/** The pieces of a line whose last field is an empty string, with `body` as that string. */
function* withBody(line: string, body: Buffer, mask: SecretMask): Generator<string> {
  const closing = '"}\n'
  const utf8 = new StringDecoder()
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1)
  yield line.slice(0, -closing.length)
  for (let at = 0; at < body.length; at += BODY_PIECE_BYTES) {
    yield escaped(utf8.write(mask.push(body.subarray(at, at + BODY_PIECE_BYTES))))
  }
  yield escaped(utf8.end(mask.rest())) + closing
}
