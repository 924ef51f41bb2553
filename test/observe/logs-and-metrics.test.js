import t from 'tap'
import { chat } from '../support/frames.js'
import { HI, SSE, send, sends, startRig, until } from '../support/rig.js'

const TOKEN = 'token-of-search-0123456789'
const AS_SEARCH = { authorization: `Bearer ${TOKEN}` }

const startTeam = (t, config) =>
  startRig(t, {
    env: { SEARCH: TOKEN },
    config: { callers: { search: { token_env: 'SEARCH', admin: true } }, ...config },
  })
const linesOf = (rig, msg) => rig.logs.filter((line) => line.msg === msg)

/** The value of the one series that has this name and these labels. */
async function sample(rig, name, labels = {}) {
  const { text } = await rig.get('/metrics', AS_SEARCH)
  const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`)
  const lines = text
    .split('\n')
    .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((w) => line.includes(w)))
  return lines.length === 1 ? Number(lines[0].split(' ').at(-1)) : lines
}

t.test("a call's line names its caller, its route, and the provider's request id and cost", async (t) => {
  const rig = await startTeam(t)
  const usage =
    'data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":2,"cost":0.0125}}\n\ndata: [DONE]\n\n'
  rig.provider.answer = sends(chat.text('PRIVATE') + chat.finish('stop') + usage, 'end', {
    headers: { ...SSE, 'x-request-id': 'req_1' },
  })
  const body = { model: 'openai-chat/m', messages: HI }
  await send(rig.daemon.url, { path: '/v1/chat/completions', headers: AS_SEARCH, body }).done
  const line = {
    caller: 'search',
    route: '/v1/chat/completions',
    requested_model: 'openai-chat/m',
    upstream: 'openai-chat',
  }
  t.match(linesOf(rig, 'call'), [{ ...line, verdict: 'completed', request_id: 'req_1', cost: 0.0125 }])
  t.notMatch(JSON.stringify(rig.logs), /PRIVATE/)
  t.equal(await sample(rig, 'lastword_tokens_total', { upstream: 'openai-chat', caller: 'search', kind: 'input' }), 7)
  t.equal(await sample(rig, 'lastword_route_calls_total', { route: '/v1/chat/completions', verdict: 'completed' }), 1)
})

t.test('the series of a first failure was there before it, at zero', async (t) => {
  const rig = await startTeam(t)
  for (const { model, ...labels } of [
    { model: 'cut', verdict: 'interrupted', reason: 'eof', layer: 'sse' },
    { model: 'reset', verdict: 'interrupted', reason: 'transport' },
    { model: 'error', verdict: 'failed', reason: 'provider' },
    { model: 'rate-limit', verdict: 'failed', reason: 'http' },
    { model: 'length', verdict: 'incomplete', reason: 'length' },
  ]) {
    const count = () => sample(rig, 'lastword_calls_total', { upstream: 'anthropic', caller: 'search', ...labels })
    const before = await count()
    await rig.call(`anthropic/${model}`, {}, { headers: AS_SEARCH })
    t.strictSame([before, await count()], [0, 1], model)
  }
})

t.test('a failover is logged and counted against the upstream that failed', async (t) => {
  const rig = await startTeam(t, { models: { smart: ['gemini/rate-limit', 'anthropic/hello'] } })
  const count = () => sample(rig, 'lastword_failovers_total', { upstream: 'gemini', reason: 'http' })
  t.equal(await count(), 0)
  const { events } = await rig.call('smart', {}, { headers: AS_SEARCH })
  const failover = { upstream: 'gemini', model: 'rate-limit', reason: 'http', http_status: 429 }
  t.match(linesOf(rig, 'failover'), [{ id: events[0].id, ...failover }])
  t.match(linesOf(rig, 'call'), [{ requested_model: 'smart', upstream: 'anthropic', failovers: [failover] }])
  t.equal(await count(), 1)
})

t.test('a rejection names its caller and route, and nothing that the caller wrote', async (t) => {
  const rig = await startTeam(t)
  await send(rig.daemon.url, { path: '/v1/messages', headers: AS_SEARCH, body: '{"PRIVATE' }).done
  await rig.get('/PRIVATE', AS_SEARCH)
  t.match(linesOf(rig, 'rejected')[0], { code: 'invalid_request', caller: 'search', route: '/v1/messages' })
  t.notMatch(JSON.stringify(rig.logs), /PRIVATE/)
  t.equal(await sample(rig, 'lastword_rejections_total', { code: 'invalid_request', caller: 'search' }), 1)
})

t.test('a silent call shows in the gauges until its caller leaves', async (t) => {
  const rig = await startTeam(t)
  rig.provider.answer = sends(chat.text('Hi'), 'hang')
  const { leave } = rig.open('openai-chat/m', {}, { headers: AS_SEARCH })
  await until(async () => (await sample(rig, 'lastword_longest_silence_seconds')) > 0.1)
  t.equal(await sample(rig, 'lastword_open_calls'), 1)
  leave()
  await until(() => linesOf(rig, 'call').length > 0)
  t.match(linesOf(rig, 'call'), [{ verdict: 'cancelled', reason: null }])
  t.equal(await sample(rig, 'lastword_longest_silence_seconds'), 0)
})

t.test('calls before the first scrape are all counted', async (t) => {
  const rig = await startTeam(t)
  rig.provider.answer = sends(chat.text('Hi'))
  for (let i = 0; i < 300; i++) await rig.call('openai-chat/m', {}, { headers: AS_SEARCH })
  t.equal(await sample(rig, 'lastword_call_duration_seconds_count', { upstream: 'openai-chat' }), 300)
})
