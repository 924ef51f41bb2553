import type { Upstream } from '../../../config/upstreams.js'
import type { Connection, Dial } from './dial.js'

const SWEEP_MS = 30_000

/**
 * The idle connections of each upstream. undici's own pool cannot cancel a request that is still connecting, and
 * searches all of its busy connections for every new one.
 */
export class ConnectionPool {
  readonly #idle = new Map<Upstream, { line: Connection; since: number }[]>()
  readonly #sweeper = setInterval(() => this.#dropIdle(performance.now() - SWEEP_MS), SWEEP_MS).unref()
  #closed = false

  constructor(private readonly dial: Dial) {}

  /** The most recently used line, whose socket is the least likely to have idled out. If it has, it dials again. */
  take(upstream: Upstream): Connection {
    return this.#idle.get(upstream)?.pop()?.line ?? this.dial(upstream)
  }

  give(upstream: Upstream, line: Connection): void {
    const entry = { line, since: performance.now() }
    if (this.#closed) line.destroy()
    else if (!this.#idle.get(upstream)?.push(entry)) this.#idle.set(upstream, [entry])
  }

  close(): void {
    this.#closed = true
    clearInterval(this.#sweeper)
    this.#dropIdle(Number.POSITIVE_INFINITY)
  }

  #dropIdle(before: number): void {
    for (const entries of this.#idle.values()) {
      const stale = entries.splice(0, entries.findLastIndex(({ since }) => since <= before) + 1)
      for (const { line } of stale) line.destroy()
    }
  }
}
