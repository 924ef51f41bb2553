import t from 'tap'
import { MODELS } from '#built/server/demo/models'
import { HI, outcome, send, startRig, until } from '../support/rig.js'

const UPSTREAMS = ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini', 'demo-converse']
const ENDINGS = {
  hello: 'completed stop',
  reasoning: 'completed stop',
  tool: 'completed tool_calls',
  length: 'incomplete length',
  cut: 'interrupted eof',
  'cut-frame': 'interrupted eof',
  'cut-terminal': 'interrupted eof',
  'cut-accounting': 'interrupted eof',
  'cut-tool': 'interrupted eof',
  reset: 'interrupted transport',
  error: 'failed provider',
  'rate-limit': 'failed http',
}

t.strictSame(Object.keys(MODELS), [...Object.keys(ENDINGS), 'silence', 'hang'], 'every model is accounted for')

for (const upstream of UPSTREAMS) {
  t.test(upstream, async (t) => {
    const rig = await startRig(t)
    const endingOf = async (model) => {
      const { type, reason } = await rig.call(`${upstream}/${model}`)
      return [model, `${type} ${reason}`]
    }
    const usageComesLast = upstream === 'demo' || upstream === 'demo-converse'
    t.strictSame(Object.fromEntries(await Promise.all(Object.keys(ENDINGS).map(endingOf))), {
      ...ENDINGS,
      ...(usageComesLast && { 'cut-accounting': 'completed stop' }),
    })

    const tools = [{ name: 'get_weather', parameters: { type: 'object' } }]
    const messages = [...HI]
    const turn = async (...more) => {
      messages.push(...more)
      const { message } = await rig.call(`${upstream}/tool`, { tools, messages })
      messages.push(message)
      return message.content.at(-1)
    }
    const first = await turn()
    const answer = await turn(
      { role: 'tool', tool_call_id: first.id, content: 'Sun' },
      { role: 'user', content: 'A reminder' },
    )
    t.equal(answer.text, 'It is sunny in Paris.', 'a result is answered, also with a reminder after it')
    t.not((await turn(...HI)).id, first.id, 'a later call has another id')
  })
}

t.test('hang is silent until it is cancelled', async (t) => {
  const rig = await startRig(t)
  const { reply, done } = rig.open('demo/hang')
  await until(() => reply.headers)
  const path = `/v1/calls/${reply.headers['x-lastword-id']}`
  await until(async () => JSON.parse((await rig.get(path)).text).evidence.bytes > 0)
  await send(rig.daemon.url, { method: 'DELETE', path }).done
  const { type, reason, deltas } = outcome(await done)
  t.strictSame({ type, reason, deltas }, { type: 'interrupted', reason: 'cancelled', deltas: [] })
})

t.test('the routes that generate nothing', async (t) => {
  const rig = await startRig(t)
  const post = async (path, body) => JSON.parse((await send(rig.daemon.url, { path, body }).done).text)
  t.match(await post('/v1/messages/count_tokens', { model: 'demo-anthropic/hello', messages: HI }), {
    input_tokens: 12,
  })
  t.match(await post('/v1beta/models/demo-gemini/hello:countTokens', { contents: [] }), { totalTokens: 12 })
  t.match(await post('/v1/embeddings', { model: 'demo/hello', input: ['a', 'b'] }), {
    data: [{ index: 0 }, { index: 1, embedding: Array }],
  })
})
