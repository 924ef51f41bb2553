import t from 'tap'
import { RestingTargets } from '#built/server/calls/failover'
import { jsonReply } from '#built/server/demo/fake'
import { anthropic, chat, DONE, gemini, responses } from '../support/frames.js'
import { rejection, sends, startRig, until } from '../support/rig.js'

const GOOD = sends(gemini.text('Hel') + gemini.text('lo', 'STOP'))
const refuses = (status, headers) => () => jsonReply(status, { error: { type: 'no', message: 'No' } }, headers)
const anthropicError = 'event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}\n\n'

/** The model `smart` tries `<protocol>/first`, then a Gemini target that answers. */
async function startList(t, protocol, first, options) {
  const rig = await startRig(t, { config: { models: { smart: [`${protocol}/first`, 'gemini/second'] } }, ...options })
  rig.provider.answer = (request, response) => (request.url.includes('second') ? GOOD : first)(request, response)
  const tried = () => rig.provider.seen.map(({ url }) => (url.includes('second') ? 'second' : 'first'))
  return { ...rig, tried }
}

const ROWS = [
  { name: 'a rate limit', first: refuses(429), moves: { reason: 'http', http_status: 429, provider_code: 'no' } },
  { name: 'an overloaded server', first: refuses(529), moves: { reason: 'http', http_status: 529 } },
  {
    name: 'an error after the opening frame',
    protocol: 'anthropic',
    first: sends(anthropic.start({ usage: { input_tokens: 9, output_tokens: 1 } }) + anthropicError),
    moves: { reason: 'provider', provider_code: 'overloaded_error' },
  },
  { name: 'a bad request', first: refuses(400), stays: 'failed' },
  { name: 'a timeout status', first: refuses(524), stays: 'failed' },
  { name: 'a body that ends with nothing in it', first: sends(''), stays: 'interrupted' },
  {
    name: 'an error after reasoning that was never shown',
    protocol: 'openai-responses',
    first: sends(responses.end('failed', { error: { code: 'server_error' }, usage: { output_tokens: 900 } })),
    stays: 'failed',
  },
  {
    name: 'an error after a part without deltas',
    protocol: 'anthropic',
    first: sends(anthropic.start() + anthropic.block(0, { type: 'redacted_thinking', data: 'x' }) + anthropicError),
    stays: 'failed',
  },
  { name: 'the token limit', first: sends(chat.finish('length') + DONE), stays: 'incomplete' },
]

for (const { name, protocol = 'openai-chat', first, moves, stays } of ROWS) {
  t.test(`${moves ? 'moves on' : 'stays'} after ${name}`, async (t) => {
    const rig = await startList(t, protocol, first)
    const got = await rig.call('smart')
    const failovers = moves ? [{ upstream: protocol, model: 'first', ...moves }] : []
    t.hasStrict(got, { type: stays ?? 'completed', upstream: moves ? 'gemini' : protocol, failovers })
    t.equal(got.failovers.length, failovers.length)
    t.strictSame(rig.tried(), moves ? ['first', 'second'] : ['first'])
    t.equal(rig.logs.filter(({ msg }) => msg === 'failover').length, failovers.length, 'each move is logged')
  })
}

t.test('a target that refused rests, and one that asked for no wait does not', async (t) => {
  for (const { headers, tried } of [
    { headers: {}, tried: ['first', 'second', 'second'] },
    { headers: { 'retry-after': '0' }, tried: ['first', 'second', 'first', 'second'] },
  ]) {
    const rig = await startList(t, 'openai-chat', refuses(503, headers))
    await rig.call('smart')
    await rig.call('smart')
    t.strictSame(rig.tried(), tried)
  }
})

t.test('a key command that hangs gives way to the next target, and the last target is waited for', async (t) => {
  const { setTimeout: later } = globalThis
  t.capture(globalThis, 'setTimeout', (run, ms, ...args) => later(run, ms === 60_000 ? 100 : ms, ...args))
  const config = { models: { smart: ['anthropic/first', 'openai-chat/hello'] } }
  const api_key_command = [process.execPath, '-e', 'setTimeout(console.log, 1000, "made-up-key")']
  for (const { name, max_tokens } of [
    { name: 'for the request', max_tokens: 99 },
    { name: 'for the model look-up', max_tokens: null },
  ]) {
    const rig = await startRig(t, { config, upstream: { api_key_env: null, api_key_command } })
    const got = await rig.call('smart', { max_tokens })
    t.hasStrict(got, { type: 'completed', failovers: [{ model: 'first', reason: 'credentials' }] }, name)
    t.equal(rig.provider.seen.length, 1)
  }
})

t.test("one caller's long prompt does not move everyone else", async (t) => {
  const tooLong = sends(responses.end('failed', { error: { code: 'context_length_exceeded' } }))
  const rig = await startList(t, 'openai-responses', tooLong)
  await rig.call('smart')
  await rig.call('smart')
  t.strictSame(rig.tried(), ['first', 'second', 'first', 'second'])
})

t.test('invented targets push the oldest rests out', async (t) => {
  const resting = new RestingTargets()
  for (let i = 0; i < 5000; i++) resting.rest(`up/${i}`, { reason: 'http', failure: { retry_after_ms: null } })
  const order = (...names) => resting.order(names.map((name) => ({ name }))).map(({ name }) => name)
  t.strictSame(order('up/4999', 'up/0', 'other/m'), ['up/0', 'other/m', 'up/4999'])
})

t.test('a request that no target can express is a 400', async (t) => {
  const rig = await startRig(t, { config: { models: { smart: ['openai-responses/a', 'openai-responses/b'] } } })
  t.match(rejection(await rig.open('smart', { stop: 'END' }).done), { status: 400, message: /stop/ })
})

t.test('a request too large for the main thread reaches the second target whole', async (t) => {
  const rig = await startList(t, 'openai-chat', refuses(500))
  const content = 'é\n'.repeat(1.5e6)
  t.hasStrict(await rig.call('smart', { messages: [{ role: 'user', content }] }), { type: 'completed' })
  t.ok(JSON.parse(rig.provider.seen[1].body).contents[0].parts[0].text === content)
  await until(() => rig.daemon.gateway.admission.budget.used === 0)
})
