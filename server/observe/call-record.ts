import type { Verdict } from '../../providers/core/schema/events.js'

/** One request to one upstream. Times are on the `performance.now` clock. */
export interface AttemptRecord {
  upstream: string
  model: string
  startedAt: number
  endedAt: number
  /** Without content. */
  verdict: Verdict
}

/** What logs, metrics and traces know about a call. It holds no content. */
export interface CallRecord {
  id: string
  caller: string
  /** The route's pattern, such as `/v1/messages`. It is a metric label, so it never holds a caller's text. */
  route: string
  requestedModel: string
  /** The target of the latest attempt. */
  upstream: string
  model: string
  traceparent: string | undefined
  /** On the `performance.now` clock. */
  startedAt: number
  firstDeltaAt: number | null
  /** The attempts before the latest one. */
  attempts: AttemptRecord[]
}

/** How a call ended. `cancelled` says that its caller left before there was a verdict. */
export interface CallEnd {
  outcome: Verdict['type'] | 'cancelled'
  reason: string | null
  verdict: Verdict
  endedAt: number
}

/** Model names come from callers, and may be of any length. */
export function shortened(model: string): string {
  return model.slice(0, 256)
}

/** A provider's word is recorded only if it looks like an identifier, since prose may quote content. */
export function identifier(word: string | null): string | null {
  return word === null || /^[\w.:/+=@[\]-]{1,128}$/.test(word) ? word : 'other'
}
