import type { Logger } from 'pino'
import type { Fault } from '../../providers/core/fault.js'
import type { RejectionCode } from '../../providers/core/rejection.js'
import type { Failover, Verdict } from '../../providers/core/schema/events.js'
import { type CallEnd, type CallRecord, identifier, shortened } from './call-record.js'
import type { CallMeasures, Gauges, KnownLabels, Metrics } from './metrics.js'
import type { Traces } from './traces.js'

const TRACEPARENT = /^[\da-f]{2}-([\da-f]{32})-[\da-f]{16}-[\da-f]{2}$/
/** The metrics library is slow to load, so updates wait for the first scrape, or until there are this many. */
const MAX_WAITING_UPDATES = 256

type Update = (metrics: Metrics) => void

/** The log, the metrics and the traces. Only fields that are named here reach them, and none holds content. */
export class Telemetry {
  #metrics: Metrics | undefined
  #loading: Promise<Metrics> | undefined
  readonly #waiting: Update[] = []

  private constructor(
    readonly log: Logger,
    private readonly gauges: Gauges,
    private readonly traces: Traces | undefined,
  ) {}

  static async start(log: Logger, gauges: Gauges, env: NodeJS.ProcessEnv = {}): Promise<Telemetry> {
    const hasCollector = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT
    const traces = hasCollector ? (await import('./traces.js')).startTraces(env, log) : undefined
    return new Telemetry(log, gauges, traces)
  }

  /** Starts every series that can be known at zero, so that an alert sees the first failure. */
  configure(known: KnownLabels): void {
    this.#update((metrics) => metrics.startAtZero(known))
  }

  /** With `callerLeft`, the verdict only tells how the call stood at that moment. */
  ended(call: CallRecord, verdict: Verdict, fault: Fault | null, callerLeft: boolean): void {
    const outcome = callerLeft ? 'cancelled' : verdict.type
    const end: CallEnd = { outcome, reason: callerLeft ? null : verdict.reason, verdict, endedAt: performance.now() }
    const { upstream, caller, route, startedAt, firstDeltaAt } = call
    const measures = {
      upstream,
      caller,
      route,
      verdict: outcome,
      reason: end.reason,
      layer: verdict.evidence.layer,
      usage: verdict.usage,
      durationMs: end.endedAt - startedAt,
      firstDeltaMs: firstDeltaAt === null ? null : firstDeltaAt - startedAt,
    }
    this.#countCall(measures)
    this.log[outcome === 'failed' || outcome === 'interrupted' ? 'warn' : 'info'](callLine(call, end), 'call')
    this.traces?.record(call, end)
    if (fault?.reason === 'internal') this.bug(fault.cause, call.id)
  }

  /** `failover` is the target that failed. */
  failedOver({ id, caller, route }: CallRecord, failover: Failover): void {
    const { upstream, reason } = failover
    this.#update((metrics) => metrics.countFailover(upstream, reason))
    this.log.warn({ id, caller, route, ...loggedFailover(failover) }, 'failover')
  }

  lateContent({ id, upstream }: CallRecord): void {
    const advice = 'If this server stamps a finish on every frame, set repeats_finish: true for it'
    this.log.error({ id, upstream }, `Content came after the terminal, so the answer was cut short. ${advice}`)
  }

  rejected({ code, route, caller }: { code: RejectionCode; route?: string; caller?: string }): void {
    this.#update((metrics) => metrics.countRejection(code, caller))
    this.log.info({ code, caller, route }, 'rejected')
  }

  /** An error's message may quote content, so only its type and its stack frames are logged. */
  bug(error: unknown, id?: string): void {
    const { name, message, stack = '' } = error instanceof Error ? error : new Error()
    this.log.error({ id, error: name, stack: stack.replace(message, '') }, 'A bug in lastword')
  }

  async metrics(): Promise<{ contentType: string; text: string }> {
    const { registry } = await this.#load()
    return { contentType: registry.contentType, text: await registry.metrics() }
  }

  async close(): Promise<void> {
    await this.traces?.close()
  }

  /** A method of its own, so that an update that waits does not keep the call's answer in memory. */
  #countCall(measures: CallMeasures): void {
    this.#update((metrics) => metrics.countCall(measures))
  }

  #update(update: Update): void {
    if (this.#metrics) update(this.#metrics)
    else if (this.#waiting.push(update) === MAX_WAITING_UPDATES) this.#load().catch((error) => this.bug(error))
  }

  #load(): Promise<Metrics> {
    this.#loading ??= import('./metrics.js').then(({ Metrics }) => {
      this.#metrics = new Metrics(this.gauges)
      for (const update of this.#waiting.splice(0)) update(this.#metrics)
      return this.#metrics
    })
    return this.#loading
  }
}

function callLine(call: CallRecord, { outcome, reason, verdict, endedAt }: CallEnd): object {
  const { startedAt, firstDeltaAt } = call
  const { usage, evidence, provider, failovers } = verdict
  const failure = 'failure' in verdict ? verdict.failure : undefined
  const cost = provider.usage?.cost
  const trace = call.traceparent ? TRACEPARENT.exec(call.traceparent) : null
  return {
    id: call.id,
    caller: call.caller,
    route: call.route,
    requested_model: shortened(call.requestedModel),
    upstream: call.upstream,
    model: shortened(call.model),
    verdict: outcome,
    reason,
    http_status: failure?.http_status,
    provider_code: failure && identifier(failure.provider_code),
    request_id: identifier(provider.request_id),
    duration_ms: Math.round(endedAt - startedAt),
    first_delta_ms: firstDeltaAt === null ? null : Math.round(firstDeltaAt - startedAt),
    usage,
    cost: typeof cost === 'number' ? cost : undefined,
    evidence: { ...evidence, last_event: identifier(evidence.last_event) },
    failovers: failovers.length > 0 ? failovers.map(loggedFailover) : undefined,
    traceparent: trace?.[0],
    trace_id: trace?.[1],
  }
}

function loggedFailover({ upstream, model, reason, http_status, provider_code }: Failover): object {
  return { upstream, model: shortened(model), reason, http_status, provider_code: identifier(provider_code) }
}
