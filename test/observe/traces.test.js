import { writeFileSync } from 'node:fs'
import http from 'node:http'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import t from 'tap'
import { listening } from '../support/cli.js'
import { HI, listen, outcome, scratch, send, until } from '../support/rig.js'

const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736'
const PARENT = '00f067aa0ba902b7'
const SPAN_KIND = { server: 2, client: 3 }
const STATUS = { unset: 0, error: 2 }

async function startCollector(t, answer = (response) => response.end()) {
  const exports = []
  const server = http.createServer(async (request, response) => {
    exports.push({ path: request.url, headers: request.headers, body: (await buffer(request)).toString('latin1') })
    answer(response)
  })
  return { exports, url: `http://127.0.0.1:${await listen(t, server)}` }
}

/** The real command, because OpenTelemetry's packages read the process's own environment. */
async function serve(t, env) {
  const config = join(scratch(t), 'lastword.yaml')
  writeFileSync(config, 'models: {smart: [demo/rate-limit, demo/hello]}')
  const run = await listening(t, ['serve', '--config', config], { env })
  const call = async (model, headers) =>
    outcome(await send(run.url, { headers, body: { model, messages: [{ ...HI[0], content: 'PRIVATE' }] } }).done)
  const stop = () => run.child.kill('SIGTERM') && run.done
  return { run, call, stop }
}

const valuesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]))

t.test("a call and its attempts are spans under the caller's trace, with no content", async (t) => {
  const collector = await startCollector(t)
  const { call, stop } = await serve(t, {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_HEADERS: 'x-tenant=blue',
    OTEL_SERVICE_NAME: 'gateway',
  })
  const verdict = (await call('smart', { traceparent: `00-${TRACE}-${PARENT}-01` })).events.at(-1)
  await call('demo/hello', { traceparent: `00-${TRACE}-${PARENT}-00` })
  await stop()

  const [{ path, headers, body }] = collector.exports
  t.match({ path, headers }, { path: '/v1/traces', headers: { 'x-tenant': 'blue' } })
  const [{ resource, scopeSpans }] = JSON.parse(body).resourceSpans
  t.equal(valuesOf(resource)['service.name'], 'gateway')
  const { spans } = scopeSpans[0]
  t.equal(spans.length, 3, 'a trace that its caller does not sample has no spans')
  const [refused, answered, whole] = spans
  const attempt = { traceId: TRACE, parentSpanId: whole.spanId, kind: SPAN_KIND.client }
  t.match(whole, { name: 'POST /v1/stream', traceId: TRACE, parentSpanId: PARENT, kind: SPAN_KIND.server })
  t.match(refused, { ...attempt, name: 'chat rate-limit', status: { code: STATUS.error } })
  t.match(answered, { ...attempt, name: 'chat hello', status: { code: STATUS.unset } })
  t.match(valuesOf(whole), { 'lastword.id': verdict.id, 'lastword.caller': 'default', 'lastword.verdict': 'completed' })
  t.match(valuesOf(refused), { 'error.type': 'failed/http', 'http.response.status_code': 429 })
  t.match(valuesOf(answered), {
    'gen_ai.request.model': 'hello',
    'gen_ai.usage.output_tokens': verdict.usage.output_tokens,
  })
  t.ok(Math.abs(Number(whole.startTimeUnixNano) / 1e6 - Date.now()) < 600_000, 'times are on the wall clock')
  t.notOk(body.includes('PRIVATE') || body.includes(verdict.message.content.at(-1).text))
})

t.test('the default protocol is protobuf, and a traces endpoint is used as it is', async (t) => {
  const collector = await startCollector(t)
  const { call, stop } = await serve(t, { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/spans` })
  await call('demo/cut', { traceparent: 'not a traceparent' })
  await stop()
  const headers = { 'content-type': 'application/x-protobuf' }
  t.match(collector.exports, [{ path: '/spans', headers, body: /interrupted\/eof/ }])
})

t.test('a collector that hangs or breaks holds up neither calls nor the exit', async (t) => {
  for (const { name, answer } of [
    { name: 'hangs', answer: () => {} },
    { name: 'resets', answer: (response) => response.destroy() },
  ]) {
    const collector = await startCollector(t, answer)
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '10' }
    const { call, stop } = await serve(t, { ...env, OTEL_EXPORTER_OTLP_TIMEOUT: '3600000' })
    await call('demo/hello')
    await until(() => collector.exports.length > 0)
    t.hasStrict(await call('demo/hello'), { type: 'completed' }, name)
    t.equal((await stop()).code, 0, name)
  }
})

t.test('lost spans, and a protocol that cannot be spoken, are logged', async (t) => {
  const collector = await startCollector(t, (response) => response.writeHead(401).end())
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '10' }
  for (const { protocol, logged } of [
    { protocol: 'http/json', logged: /Traces are being lost: Unauthorized/ },
    { protocol: 'grpc', logged: /Traces are off.*http\/protobuf/ },
  ]) {
    const { run, call } = await serve(t, { ...env, OTEL_EXPORTER_OTLP_PROTOCOL: protocol })
    t.hasStrict(await call('demo/hello'), { type: 'completed' }, protocol)
    await until(() => logged.test(run.stdout))
  }
})
