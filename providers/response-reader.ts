import { type Frame, FrameTooLarge, SseParser } from '../sse/parser.js'
import { EVENT_STREAM } from '../sse/writer.js'
import { AnswerBuilder, LateContent } from './core/decoding/answer-builder.js'
import type { Decoder } from './core/decoding/decoding.js'
import { ErrorBody } from './core/decoding/error-body.js'
import { type Headers, header, providerFault } from './core/decoding/errors.js'
import { type Stencils, stencilsFor } from './core/decoding/stencils.js'
import { StreamFacts } from './core/decoding/stream-facts.js'
import { asFault, Fault, violation } from './core/fault.js'
import { dig, flawOf, isObject, type JsonObject } from './core/json.js'
import type { Protocol, Target } from './core/protocol.js'
import type { Delta, Verdict } from './core/schema/events.js'
import type { Part } from './core/schema/messages.js'
import { CALLER_LEFT, decide, type Ending, standingStop } from './core/verdict.js'
import { PROTOCOLS } from './protocols.js'

const DONE = '[DONE]'
const ENOUGH: Ending = { how: 'enough' }

export interface ReaderOptions {
  id: string
  target: Target
  limits: { frameBytes: number; answerBytes: number }
  /** Epoch milliseconds, for retry delays that are given as a date. */
  now(): number
}

export interface ResponseListener {
  delta(delta: Delta): void
  /** Called exactly once. */
  verdict(verdict: Verdict, fault: Fault | null): void
  frame?(frame: Frame, name: string): void
  /** Content came after the terminal. */
  lateContent?(): void
}

/** One upstream reply, from its bytes to its verdict. It does no I/O, so the daemon and `inspect` both use it. */
export class ResponseReader {
  /** Whether the provider may have seen the request. */
  sent = false
  secrets: readonly string[] = []
  /** The verdict has been given. */
  over = false
  readonly #protocol: Protocol
  readonly #report: StreamFacts
  readonly #draft: AnswerBuilder
  readonly #decoder: Decoder
  readonly #parser: SseParser
  readonly #stencils: Stencils
  #status: number | null = null
  #requestId: string | null = null
  #errorBody: ErrorBody | undefined
  #frames = 0
  #lastEvent: string | null = null
  #gaveUp = false

  constructor(
    private readonly options: ReaderOptions,
    private readonly listener: ResponseListener,
  ) {
    const { target, limits } = options
    this.#protocol = PROTOCOLS[target.protocol]
    this.#report = new StreamFacts(target.quirks.finish_synonyms)
    this.#draft = new AnswerBuilder(target.origin, this.#report, limits.answerBytes, (delta) => listener.delta(delta))
    this.#decoder = this.#protocol.decoder(this.#draft, this.#report, target.quirks)
    this.#parser = new SseParser((frame) => this.#take(frame), limits.frameBytes)
    this.#stencils = stencilsFor(target.origin)
  }

  /** The terminal has arrived, and only accounting is outstanding. */
  get inTail(): boolean {
    return !this.over && this.#report.stop?.standing === 'tail'
  }

