import { shownUrl } from '../../config/base-url.js'
import type { Place } from '../../config/semaphore.js'
import type { JudgedFrame } from '../../providers/core/decoding/decoding.js'
import { asFault, type Fault } from '../../providers/core/fault.js'
import type { Ending } from '../../providers/core/findings.js'
import { ENOUGH } from '../../providers/core/findings.js'
import type { Headers } from '../../providers/core/headers.js'
import type { Delta, Verdict } from '../../providers/core/schema/events.js'
import type { Part } from '../../providers/core/schema/messages.js'
import { endpointFor } from '../../providers/platforms.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import { type ResponseListener, ResponseReader } from '../../providers/response-reader.js'
import type { ExchangeCapture } from '../observe/capture/exchange-capture.js'
import type {
  AttemptListener,
  AttemptOptions,
  AttemptOutcome,
  AttemptRequest,
  AttemptResources,
  Renewed,
} from './attempt-types.js'
import { authorize, type Credentials } from './auth/credentials.js'
import { startConnectTimer } from './transport/connect-timer.js'
import { Exchange, type ExchangeListener, type Outgoing } from './transport/exchange.js'

/** How long usage may take after a finish, and how long a provisional finish waits to be contradicted. */
const WAIT_MS = 5000

/** One request to one upstream: it waits for a place and for credentials, and joins an exchange to a reader. */
export class Attempt implements ExchangeListener, ResponseListener {
  /** On the clock of `performance.now()`. */
  lastByteAt = performance.now()
  #reader: ResponseReader | undefined
  #reading: Pick<AttemptRequest, 'outputLimit' | 'passedThrough'> = { outputLimit: undefined, passedThrough: false }
  #credentials: Credentials | undefined
  #exchange: Exchange | undefined
  #capture: ExchangeCapture | undefined
  #place: Place | undefined
  #isSecondTry = false
  /** Exists only if the attempt has had to wait before sending. It is aborted at the verdict. */
  #preparing: AbortController | undefined
  /** For connecting, and later for the reader's waits. */
  #timer: NodeJS.Timeout | undefined
  /** Set from the verdict until the listener has heard it. */
  #outcome: AttemptOutcome | undefined

  constructor(
    private readonly client: AttemptResources,
    private readonly options: AttemptOptions,
    private readonly listener: AttemptListener,
  ) {}

  /** A part of any kind has arrived. */
  get hasParts(): boolean {
    return this.#reader?.hasParts ?? false
  }

