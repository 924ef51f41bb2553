import type { JudgedFrame } from '../../providers/core/decoding/decoding.js'
import { CALLER_LEFT, type Ending } from '../../providers/core/findings.js'
import type { Headers } from '../../providers/core/headers.js'
import type { Compiled } from '../../providers/core/reading/api.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Delta, Failover, Verdict } from '../../providers/core/schema/events.js'
import type { Part } from '../../providers/core/schema/messages.js'
import type { CallRecord } from '../observe/call-record.js'
import type { Telemetry } from '../observe/telemetry.js'
import type { Attempt } from '../upstream/attempt.js'
import type { AttemptListener, AttemptOptions, AttemptOutcome, Renewed } from '../upstream/attempt-types.js'
import { failoverOf, mayFailOver, type RestingTargets } from './failover.js'
import type { ReplyWriter } from './reply-writer.js'
import type { NextTarget, TargetQueue } from './target-queue.js'

export interface CallContext extends Pick<AttemptOptions, 'limits' | 'memory' | 'capture'> {
  telemetry: Telemetry
  resting: RestingTargets
  /** Called once, before the verdict is written. */
  onVerdict(verdict: Verdict, callerLeft: boolean): void
}

/** One generation: attempts, one after another, until one gives the verdict. */
export class Call implements AttemptListener {
  attempt!: Attempt
  #current!: Pick<NextTarget, 'target'> & { compiled?: Compiled }
  #attemptStartedAt = 0
  #failovers: Failover[] = []
  #lookUp: AbortController | undefined
  /** Why the call was stopped from outside, if it was. */
  #stopped: Ending | undefined

  constructor(
    readonly record: CallRecord,
    private readonly targets: TargetQueue,
    private readonly writer: ReplyWriter,
    private readonly context: CallContext,
  ) {}

  /** Makes the first attempt at a target. */
  startTarget(next: NextTarget): void {
    const { target, compiled } = next
    this.#current = { target }
    Object.assign(this.record, { upstream: target.client.upstream.name, model: target.model })
    this.writer.target(next, !this.targets.hasMore)
    const attempt = this.#newAttempt()
    if (this.#stopped) attempt.stop(this.#stopped)
    else if (!compiled.wantsFacts) this.#send(compiled)
    else {
      this.#lookUp = new AbortController()
      this.targets.compileWithFacts(target, this.#lookUp.signal).then(
        (informed) => this.#stopped || this.#send(informed),
        (error) => this.#stopped || attempt.fail(error),
      )
    }
  }

  /** Between two targets there is no attempt to stop, and the next one then ends before it is sent. */
  stop(ending: Ending): void {
    this.#stopped ??= ending
    this.#lookUp?.abort()
    this.attempt.stop(ending)
  }

  head(_status: number, headers: Headers, isStream: boolean): void {
    if (isStream) this.#current.compiled = undefined
    if (isStream && !this.targets.hasMore) this.targets.release()
    this.writer.upstreamHead(headers, isStream)
  }

  delta(delta: Delta): void {
    if (this.record.firstDeltaAt === null) {
      this.record.firstDeltaAt = performance.now()
      this.targets.release()
    }
    this.writer.delta(delta)
  }

  partEnd(index: number, part: Part): void {
    this.writer.partEnd(index, part)
  }

  judged(frame: JudgedFrame): void {
    this.writer.judged(frame)
  }

  lateContent(): void {
    this.context.telemetry.lateContent(this.record)
  }

  ended(outcome: AttemptOutcome): void {
    const { verdict, renewed } = outcome
    const { target, compiled } = this.#current
    if (renewed && compiled && !this.#stopped) {
      this.#noteAttempt(verdict)
      this.#newAttempt()
      this.#send(compiled, renewed)
    } else if (!this.#stopped && mayFailOver(verdict, this.attempt.hasParts)) {
      this.context.resting.rest(target.name, verdict)
      if (this.targets.hasMore) this.#moveOn(outcome, failoverOf(verdict))
      else this.#conclude(outcome)
    } else {
      if (!('failure' in verdict)) this.context.resting.wake(target.name)
      this.#conclude(outcome)
    }
  }

  async #moveOn(outcome: AttemptOutcome, failover: Failover): Promise<void> {
    const next = await this.targets.next().catch((error) => {
      if (!(error instanceof Rejection)) this.context.telemetry.bug(error, this.record.id)
    })
    if (!next) return this.#conclude(outcome)
    this.#noteAttempt(outcome.verdict)
    this.#failovers = [...this.#failovers, failover]
    this.context.telemetry.failedOver(this.record, failover)
    this.startTarget(next)
  }

  #newAttempt(): Attempt {
    const { client, model } = this.#current.target
    const { limits, memory, capture } = this.context
    const { patience } = this.targets
    const options = { id: this.record.id, model, failovers: this.#failovers, limits, memory, capture, ...patience }
    this.#attemptStartedAt = performance.now()
    this.attempt = this.writer.upstream = client.attempt(options, this)
    return this.attempt
  }

  #send(compiled: Compiled, renewed?: Renewed): void {
    this.#current.compiled = compiled
    this.attempt.send(compiled, renewed)
  }

  #noteAttempt(verdict: Verdict): void {
    const { upstream, model, attempts } = this.record
    attempts.push({ upstream, model, startedAt: this.#attemptStartedAt, endedAt: performance.now(), verdict })
  }

  #conclude(outcome: AttemptOutcome): void {
    const callerLeft = this.#stopped === CALLER_LEFT
    this.targets.release()
    this.context.onVerdict(outcome.verdict, callerLeft)
    if (callerLeft) this.writer.stop()
    else this.writer.end(outcome)
    this.context.telemetry.ended(this.record, outcome.verdict, outcome.fault, callerLeft)
  }
}
