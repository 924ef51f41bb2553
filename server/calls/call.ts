import type { Upstream } from '../../config/upstreams.js'
import type { Prompt } from '../../providers/core/building/prompt.js'
import type { Headers } from '../../providers/core/decoding/errors.js'
import { asFault, Fault } from '../../providers/core/fault.js'
import type { Delta, Start, Verdict } from '../../providers/core/schema/events.js'
import { CALLER_LEFT, type Ending } from '../../providers/core/verdict.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import { buildBody } from '../../providers/request-body.js'
import { type ResponseListener, ResponseReader } from '../../providers/response-reader.js'
import { EVENT_STREAM } from '../../sse/writer.js'
import type { ExchangeCapture } from '../observe/capture/exchange-capture.js'
import type { CallRecord } from '../observe/telemetry.js'
import type { CodexAuth } from '../upstream/auth/codex.js'
import { type Credentials, credentialsFor } from '../upstream/auth/credentials.js'
import { Exchange, type ExchangeListener } from '../upstream/transport/exchange.js'
import type { Gateway } from './gateway.js'

/** How long Chat's usage may take after the finish. It is the only timer here, and it cannot change a verdict. */
const TAIL_MS = 5000

/** Whoever asked for a call. It hears `start`, then deltas, then one verdict, unless it leaves first. */
export interface Caller {
  start(start: Start): void
  /** The upstream has begun a stream. */
  answered(): void
  delta(delta: Delta): void
  verdict(verdict: Verdict): void
}

/** One generation: it prepares the request, joins an `Exchange` to a `ResponseReader`, and tells the caller. */
export class Call implements ExchangeListener, ResponseListener {
  /** Its place among the gateway's open calls. */
  seat = 0
  #reading: ResponseReader
  #exchange: Exchange | undefined
  #tape: ExchangeCapture | undefined
  #over = false
  #tailTimer: NodeJS.Timeout | undefined
  /** Exists only for calls that wait for something. It is aborted when the call is over. */
  #waits: AbortController | undefined
  /** Codex's second attempt, until it is used. */
  #retry: (() => Promise<boolean>) | undefined

  constructor(
    private readonly gateway: Gateway,
    private readonly upstream: Upstream,
    private readonly record: CallRecord,
    private readonly caller: Caller,
  ) {
    this.#reading = this.#newReading()
  }

  /** Throws a `Rejection` before the caller has heard anything, or not at all. */
  begin(prompt: Prompt): void {
    const { upstream, gateway } = this
    const { id, model } = this.record
    const wantsFacts = upstream.maxTokens === undefined && PROTOCOLS[upstream.protocol].preflight?.needed(prompt)
    const facts = wantsFacts ? gateway.preflight.cached(upstream, model) : {}
    const body = buildBody(prompt, facts ?? {})
    const subscription = gateway.subscription(upstream)
    this.caller.start({ type: 'start', id, upstream: upstream.name, protocol: upstream.protocol, model })
    const fail = (error: unknown): void => this.#reading.fail(error)
    try {
      if (subscription) this.#sendOnSubscription(subscription, body).catch(fail)
      else if (facts) this.#send(body, credentialsFor(upstream))
      else this.#sendAfterPreflight(prompt).catch(fail)
    } catch (error) {
      fail(error)
    }
  }