  /** How the attempt stands, without its content. */
  outline(): Verdict {
    return (this.#reader ?? this.#createReader()).outline()
  }

  /** Never throws. */
  send(request: AttemptRequest, renewed?: Renewed): void {
    if (this.#reader?.isOver) return
    this.#reading = { outputLimit: request.outputLimit, passedThrough: request.passedThrough }
    this.#reader = this.#createReader()
    const { places, credentials: source } = this.client
    this.#place = renewed?.place ?? places?.enter()
    this.#isSecondTry = renewed !== undefined
    if (renewed) renewed.place = undefined
    const { ready } = source
    try {
      if (ready && !ready.sign && !places) this.#dispatch(this.#authorize(request, ready))
      else this.#prepare(request).catch((error) => this.fail(error))
    } catch (error) {
      this.fail(error)
    }
  }

  /** Ends the attempt as `failed`, before or after `send`. */
  fail(error: unknown): void {
    const fault = asFault(error)
    this.#ensureCapture()?.fail(fault)
    this.#ensureReader().fail(fault)
  }

  /** Ends the attempt in any phase. The listener has heard `ended` before this returns. */
  stop(ending: Ending): void {
    // After the verdict, the exchange is only being drained so that its connection can be reused.
    if (!this.#reader?.isOver) this.#exchange?.abort()
    this.end(ending)
    this.#report()
  }

  pause(): void {
    // Don't pause while the reader waits: the timer would run out with the bytes unread.
    if (!this.#reader?.isOver && !this.#reader?.isWaiting) this.#exchange?.pause()
  }

  resume(): void {
    this.#exchange?.resume()
  }

  sent(): void {
    this.#clearTimer()
    this.#ensureReader().sent = true
    this.#capture?.sent()
  }

  head(status: number, headers: Headers): void {
    const reader = this.#ensureReader()
    this.lastByteAt = performance.now()
    if (status >= 400 && this.#credentials) this.client.credentials.answered?.(this.#credentials, status)
    this.#capture?.head(status, headers)
    const isStream = reader.head(status, headers)
    if (!reader.isOver) this.listener.head(status, headers, isStream)
    this.#followWait(reader)
  }

  data(chunk: Buffer): void {
    const reader = this.#ensureReader()
    this.lastByteAt = performance.now()
    this.#capture?.data(chunk)
    reader.push(chunk)
    this.#followWait(reader)
  }

  end(ending: Ending): void {
    this.#ensureCapture()?.end(ending)
    this.#ensureReader().end(ending)
  }

  delta(delta: Delta): void {
    this.listener.delta(delta)
  }

  partEnd(index: number, part: Part): void {
    this.listener.partEnd(index, part)
  }

  judged(frame: JudgedFrame): void {
    this.listener.judged(frame)
  }

  lateContent(): void {
    this.listener.lateContent()
  }

  verdict(verdict: Verdict, fault: Fault | null): void {
    this.#clearTimer()
    this.#preparing?.abort()
    if (fault) this.#exchange?.abort()
    else this.#exchange?.drain()
    // The captured bytes alone would not reproduce a spent memory budget, or a bug.
    if (fault?.reason === 'limit' || fault?.reason === 'internal') this.#capture?.fail(fault)
    else this.#capture?.end(ENOUGH)
    this.#outcome = { verdict, fault, upstreamError: this.#reader?.errorBody() }
    if (this.#place && !this.#isSecondTry && fault?.facts.status === 401) void this.#reportAfterRereadingLogin()
    else this.#report()
  }

  async #prepare(request: AttemptRequest): Promise<void> {
    this.#preparing = new AbortController()
    const { signal } = this.#preparing
    await this.#place?.admitted
    signal.throwIfAborted()
    const credentials = await this.client.credentials.get(signal, this.options.credentialsMs)
    const outgoing = this.#authorize(request, credentials)
    Object.assign(outgoing.headers, await credentials.sign?.(outgoing))
    if (!signal.aborted) this.#dispatch(outgoing)
  }

  #authorize({ body, headers }: AttemptRequest, credentials: Credentials): Outgoing {
    const { upstream } = this.client
    this.#credentials = credentials
    this.#ensureReader().secrets = credentials.secrets
    const accept = PROTOCOLS[upstream.protocol].framing.contentType
    const endpoint = endpointFor(upstream, this.options.model)
    return authorize(upstream, credentials, { endpoint, headers: { ...headers, accept }, body })
  }

  #dispatch(outgoing: Outgoing): void {
    const { connectMs } = this.options
    this.#ensureCapture(outgoing)
    if (connectMs !== undefined) {
      const isSent = (): boolean => this.#ensureReader().sent
      this.#timer = startConnectTimer(connectMs, isSent, (fault) => this.fail(fault))
    }
    this.#exchange = new Exchange(this.client.pool, this)
    this.#exchange.send(outgoing)
  }

  /** Keeps a timer running for as long as the reader waits. */
  #followWait(reader: ResponseReader): void {
    if (!reader.isWaiting) this.#clearTimer()
    else if (!this.#timer) {
      const timer = setTimeout(() => {
        this.#exchange?.afterArrivedBytes(() => this.#timer === timer && this.end(ENOUGH))
      }, WAIT_MS)
      this.#timer = timer
      this.resume()
    }
  }

  #clearTimer(): void {
    if (this.#timer) clearTimeout(this.#timer)
    this.#timer = undefined
  }

  /** A login that has become unusable counts as changed, so that the second attempt says what is wrong with it. */
  async #reportAfterRereadingLogin(): Promise<void> {
    const login = await this.client.credentials.get(new AbortController().signal).catch(() => undefined)
    this.#report(login?.headers.authorization !== this.#credentials?.headers.authorization)
  }

  #report(isRenewed = false): void {
    const outcome = this.#outcome
    if (!outcome) return
    this.#outcome = undefined
    const held: Renewed = { place: this.#place }
    try {
      this.listener.ended(isRenewed ? { ...outcome, renewed: held } : outcome)
    } finally {
      held.place?.leave()
      held.place = undefined
    }
  }

  #ensureReader(): ResponseReader {
    this.#reader ??= this.#createReader()
    return this.#reader
  }

  #createReader(): ResponseReader {
    const { id, model, failovers, limits, memory } = this.options
    const { outputLimit, passedThrough: keepsBytes } = this.#reading
    const target = this.client.upstream
    return new ResponseReader(
      { id, target, model, failovers, limits, memory, outputLimit, keepsBytes, now: Date.now },
      this,
    )
  }

  /** An attempt that ends before it has a request is captured too. */
  #ensureCapture(outgoing?: Outgoing): ExchangeCapture | undefined {
    const { id, model, failovers, limits, capture } = this.options
    const { upstream } = this.client
    this.#capture ??= capture?.record({
      id,
      target: upstream,
      model,
      failovers,
      limits,
      outputLimit: this.#reading.outputLimit,
      url: shownUrl(outgoing?.url ?? upstream.url, outgoing?.endpoint),
      headers: outgoing?.headers ?? {},
      configuredHeaders: Object.keys(upstream.headers),
      body: outgoing?.body,
      secrets: this.#credentials?.secrets ?? [],
    })
    return this.#capture
  }
}