  /** Takes the response head, and tells whether a stream follows. */
  head(status: number, headers: Headers): boolean {
    this.#status = status
    this.#requestId =
      header(headers, 'x-request-id') ?? header(headers, 'request-id') ?? header(headers, 'openai-request-id') ?? null
    if (status >= 300) {
      this.#errorBody = new ErrorBody(status, headers)
      return false
    }
    const type = header(headers, 'content-type')?.split(';', 1)[0]?.trim().toLowerCase()
    if (type === EVENT_STREAM || (!type && this.#protocol.mayOmitContentType)) return true
    this.fail(violation(`The reply is ${type || 'without a content type'}, not ${EVENT_STREAM}.`, 'sse'))
    return false
  }

  push(chunk: Buffer): void {
    if (this.#gaveUp) return
    try {
      if (!this.#errorBody) this.#parser.push(chunk)
      else if (!this.#errorBody.push(chunk)) this.end(ENOUGH)
    } catch (error) {
      if (error instanceof LateContent) this.listener.lateContent?.()
      this.fail(error instanceof FrameTooLarge ? new Fault('limit', 'A frame is larger than limits.frame_mib.') : error)
    }
  }

  fail(error: unknown): void {
    this.#gaveUp = true
    this.#conclude(ENOUGH, asFault(error))
  }

  end(ending: Ending): void {
    this.#gaveUp = true
    this.#conclude(ending, null)
  }

  /** How the call stands, without its content: for a caller that has left, or that could not be given the content. */
  outline(fault: Fault | null): Verdict {
    return this.#decide([], CALLER_LEFT, fault)
  }

  /** Frames after the verdict still reach the decoder, but only so that late content is noticed. */
  #take(frame: Frame): void {
    const { data } = frame
    const { typedEvents } = this.#protocol
    const json = data === DONE ? undefined : this.#stencils.parse(data)
    const event = frame.event === 'message' ? '' : frame.event
    const type = isObject(json) && typeof json.type === 'string' ? json.type : undefined
    this.#frames++
    this.#lastEvent = frame.event || type || (data === DONE ? DONE : 'message')
    this.listener.frame?.(frame, this.#lastEvent)

    if (type && event && event !== type && typedEvents) {
      throw violation("A frame's event name contradicts its JSON type.")
    }
    if (event === 'error' || isError(json)) {
      if (!this.over) this.#report.count(isObject(json) && isObject(json.usage) ? json.usage : null, true)
      throw providerFault(json ?? data, this.options.now())
    }
    if (isObject(json)) this.#decode(json, data, event)
    else if (data.trim() === DONE) this.#decoder.done?.()
    else if (data.trim() !== '' || typedEvents?.test(event)) throw violation(`A frame ${flawOf(data)}.`)
    this.#report.weigh(data.length)
    if (this.#report.stop?.standing === 'final') this.#conclude(ENOUGH, null)
  }

  #decode(json: JsonObject, text: string, event: string): void {
    const { typedEvents } = this.#protocol
    if (!typedEvents || typeof json.type === 'string') this.#decoder.decode(json, text)
    else if (event === '' || typedEvents.test(event)) throw violation('A frame has no type.')
  }

  #conclude(ending: Ending, thrown: Fault | null): void {
    if (this.over) return
    this.over = true
    const report = this.#report
    let fault = this.#errorBody?.fault(this.options.now()) ?? thrown
    const stop = standingStop(report.stop, ending, this.#parser.pendingBytes)
    try {
      if (!fault && stop?.meaning === 'finished' && !report.cutCall) this.#draft.finishCalls()
    } catch (error) {
      fault = asFault(error)
    }
    this.#draft.sealed = true
    // A relay that stamps every frame as the last one has not shown which usage is final.
    if (!stop && this.options.target.quirks.repeats_finish) report.accounting = false
    this.listener.verdict(this.#decide(this.#draft.content(), ending, fault), fault)
  }

  #decide(content: Part[], ending: Ending, fault: Fault | null): Verdict {
    const report = this.#report
    return decide({
      id: this.options.id,
      answer: { role: 'assistant', content },
      report,
      fault,
      ending,
      sent: this.sent,
      status: this.#status,
      usage: this.#protocol.usage(report.usage ?? {}),
      provider: {
        id: report.id,
        model: report.model,
        request_id: this.#requestId ?? this.#errorBody?.requestId ?? null,
        usage: report.usage,
      },
      position: {
        bytes: this.#errorBody?.bytes ?? this.#parser.bytes,
        frames: this.#frames,
        pending_bytes: this.#parser.pendingBytes,
        last_event: this.#lastEvent?.slice(0, 128) ?? null,
      },
      secrets: this.secrets,
    })
  }
}

/** Gemini may wrap its error in a list, and vLLM and Mistral mark theirs with `object`. */
function isError(json: unknown): boolean {
  if (Array.isArray(json)) return Boolean(dig(json[0], 'error'))
  return isObject(json) && (Boolean(json.error) || json.type === 'error' || json.object === 'error')
}
