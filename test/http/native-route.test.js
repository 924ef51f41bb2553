import { Ajv2020 } from 'ajv/dist/2020.js'
import t from 'tap'
import { chat, DONE } from '../support/frames.js'
import { HI, sends, startRig } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + chat.usage({ prompt_tokens: 12 }) + DONE)
const BODY = JSON.stringify({ model: CHAT, messages: HI })

t.test('stream: false gives the verdict alone', async (t) => {
  const rig = await startRig(t)
  for (const { model, status, type } of [
    { model: 'hello', status: 200, type: 'completed' },
    { model: 'length', status: 200, type: 'incomplete' },
    { model: 'error', status: 502, type: 'failed' },
    { model: 'cut', status: 502, type: 'interrupted' },
  ]) {
    const reply = await rig.open(`demo/${model}`, { stream: false }).done
    t.hasStrict(
      { status: reply.status, ...JSON.parse(reply.text) },
      { status, type, id: reply.headers['x-request-id'] },
    )
  }
})

t.test("a model's name of any script stays text in a header", async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = HELLO
  t.equal((await rig.open('openai-chat/模型').done).headers['x-lastword-model'], 'openai-chat/%E6%A8%A1%E5%9E%8B')
})

t.test('every event that is sent fits the OpenAPI document', async (t) => {
  const rig = await startRig(t, { config: { heartbeat_seconds: 0.005 } })
  const { components } = JSON.parse((await rig.get('/openapi.json')).text)
  const validator = (name) =>
    new Ajv2020({ strict: false }).compile({ components, $ref: `#/components/schemas/${name}` })
  const calls = await Promise.all(
    ['hello', 'tool', 'length', 'error', 'cut'].map((model) => rig.call(`demo-anthropic/${model}`)),
  )
  const events = calls.flatMap((call) => call.events)
  const isEvent = validator('Event')
  t.strictSame(
    events.filter((event) => !isEvent(event)),
    [],
  )
  t.equal(new Set(events.map(({ type }) => type)).size, 10, 'all but refusal were seen')
  t.strictSame(
    [JSON.parse(BODY), { model: CHAT }].map((request) => validator('Request')(request)),
    [true, false],
  )
})
