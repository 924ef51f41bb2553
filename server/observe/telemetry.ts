import type { Logger } from 'pino'
import type { Fault } from '../../providers/core/fault.js'
import type { RejectionCode } from '../../providers/core/rejection.js'
import type { Verdict } from '../../providers/core/schema/events.js'
import { Metrics } from './metrics.js'

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}$/

export interface CallRecord {
  id: string
  upstream: string
  model: string
  traceparent: string | undefined
  /** On the `performance.now` clock. */
  startedAt: number
  firstDeltaAt: number | null
}

/** The log and the metrics. Only fields that are named here reach either, and none of them holds content. */
export class Telemetry {
  readonly metrics: Metrics

  constructor(
    readonly log: Logger,
    openCalls: () => number,
  ) {
    this.metrics = new Metrics(openCalls)
  }

  concluded(record: CallRecord, verdict: Verdict, fault: Fault | null): void {
    this.#enter(record, verdict.type, verdict.reason, verdict)
    if (fault?.reason === 'internal') this.bug(fault.cause, record.id)
  }

  /** `soFar` tells how the call stood when its caller left. */
  cancelled(record: CallRecord, soFar: Verdict): void {
    this.#enter(record, 'cancelled', null, soFar)
  }

  lateContent({ id, upstream }: CallRecord): void {
    const advice = 'If this server stamps a finish on every frame, set repeats_finish: true for it'
    this.log.error({ id, upstream }, `Content came after the terminal, so the answer was cut short. ${advice}`)
  }

  rejected(code: RejectionCode): void {
    this.metrics.countRejection(code)
    this.log.info({ code }, 'rejected')
  }

  /** An error's message may quote content, so only its type and its stack frames are logged. */
  bug(error: unknown, id?: string): void {
    const { name, message, stack = '' } = error instanceof Error ? error : new Error()
    this.log.error({ id, error: name, stack: stack.replace(message, '') }, 'A bug in lastword')
  }

  #enter(record: CallRecord, outcome: Verdict['type'] | 'cancelled', reason: string | null, verdict: Verdict): void {
    const { id, upstream, model, startedAt, firstDeltaAt } = record
    const { usage, evidence } = verdict
    const durationMs = performance.now() - startedAt
    const firstDeltaMs = firstDeltaAt === null ? null : firstDeltaAt - startedAt
    this.metrics.countCall({
      upstream,
      verdict: outcome,
      reason,
      layer: evidence.layer,
      usage,
      durationMs,
      firstDeltaMs,
    })

    const failure = 'failure' in verdict ? verdict.failure : undefined
    const trace = record.traceparent && TRACEPARENT.exec(record.traceparent)
    const line = {
      id,
      upstream,
      model,
      verdict: outcome,
      reason,
      http_status: failure?.http_status,
      provider_code: failure && identifier(failure.provider_code),
      duration_ms: Math.round(durationMs),
      first_delta_ms: firstDeltaMs && Math.round(firstDeltaMs),
      usage,
      evidence: { ...evidence, last_event: identifier(evidence.last_event) },
      traceparent: trace ? trace[0] : undefined,
      trace_id: trace ? trace[1] : undefined,
    }
    this.log[outcome === 'failed' || outcome === 'interrupted' ? 'warn' : 'info'](line, 'call')
  }
}

/** A provider's word is logged only if it looks like an identifier and not like prose. */
function identifier(word: string | null): string | null {
  return word === null || /^[\w.[\]-]{1,64}$/.test(word) ? word : 'other'
}
