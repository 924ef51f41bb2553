import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import { REJECTION_STATUS } from '../../providers/core/rejection.js'
import type { Usage } from '../../providers/core/schema/events.js'
import type { CallEnd } from './call-record.js'

const SECONDS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800]
const NONE = 'none'

const TOKEN_KINDS = Object.entries({
  input: 'input_tokens',
  output: 'output_tokens',
  cache_read: 'cache_read_tokens',
  cache_write: 'cache_write_tokens',
  reasoning: 'reasoning_tokens',
} as const)

/** The usual ways for a call to end, each as `reason` or `reason/layer`. */
const ENDINGS: Record<CallEnd['outcome'], string[]> = {
  completed: ['stop', 'tool_calls'],
  incomplete: ['length', 'content_filter', 'refusal', 'pause', 'malformed_tool_call', 'other'],
  failed: [
    'unreachable/transport',
    'http',
    'provider',
    'protocol/sse',
    'protocol/application',
    'credentials',
    'limit',
    'internal',
  ],
  interrupted: ['eof/sse', 'eof/application', 'transport/transport', 'shutdown', 'cancelled'],
  cancelled: [NONE],
}

const FAILOVER_REASONS = ['unreachable', 'http', 'provider', 'credentials']

export interface Gauges {
  openCalls(): number
  longestSilenceSeconds(): number
  memoryBytes(): number
}

export interface KnownLabels {
  upstreams: string[]
  callers: string[]
  routes: string[]
}

export interface CallMeasures {
  upstream: string
  caller: string
  route: string
  verdict: string
  reason: string | null
  layer: string | null
  usage: Usage
  durationMs: number
  firstDeltaMs: number | null
}

/** Every label is a name from the config file or a word of ours, so callers cannot add series. */
export class Metrics {
  readonly registry = new Registry()
  readonly #calls = this.#counter('calls', 'Calls that have ended.', 'upstream', 'caller', 'verdict', 'reason', 'layer')
  readonly #routeCalls = this.#counter('route_calls', 'Calls that have ended, by route.', 'route', 'verdict')
  readonly #failovers = this.#counter('failovers', 'Moves on from an upstream that failed.', 'upstream', 'reason')
  readonly #rejections = this.#counter('rejections', 'Requests that were turned away.', 'code', 'caller')
  readonly #tokens = this.#counter('tokens', 'Tokens that providers reported.', 'upstream', 'caller', 'kind')
  readonly #firstDelta = this.#histogram('first_delta', 'Time from the request to its first delta.')
  readonly #duration = this.#histogram('call_duration', 'Time from the request to its end.')
  /** Zeroing a histogram erases it, so a reload must not do that a second time. */
  readonly #zeroedUpstreams = new Set<string>()

  constructor(gauges: Gauges) {
    this.#gauge('lastword_open_calls', 'Calls that are open now.', () => gauges.openCalls())
    this.#gauge(
      'lastword_longest_silence_seconds',
      "The longest wait of an open call for its upstream's next byte.",
      () => gauges.longestSilenceSeconds(),
    )
    this.#gauge('lastword_memory_budget_used_bytes', 'What counts against limits.memory_mib.', () =>
      gauges.memoryBytes(),
    )
    this.#gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss)
  }

  startAtZero({ upstreams, callers, routes }: KnownLabels): void {
    for (const upstream of upstreams) {
      for (const caller of callers) this.#zeroCallsAndTokens(upstream, caller)
      for (const reason of FAILOVER_REASONS) this.#failovers.inc({ upstream, reason }, 0)
      if (this.#zeroedUpstreams.has(upstream)) continue
      this.#zeroedUpstreams.add(upstream)
      this.#duration.zero({ upstream })
      this.#firstDelta.zero({ upstream })
    }
    for (const route of routes) {
      for (const verdict of Object.keys(ENDINGS)) this.#routeCalls.inc({ route, verdict }, 0)
    }
    for (const code of Object.keys(REJECTION_STATUS)) {
      for (const caller of [...callers, NONE]) this.#rejections.inc({ code, caller }, 0)
    }
  }

  countCall({ upstream, caller, route, verdict, reason, layer, usage, durationMs, firstDeltaMs }: CallMeasures): void {
    this.#calls.inc({ upstream, caller, verdict, reason: reason ?? NONE, layer: layer ?? NONE })
    this.#routeCalls.inc({ route, verdict })
    this.#duration.observe({ upstream }, durationMs / 1000)
    if (firstDeltaMs !== null) this.#firstDelta.observe({ upstream }, firstDeltaMs / 1000)
    for (const [kind, field] of TOKEN_KINDS) {
      const count = usage[field] ?? 0
      if (count > 0) this.#tokens.inc({ upstream, caller, kind }, count)
    }
  }

  countFailover(upstream: string, reason: string): void {
    this.#failovers.inc({ upstream, reason })
  }

  countRejection(code: string, caller: string = NONE): void {
    this.#rejections.inc({ code, caller })
  }

  #zeroCallsAndTokens(upstream: string, caller: string): void {
    for (const [verdict, endings] of Object.entries(ENDINGS)) {
      for (const ending of endings) {
        const [reason, layer = NONE] = ending.split('/')
        this.#calls.inc({ upstream, caller, verdict, reason, layer }, 0)
      }
    }
    for (const [kind] of TOKEN_KINDS) this.#tokens.inc({ upstream, caller, kind }, 0)
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `lastword_${name}_total`, help, labelNames, registers: [this.registry] })
  }

  #histogram(name: string, help: string): Histogram {
    return new Histogram({
      name: `lastword_${name}_seconds`,
      help,
      labelNames: ['upstream'],
      buckets: SECONDS,
      registers: [this.registry],
    })
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ name, help, registers: [this.registry], collect: () => gauge.set(read()) })
  }
}
