import type { JudgedFrame } from '../decoding/decoding.js'
import type { UpstreamError } from '../decoding/error-body.js'
import type { Delta, Verdict } from '../schema/events.js'
import type { Part } from '../schema/messages.js'
import { AnswerWriter, answerBody } from './answer-writer.js'
import type { BodyAssembler, Encoder, StopReason, WireFormat } from './encoder.js'
import { errorFor, jsonEnd, keepsStatus, passedErrorEnd, retryHeaders, shortStop, stopFor } from './endings.js'
import { PassedStream } from './passed-stream.js'
import type { Piece, Reply, ReplyContext, ReplyEnd, ReplyTarget } from './reply.js'

/** What a reply keeps for one target. A stream has `writer` or `passed`, and a body that is passed through `assembler`. */
interface TargetState {
  target: ReplyTarget
  encoder: Encoder
  writer?: AnswerWriter
  passed?: PassedStream
  assembler?: BodyAssembler
}

/** The reply on a provider's route: when its head leaves, its one opening, its heartbeats and its ending. */
export class RouteReply implements Reply {
  #state!: TargetState
  #sentHead = false
  #sentOpening = false

  constructor(
    private readonly format: WireFormat,
    private readonly context: ReplyContext,
  ) {}

  target(target: ReplyTarget): void {
    const { format, context } = this
    const { id, createdAt, memory, keepItem, sink, holdsCalls } = context
    const model = `${target.upstream}/${target.model}`
    const encoder = format.encoder({ ...target.options, id, model, createdAt, keepItem, marksItemIds: true })
    const passing = target.passedThrough ? format.passing : undefined
    this.#sentOpening ||= this.#state?.passed?.sentOpening === true
    this.#state?.passed?.discard()
    const state: TargetState = { target, encoder }
    if (!context.stream) state.assembler = passing?.assembler(memory)
    else if (passing) state.passed = new PassedStream(passing.editor(), context, this.#sentOpening)
    else state.writer = new AnswerWriter(format, encoder, sink, holdsCalls)
    this.#state = state
  }

  answered(): void {
    if (this.#state.target.isLast) this.#commit()
  }

  delta(delta: Delta): void {
    this.#commit()
    const { writer } = this.#state
    if (writer && this.format.repeatsText && delta.type !== 'tool_call') this.context.memory.charge(delta.text.length)
    writer?.delta(delta)
  }

  partEnd(index: number, part: Part): void {
    this.#commit()
    this.#state.writer?.partEnd(index, part)
  }

  judged(frame: JudgedFrame): void {
    const { passed, assembler } = this.#state
    if (passed) passed.take(frame)
    else if (frame.json) assembler?.take(frame.json, frame)
  }

  heartbeat(): string {
    if (!this.context.stream) return ''
    this.#open()
    return this.#state.encoder.heartbeat()
  }

  end(verdict: Verdict, upstreamError: UpstreamError | undefined): ReplyEnd {
    const { format, context } = this
    const { target, encoder, assembler } = this.#state
    const stop = stopFor(verdict, format.raisesOnDroppedCall && (context.holdsCalls || !context.stream))
    if (context.stream && (stop || this.#sentHead || !keepsStatus(verdict))) {
      this.#commit()
      return { pieces: this.#lastFrames(verdict, stop) }
    }
    if (stop) return jsonEnd(200, assembler?.body(shortStop(stop)) ?? answerBody(format, encoder, verdict, stop))
    const error = errorFor(verdict, target.upstream)
    const passedEnd = target.passedThrough ? passedErrorEnd(verdict, upstreamError) : undefined
    return passedEnd ?? jsonEnd(error.status, format.errorBody(error), retryHeaders(verdict))
  }

  *#lastFrames(verdict: Verdict, stop: StopReason | undefined): Generator<Piece> {
    const { target, encoder, writer, passed } = this.#state
    const pieces = (writer ?? passed)?.end(verdict, stop) ?? []
    for (const piece of pieces) if (piece.length > 0) yield piece
    if (stop) return
    if (passed && !passed.sentOpening) yield encoder.opening()
    yield encoder.error(errorFor(verdict, target.upstream))
  }

  /** No other target will be tried, so the stream need not wait any longer. */
  #commit(): void {
    const { writer, passed } = this.#state
    if (writer) {
      this.#open()
    } else if (passed) {
      this.#sendHead()
      passed.commit()
    }
  }

  /** Sends the head and an opening: the upstream's own if it has come and is passed through, or else one of ours. */
  #open(): void {
    if (this.#sentOpening) return
    const { passed, encoder } = this.#state
    this.#sendHead()
    this.#sentOpening = true
    const opening = passed?.open() ? '' : encoder.opening()
    if (opening) this.context.sink.write(opening)
  }

  #sendHead(): void {
    if (!this.#sentHead) this.context.sink.open()
    this.#sentHead = true
  }
}
