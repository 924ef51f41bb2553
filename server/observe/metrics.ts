import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { Usage } from '../../providers/core/schema/events.js'

const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800]
const TOKEN_KINDS = ['input', 'output', 'cache_read', 'cache_write', 'reasoning'] as const

export interface Measures {
  upstream: string
  verdict: string
  reason: string | null
  layer: string | null
  usage: Usage
  durationMs: number
  firstDeltaMs: number | null
}

/** Every label is a configured upstream or a word of ours, so callers cannot grow the sets. */
export class Metrics {
  readonly registry = new Registry()
  readonly #calls = this.#counter('calls', 'Calls that have ended.', ['upstream', 'verdict', 'reason', 'layer'])
  readonly #rejections = this.#counter('rejections', 'Requests that were turned away.', ['code'])
  readonly #tokens = this.#counter('tokens', 'Tokens that providers reported.', ['upstream', 'kind'])
  readonly #firstDelta = this.#histogram('first_delta', 'Time from the request to its first delta.')
  readonly #duration = this.#histogram('call_duration', 'Time from the request to its end.')

  constructor(openCalls: () => number) {
    this.#gauge('lastword_open_calls', 'Calls that are open now.', openCalls)
    this.#gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss)
  }

  countCall({ upstream, verdict, reason, layer, usage, durationMs, firstDeltaMs }: Measures): void {
    this.#calls.inc({ upstream, verdict, reason: reason ?? 'none', layer: layer ?? 'none' })
    this.#duration.observe({ upstream }, durationMs / 1000)
    if (firstDeltaMs !== null) this.#firstDelta.observe({ upstream }, firstDeltaMs / 1000)
    for (const kind of TOKEN_KINDS) {
      const count = usage[`${kind}_tokens`]
      if (count) this.#tokens.inc({ upstream, kind }, count)
    }
  }

  countRejection(code: string): void {
    this.#rejections.inc({ code })
  }

  #counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `lastword_${name}_total`, help, labelNames, registers: [this.registry] })
  }

  #histogram(name: string, help: string): Histogram {
    const registers = [this.registry]
    return new Histogram({
      name: `lastword_${name}_seconds`,
      help,
      labelNames: ['upstream'],
      buckets: SECONDS,
      registers,
    })
  }

  #gauge(name: string, help: string, read: () => number): Gauge {
    const gauge: Gauge = new Gauge({ name, help, registers: [this.registry], collect: () => gauge.set(read()) })
    return gauge
  }
}
