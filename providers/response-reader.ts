import { BrokenFrame, type Frame, type FrameParser, FrameTooLarge } from '../sse/framing.js'
import { AnswerBuilder, type AnswerListener, LateContent } from './core/decoding/answer-builder.js'
import type { Decoder, Decoding, JudgedFrame } from './core/decoding/decoding.js'
import { bareErrorIn, ErrorBody, mediaType, type UpstreamError } from './core/decoding/error-body.js'
import { ProviderError } from './core/decoding/errors.js'
import { FrameDecoder } from './core/decoding/frame-decoder.js'
import { StreamFacts } from './core/decoding/stream-facts.js'
import { asFault, Fault, violation } from './core/fault.js'
import type { Ending, Findings } from './core/findings.js'
import { CALLER_LEFT, ENOUGH } from './core/findings.js'
import { type Headers, header } from './core/headers.js'
import { isObject } from './core/json.js'
import type { MemoryAccount } from './core/memory.js'
import { redact } from './core/redact.js'
import type { Failover, Verdict } from './core/schema/events.js'
import type { Target } from './core/target.js'
import { decide, shortReason, terminalStop } from './core/verdict.js'
import { PROTOCOLS } from './protocols.js'

const REQUEST_ID_HEADERS = ['x-request-id', 'request-id', 'openai-request-id', 'x-oai-request-id', 'x-amzn-requestid']
/** After the verdict nothing is counted against the memory budget, so only small frames are still looked at. */
const MAX_LATE_FRAME_BYTES = 65_536

export interface ReaderOptions {
  id: string
  target: Target
  model: string
  failovers: readonly Failover[]
  limits: { frameBytes: number; answerBytes: number }
  memory: MemoryAccount
  /** The output limit in the body that was sent. */
  outputLimit: number | undefined
  /** The listener wants the upstream's own bytes, through `judged`. */
  keepsBytes: boolean
  /** Epoch milliseconds, for retry delays that are given as a date. */
  now(): number
}

export interface ResponseListener extends AnswerListener {
  /** Called exactly once. */
  verdict(verdict: Verdict, fault: Fault | null): void
  /** Hears each block of bytes that has passed, before the verdict that it may cause. */
  judged?(frame: JudgedFrame): void
  /** Hears each frame before it is judged, also after the verdict. */
  frame?(frame: Frame, name: string): void
  /** Content came after the terminal. */
  lateContent?(): void
}

/** One upstream reply, from its bytes to its verdict. It does no I/O, so the daemon and `inspect` both use it. */
export class ResponseReader {
  /** Whether the provider may have seen the request. */
  sent = false
  secrets: readonly string[] = []
  readonly #decoding: Decoding
  readonly #facts: StreamFacts
  readonly #answer: AnswerBuilder
  readonly #decoder: Decoder
  readonly #frames: FrameDecoder
  readonly #parser: FrameParser
  #status: number | null = null
  #headers: Headers = {}
  #errorBody: ErrorBody | undefined
  #bareError: ProviderError | undefined
  /** The bytes of half a frame or an error body that are counted against the memory budget. */
  #heldBytes = 0
  #isOver = false
  #isReading = true