  pause(): void {
    // The tail holds no content, and its clock is running.
    if (!this.#over && !this.#reading.inTail) this.#exchange?.pause()
  }

  resume(): void {
    this.#exchange?.resume()
  }

  interrupt(): void {
    this.#exchange?.abort()
    this.end({ how: 'shutdown' })
  }

  /** The caller is gone, with or without its verdict. */
  leave(): void {
    if (!this.#over) {
      this.#close()
      this.#exchange?.abort()
      this.#tape?.end(CALLER_LEFT)
      this.gateway.telemetry.cancelled(this.record, this.#reading.outline(null))
    }
    this.gateway.forget(this)
  }

  async #sendAfterPreflight(prompt: Prompt): Promise<void> {
    // A failed look-up may echo the key as well.
    this.#reading.secrets = credentialsFor(this.upstream).secrets
    const facts = await this.gateway.preflight.lookUp(this.upstream, prompt.model, this.#signal())
    if (!this.#over) this.#send(buildBody(prompt, facts), credentialsFor(this.upstream))
  }

  async #sendOnSubscription(subscription: CodexAuth, body: Buffer): Promise<void> {
    await subscription.takePlace(this.#signal())
    const first = await subscription.credentials()
    this.#retry = async () => {
      const second = await subscription.credentials()
      if (second.headers.authorization === first.headers.authorization) return false
      this.#send(body, second)
      return true
    }
    this.#send(body, first)
  }

  #send(body: Buffer, { headers, secrets }: Credentials): void {
    if (this.#over) return
    const { gateway, upstream } = this
    headers['content-type'] = 'application/json'
    headers.accept = EVENT_STREAM
    const outgoing = { endpoint: PROTOCOLS[upstream.protocol].path(this.record.model), headers, body }
    this.#reading.secrets = secrets
    this.#tape = gateway.recorder?.record(this.record, upstream, outgoing, secrets, gateway.settings.limits)
    this.#exchange = new Exchange(gateway.lines, upstream, this)
    this.#exchange.send(outgoing)
  }

  sent(): void {
    this.#reading.sent = true
    this.#tape?.sent()
  }

  head(status: number, headers: Headers): void {
    if (status !== 401) this.#retry = undefined
    this.#tape?.head(status, headers)
    if (this.#reading.head(status, headers)) this.caller.answered()
  }

  data(chunk: Buffer): void {
    this.#tape?.data(chunk)
    this.#reading.push(chunk)
    if (!this.#reading.inTail || this.#tailTimer) return
    this.#tailTimer = setTimeout(() => this.end({ how: 'enough' }), TAIL_MS)
    this.resume()
  }

  end(ending: Ending): void {
    this.#tape?.end(ending)
    this.#reading.end(ending)
  }

  fail(fault: Fault): void {
    this.#tape?.fail(fault)
    this.#reading.fail(fault)
  }

  delta(delta: Delta): void {
    this.record.firstDeltaAt ??= performance.now()
    this.caller.delta(delta)
  }

  lateContent(): void {
    this.gateway.telemetry.lateContent(this.record)
  }

  verdict(verdict: Verdict, fault: Fault | null): void {
    if (this.#over) return
    if (fault) this.#exchange?.abort()
    else this.#exchange?.drain()
    this.#tape?.end({ how: 'enough' })
    const retry = this.#retry
    this.#retry = undefined
    if (retry && fault?.facts.status === 401) {
      this.#reading = this.#newReading()
      this.#reading.sent = true
      retry().then(
        (again) => again || this.#conclude(verdict, fault),
        (error) => this.#reading.fail(error),
      )
    } else {
      this.#conclude(verdict, fault)
    }
  }

  #conclude(verdict: Verdict, fault: Fault | null): void {
    if (this.#over) return
    this.#close()
    const { caller, gateway, record } = this
    try {
      caller.verdict(verdict)
    } catch (error) {
      // Escapes can swell an answer past the longest string. The caller still gets a verdict.
      const cause =
        error instanceof RangeError ? new Fault('limit', 'The answer is too large to write.') : asFault(error)
      const outline = this.#reading.outline(cause)
      caller.verdict(outline)
      gateway.telemetry.concluded(record, outline, cause)
      return
    }
    gateway.telemetry.concluded(record, verdict, fault)
  }

  #close(): void {
    this.#over = true
    clearTimeout(this.#tailTimer)
    this.#waits?.abort()
  }

  #signal(): AbortSignal {
    this.#waits ??= new AbortController()
    return this.#waits.signal
  }

  #newReading(): ResponseReader {
    const { limits } = this.gateway.settings
    return new ResponseReader({ id: this.record.id, target: this.upstream, limits, now: Date.now }, this)
  }
}
