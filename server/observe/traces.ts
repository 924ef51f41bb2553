import { setTimeout as sleep } from 'node:timers/promises'
import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api'
import { setGlobalErrorHandler, W3CTraceContextPropagator } from '@opentelemetry/core'
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http'
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto'
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources'
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base'
import type { Logger } from 'pino'
import { VERSION } from '../../config/defaults.js'
import { messageOf } from '../../config/error.js'
import { atMostEvery } from '../throttle.js'
import { type CallEnd, type CallRecord, identifier, shortened } from './call-record.js'

const EXPORTERS = new Map<string, new (config: { url: string }) => SpanExporter>([
  ['http/protobuf', ProtobufExporter],
  ['http/json', JsonExporter],
])
/** How long the collector gets to take the last spans at exit. */
const CLOSE_MS = 2000
/** A dead collector fails every batch, which is logged at most this often. */
const WARNING_INTERVAL_MS = 60_000

/** The exporter reads its headers, timeout and certificates, and the provider its sampler, from the standard variables. */
export function startTraces(env: NodeJS.ProcessEnv, log: Logger): Traces | undefined {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none') return undefined
  const protocol = env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL || 'http/protobuf'
  const url =
    env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || `${env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, '')}/v1/traces`
  const Exporter = EXPORTERS.get(protocol)
  // A platform may set these variables for every process, so one that cannot be used does not stop the start.
  if (!Exporter || !/^https?:$/.test(URL.parse(url)?.protocol ?? '')) {
    log.error('Traces are off: they need an http(s) OTLP endpoint, and the protocol http/protobuf or http/json')
    return undefined
  }
  setGlobalErrorHandler(
    atMostEvery(WARNING_INTERVAL_MS, (error) => log.warn(`Traces are being lost: ${messageOf(error)}`)),
  )
  const service = resourceFromAttributes({ 'service.name': 'lastword', 'service.version': VERSION })
  const resource = defaultResource()
    .merge(service)
    .merge(detectResources({ detectors: [envDetector] }))
  const spanProcessors = [new BatchSpanProcessor(new Exporter({ url }))]
  return new Traces(new BasicTracerProvider({ resource, spanProcessors }))
}

/** One span for each call, and one for each attempt. They are made when the call ends, so an open call pays nothing. */
export class Traces {
  readonly #tracer: Tracer
  readonly #propagator = new W3CTraceContextPropagator()

  constructor(private readonly provider: BasicTracerProvider) {
    this.#tracer = provider.getTracer('lastword', VERSION)
  }

  record(call: CallRecord, end: CallEnd): void {
    const { startedAt, firstDeltaAt, attempts } = call
    const callerContext = this.#propagator.extract(
      ROOT_CONTEXT,
      { traceparent: call.traceparent },
      defaultTextMapGetter,
    )
    const attributes = {
      'http.request.method': 'POST',
      'http.route': call.route,
      'lastword.id': call.id,
      'lastword.caller': call.caller,
      'lastword.requested_model': shortened(call.requestedModel),
      'lastword.upstream': call.upstream,
      'lastword.first_delta_ms': firstDeltaAt === null ? undefined : Math.round(firstDeltaAt - startedAt),
    }
    const options = { kind: SpanKind.SERVER, startTime: epochMs(startedAt), attributes }
    const span = this.#tracer.startSpan(`POST ${call.route}`, options, callerContext)
    const context = trace.setSpan(callerContext, span)
    for (const { verdict, ...attempt } of attempts) {
      const attemptEnd = { outcome: verdict.type, reason: verdict.reason, verdict, endedAt: attempt.endedAt }
      this.#recordAttempt(context, attempt, attemptEnd)
    }
    this.#recordAttempt(context, { ...call, startedAt: attempts.at(-1)?.endedAt ?? startedAt }, end)
    endSpan(span, end)
  }

  async close(): Promise<void> {
    // The error handler has already logged a failed export.
    await Promise.race([this.provider.shutdown().catch(() => {}), sleep(CLOSE_MS, undefined, { ref: false })])
  }

  /** Token counts are on the attempts alone, so that a sum over a trace counts each once. */
  #recordAttempt(parent: Context, attempt: Pick<CallRecord, 'upstream' | 'model' | 'startedAt'>, end: CallEnd): void {
    const { verdict } = end
    const { usage, provider, provider_reason } = verdict
    const model = shortened(attempt.model)
    const attributes: Attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': attempt.upstream,
      'gen_ai.request.model': model,
      'gen_ai.response.id': identifier(provider.id) ?? undefined,
      'gen_ai.response.model': identifier(provider.model) ?? undefined,
      'gen_ai.response.finish_reasons': provider_reason === null ? undefined : [identifier(provider_reason)],
      'gen_ai.usage.input_tokens': usage.input_tokens ?? undefined,
      'gen_ai.usage.output_tokens': usage.output_tokens ?? undefined,
      'gen_ai.usage.cache_read.input_tokens': usage.cache_read_tokens ?? undefined,
      'gen_ai.usage.cache_creation.input_tokens': usage.cache_write_tokens ?? undefined,
      'http.response.status_code': ('failure' in verdict && verdict.failure.http_status) || undefined,
      'lastword.request_id': identifier(provider.request_id) ?? undefined,
      'lastword.request_sent': verdict.evidence.request_sent,
      'lastword.layer': verdict.evidence.layer ?? undefined,
    }
    const options = { kind: SpanKind.CLIENT, startTime: epochMs(attempt.startedAt), attributes }
    endSpan(this.#tracer.startSpan(`chat ${model}`, options, parent), end)
  }
}

function endSpan(span: Span, { outcome, reason, endedAt }: CallEnd): void {
  span.setAttributes({ 'lastword.verdict': outcome, 'lastword.reason': reason ?? undefined })
  if (outcome === 'failed' || outcome === 'interrupted') {
    span.setAttribute('error.type', `${outcome}/${reason}`).setStatus({ code: SpanStatusCode.ERROR })
  }
  span.end(epochMs(endedAt))
}

/** Counts back from the wall clock, because the monotonic one stands still while a laptop sleeps. */
function epochMs(performanceMs: number): number {
  return Date.now() - (performance.now() - performanceMs)
}