  constructor(
    private readonly options: ReaderOptions,
    private readonly listener: ResponseListener,
  ) {
    const { target, limits, memory, keepsBytes } = options
    const protocol = PROTOCOLS[target.protocol]
    const origin = protocol.replayOrigin?.(target.origin, options.model) ?? target.origin
    this.#decoding = protocol
    this.#facts = new StreamFacts(target.quirks)
    this.#answer = new AnswerBuilder({ origin, maxBytes: limits.answerBytes, memory }, this.#facts, listener)
    this.#decoder = this.#decoding.decoder(this.#answer, this.#facts, target.quirks)
    this.#frames = new FrameDecoder(this.#decoder, this.#facts, this.#decoding.typedEvents)
    this.#parser = this.#decoding.framing.parser((frame) => this.#take(frame), {
      maxFrameBytes: limits.frameBytes,
      keepsBytes,
      onSkipped: (bytes) => this.#skip(bytes),
    })
  }

  /** The verdict has been given. */
  get isOver(): boolean {
    return this.#isOver
  }

  get hasParts(): boolean {
    return this.#answer.lastPart !== undefined || this.#answer.hasCall
  }

  /**
   * A verdict is ready, and only waits a short while: for usage, for content that would unmask a provisional finish,
   * or for the body of a reply of the wrong type. The caller runs the timer, and then ends with `enough`.
   */
  get isWaiting(): boolean {
    if (this.#isOver) return false
    const { finality, hasContent } = this.#facts
    if (finality === 'provisional') return hasContent && this.#parser.pendingBytes === 0
    return finality === 'awaiting-usage' || this.#errorBody?.isHttpError === false
  }

  /** Takes the response head, and tells whether a stream follows. The body is pushed either way. */
  head(status: number, headers: Headers): boolean {
    const { framing, mayOmitContentType } = this.#decoding
    this.#status = status
    this.#headers = headers
    const type = mediaType(headers)
    if (status < 300 && (type === framing.contentType || (!type && mayOmitContentType))) return true
    this.#errorBody = new ErrorBody(status, headers, framing.contentType)
    return false
  }

  push(chunk: Buffer): void {
    if (!this.#isReading) return
    try {
      if (!this.#errorBody) this.#parser.push(chunk)
      else if (!this.#errorBody.push(chunk)) this.end(ENOUGH)
      if (!this.#isOver) this.#hold(this.#errorBody?.bytes ?? this.#parser.pendingBytes)
      else if (this.#parser.pendingBytes > MAX_LATE_FRAME_BYTES) this.#isReading = false
    } catch (error) {
      if (error instanceof LateContent && this.#isReading) this.listener.lateContent?.()
      this.fail(error)
    }
  }

  fail(error: unknown): void {
    this.#isReading = false
    this.#conclude(ENOUGH, faultFrom(error))
  }

  end(ending: Ending): void {
    this.#isReading = false
    this.#conclude(ending, null)
  }

  /** How the call stands, without its content: for a caller that has left, or that could not be given the content. */
  outline(fault: Fault | null = null, ending = CALLER_LEFT): Verdict {
    return decide(this.#findings(ending, fault), { role: 'assistant', content: [] })
  }

  /** The body of an HTTP error, with keys redacted. */
  errorBody(): UpstreamError | undefined {
    return this.#errorBody?.isHttpError ? this.#errorBody.redacted(this.secrets) : undefined
  }

  /** Frames after the verdict still reach the decoder, but only so that late content is noticed. */
  #take(frame: Frame): void {
    const json = this.#frames.parse(frame)
    this.listener.frame?.(frame, this.#frames.lastEvent ?? '')
    this.#frames.decode(frame, json)
    const isFinal = this.#facts.finality === 'final'
    if (isFinal && this.#bareError) throw this.#bareError
    if (frame.bytes) this.#pass(frame.bytes, frame.data, json)
    if (isFinal) this.#conclude(ENOUGH, null)
  }

  #skip(bytes: Buffer): void {
    const error = bareErrorIn(bytes)
    if (error) this.#bareError ??= error
    else if (this.options.keepsBytes) this.#pass(bytes, '', undefined)
  }

  #pass(bytes: Buffer, data: string, json: unknown): void {
    if (this.#isOver) return
    const { hasCall } = this.#answer
    const items = this.#decoder.itemsOfFrame?.()
    this.listener.judged?.({ bytes, data, json: isObject(json) ? json : undefined, hasCall, items })
  }

  #hold(bytes: number): void {
    const more = bytes - this.#heldBytes
    if (more > 0) this.options.memory.charge(more)
    else if (more < 0) this.options.memory.refund(-more)
    this.#heldBytes = bytes
  }

  #conclude(ending: Ending, thrown: Fault | null): void {
    if (this.#isOver) return
    this.#isOver = true
    this.#hold(0)
    const findings = this.#findings(ending, this.#findFault(thrown))
    const stop = findings.fault ? null : terminalStop(findings)
    try {
      if (stop) this.#decoder.finish?.()
      if (stop) this.#answer.endParts(!shortReason(stop, findings))
    } catch (error) {
      findings.fault = faultFrom(error)
    }
    this.#answer.freeze()
    this.#facts.usage.freeze()
    // Details may hold content, so an outline has none.
    if (this.#facts.details) findings.provider.details = this.#facts.details
    this.listener.verdict(decide(findings, { role: 'assistant', content: this.#answer.content() }), findings.fault)
  }

  #findFault(thrown: Fault | null): Fault | null {
    if (this.#errorBody) return this.#errorBody.fault(this.options.now())
    const pending = this.#parser.pendingBytes > 0 ? this.#parser.pending?.() : undefined
    if (pending) this.#bareError ??= bareErrorIn(pending)
    this.#bareError?.addRetryAfter(this.#headers, this.options.now())
    if (thrown instanceof ProviderError) thrown.addRetryAfter(this.#headers, this.options.now())
    // An error after the finish wins, even if it is no frame.
    return thrown ?? ((this.#facts.finality === 'awaiting-usage' && this.#bareError) || null)
  }

  /** The id is logged, and a server that refuses a key may echo it anywhere. */
  #requestId(): string | undefined {
    const id = REQUEST_ID_HEADERS.map((name) => header(this.#headers, name)).find(Boolean) ?? this.#errorBody?.requestId
    return id && this.#errorBody ? redact(id, this.secrets) : id
  }

  #findings(ending: Ending, fault: Fault | null): Findings {
    const { id, target, model, failovers, outputLimit } = this.options
    const facts = this.#facts
    const reported = facts.usage.merged
    const usage = this.#decoding.usage(reported ?? {})
    const limited = this.#decoding.limitedTokens?.(reported ?? {}) ?? usage.output_tokens
    return {
      call: { id, upstream: target.name, model, failovers: [...failovers] },
      facts,
      fault,
      bareError: this.#bareError,
      ending,
      sent: this.sent,
      status: this.#status,
      hasCall: this.#answer.hasCall,
      usage,
      isAtLimit: limited !== null && limited === outputLimit,
      provider: {
        id: facts.id,
        model: facts.model,
        request_id: this.#requestId() ?? null,
        usage: reported,
      },
      position: {
        bytes: this.#errorBody?.bytes ?? this.#parser.bytes,
        frames: this.#frames.frames,
        pending_bytes: this.#parser.pendingBytes,
        last_event: this.#frames.lastEvent?.slice(0, 128) ?? null,
      },
      secrets: this.secrets,
    }
  }
}

function faultFrom(error: unknown): Fault {
  if (error instanceof FrameTooLarge) return new Fault('limit', 'A frame is larger than limits.frame_mib.')
  return error instanceof BrokenFrame ? violation(error.message, 'sse') : asFault(error)
}
