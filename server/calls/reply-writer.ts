import type { JudgedFrame } from '../../providers/core/decoding/decoding.js'
import type { Reply } from '../../providers/core/encoding/reply.js'
import type { Headers } from '../../providers/core/headers.js'
import type { Delta } from '../../providers/core/schema/events.js'
import type { Part } from '../../providers/core/schema/messages.js'
import type { AttemptOutcome } from '../upstream/attempt-types.js'
import type { CallOutput, OutputSource } from './call-output.js'
import type { ReplyHead } from './subscriber.js'
import type { NextTarget } from './target-queue.js'

interface Pausable {
  pause(): void
  resume(): void
}

/** Writes what a call's attempts bring into its output, in the caller's format and with heartbeats between. */
export class ReplyWriter implements OutputSource {
  /** The attempt to pause while the caller lags. */
  upstream: Pausable | undefined
  readonly #startedAt = performance.now()
  readonly #heartbeat: NodeJS.Timeout | undefined
  #head!: ReplyHead
  #hadDelta = false

  /** Without `heartbeatMs` the caller wants no stream. */
  constructor(
    private readonly id: string,
    private readonly reply: Reply,
    private readonly output: CallOutput,
    heartbeatMs: number | undefined,
  ) {
    output.source = this
    if (heartbeatMs !== undefined) this.#heartbeat = setTimeout(() => this.#beat(), heartbeatMs)
  }

  target({ target, compiled }: NextTarget, isLast: boolean): void {
    const { name: upstream, protocol } = target.client.upstream
    const { passedThrough, reply: options, leftOut } = compiled
    this.#head = { id: this.id, target: target.name, leftOut, upstreamHeaders: undefined }
    this.reply.target({ upstream, protocol, model: target.model, passedThrough, options, isLast })
  }

  upstreamHead(headers: Headers, isStream: boolean): void {
    if (!this.output.isOpen) this.#head.upstreamHeaders = headers
    if (isStream) this.reply.answered()
  }

  delta(delta: Delta): void {
    this.output.checkBudget()
    this.#hadDelta = true
    this.reply.delta(delta)
  }

  partEnd(index: number, part: Part): void {
    this.reply.partEnd(index, part)
  }

  judged(frame: JudgedFrame): void {
    this.output.checkBudget()
    this.reply.judged(frame)
  }

  end({ verdict, upstreamError }: AttemptOutcome): void {
    this.stop()
    try {
      this.output.end(this.reply.end(verdict, upstreamError))
    } catch (error) {
      this.output.break(error)
    }
  }

  /** Nothing more will be written. */
  stop(): void {
    clearTimeout(this.#heartbeat)
  }

  head(): ReplyHead {
    return this.#head
  }

  /** Only content puts the next heartbeat off. An upstream's own pings are passed on, but keep no agent waiting. */
  flushed(): void {
    if (this.#hadDelta) this.#heartbeat?.refresh()
    this.#hadDelta = false
  }

  pause(): void {
    this.upstream?.pause()
  }

  resume(): void {
    this.upstream?.resume()
  }

  #beat(): void {
    this.#heartbeat?.refresh()
    this.output.heartbeat(this.reply.heartbeat(Math.round(performance.now() - this.#startedAt)))
  }
}
