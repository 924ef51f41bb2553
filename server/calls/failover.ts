import { mayHaveBeenBilled } from '../../providers/core/billing.js'
import type { Failover, Verdict } from '../../providers/core/schema/events.js'

/** With these a server says that it did not take the request, for a reason that another server may not have. */
const REFUSAL_STATUSES = [401, 402, 403, 404, 429, 500, 502, 503, 529]
const DEFAULT_REST_MS = 30_000
const MAX_REST_MS = 3_600_000
/** Patterns let callers invent targets. */
const MAX_RESTING_TARGETS = 4096
/** An error in the stream that is about one request. Resting for it would move every other caller too. */
const REQUEST_ERROR = /invalid|context_length|validation/i

type Failed = Extract<Verdict, { type: 'failed' }>

/** Whether the evidence shows that nothing was generated, and that another target could do better. */
export function mayFailOver(verdict: Verdict, hasParts: boolean): verdict is Failed {
  if (verdict.type !== 'failed' || hasParts) return false
  // Anthropic counts one output token in its opening frame.
  if (verdict.reason === 'provider') return (verdict.usage.output_tokens ?? 0) <= 1
  if (mayHaveBeenBilled(verdict)) return false
  return !verdict.evidence.request_sent || REFUSAL_STATUSES.includes(verdict.failure.http_status ?? 0)
}

export function failoverOf({ upstream, model, reason, failure }: Failed): Failover {
  return { upstream, model, reason, http_status: failure.http_status, provider_code: failure.provider_code }
}

/** The targets that have refused lately, by `<upstream>/<model>`. They are tried after the others. */
export class RestingTargets {
  /** When each rest ends, on the `performance.now` clock. */
  readonly #until = new Map<string, number>()

  rest(name: string, { reason, failure }: Failed): void {
    const isAboutRequest = reason === 'provider' && REQUEST_ERROR.test(failure.provider_code ?? '')
    if (isAboutRequest || reason === 'limit') return
    this.#until.delete(name)
    this.#until.set(name, performance.now() + Math.min(failure.retry_after_ms ?? DEFAULT_REST_MS, MAX_REST_MS))
    const [oldest] = this.#until.keys()
    if (oldest && this.#until.size > MAX_RESTING_TARGETS) this.#until.delete(oldest)
  }

  wake(name: string): void {
    this.#until.delete(name)
  }

  order<T extends { name: string }>(targets: T[]): T[] {
    if (targets.length < 2) return targets
    const now = performance.now()
    const rests = (target: T): boolean => (this.#until.get(target.name) ?? 0) > now
    return [...targets.filter((target) => !rests(target)), ...targets.filter(rests)]
  }
}
