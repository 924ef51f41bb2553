import type { Caller } from '../../config/callers.js'
import { mayHaveBeenBilled } from '../../providers/core/billing.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Verdict } from '../../providers/core/schema/events.js'
import { identifier } from '../observe/call-record.js'
import type { Call } from './call.js'
import { callIdIn } from './call-id.js'
import type { CallSummary } from './call-summary.js'

const ENDED_CALLS_LISTED = 1000

/** The open calls, and how the latest ones ended. */
export class CallList {
  readonly open = new Map<string, Call>()
  /** A ring, whose oldest entry is at `#oldest`. */
  readonly #ended: CallSummary[] = []
  #oldest = 0

  add(call: Call): void {
    this.open.set(call.record.id, call)
  }

  end(call: Call, verdict: Verdict, callerLeft: boolean): void {
    this.open.delete(call.record.id)
    const summary = summarize(call, verdict)
    summary.verdict = callerLeft ? 'interrupted' : verdict.type
    summary.reason = callerLeft ? 'cancelled' : verdict.reason
    this.#ended[this.#oldest] = summary
    this.#oldest = (this.#oldest + 1) % ENDED_CALLS_LISTED
  }

  /** The open calls and then the ended ones, each with the latest first. */
  visibleTo(caller: Caller): CallSummary[] {
    const open = [...this.open.values()].filter(({ record }) => maySee(caller, record))
    const ended = [...this.#ended.slice(this.#oldest), ...this.#ended.slice(0, this.#oldest)]
    return [...ended.filter((call) => maySee(caller, call)), ...open.map((call) => summarize(call))].reverse()
  }

  /** Throws a `Rejection` for a call that does not exist and for another's alike. */
  find(caller: Caller, shownId: string): CallSummary {
    const id = callIdIn(shownId)
    const call = this.open.get(id)
    const summary =
      (call ? summarize(call) : this.#ended.find((ended) => ended.id === id)) ?? this.#withResponseId(caller, shownId)
    if (summary && maySee(caller, summary)) return summary
    const message = `lastword has no such call among your open ones and its last ${ENDED_CALLS_LISTED} ended ones`
    throw new Rejection('not_found', message)
  }

  /** A reply that is passed through shows the provider's id. Some servers repeat theirs, and it then names no call. */
  #withResponseId(caller: Caller, id: string): CallSummary | undefined {
    const matches = this.visibleTo(caller).filter((call) => call.response_id === id)
    return matches.length === 1 ? matches[0] : undefined
  }

  longestSilenceMs(): number {
    const now = performance.now()
    let longest = 0
    for (const { attempt } of this.open.values()) longest = Math.max(longest, now - attempt.lastByteAt)
    return longest
  }
}

function maySee(caller: Caller, call: { caller: string }): boolean {
  return caller.admin || caller.name === call.caller
}

function summarize({ record, attempt }: Call, verdict = attempt.outline()): CallSummary {
  const now = performance.now()
  const { evidence } = verdict
  const failure = 'failure' in verdict ? verdict.failure : undefined
  return {
    id: record.id,
    caller: record.caller,
    route: record.route,
    upstream: record.upstream,
    model: record.model,
    started_at: new Date(Date.now() - (now - record.startedAt)).toISOString(),
    elapsed_ms: Math.round(now - record.startedAt),
    silent_ms: Math.round(now - attempt.lastByteAt),
    verdict: null,
    reason: null,
    usage: verdict.usage,
    evidence: { ...evidence, last_event: identifier(evidence.last_event) },
    request_id: identifier(verdict.provider.request_id),
    response_id: identifier(verdict.provider.id),
    failovers: verdict.failovers.map((failover) => ({
      ...failover,
      provider_code: identifier(failover.provider_code),
    })),
    http_status: failure?.http_status ?? null,
    provider_code: identifier(failure?.provider_code ?? null),
    may_have_been_billed: mayHaveBeenBilled(verdict),
  }
}
