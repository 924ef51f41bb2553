import type { Verdict } from './schema/events.js'

/** A proxy or a server that gave up waiting. The generation behind it may have run to its end. */
const TIMEOUT_STATUSES = [408, 504, 524]

/** Whether asking again could pay for one generation twice. */
export function mayHaveBeenBilled(verdict: Verdict): boolean {
  if (!verdict.evidence.request_sent) return false
  if (verdict.type !== 'failed' || verdict.reason !== 'http') return true
  return TIMEOUT_STATUSES.includes(verdict.failure.http_status ?? 0)
}
