// What must hold with a real server. `ask` resolves with the verdict, plus its `text`, `reasoning` and `calls`.
import assert from 'node:assert/strict'
import { assertHas } from '../support/decoding.js'
import { AFTER_RESULT, GREETING, THOUGHT } from './model.js'

const closed = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const tools = [
  { name: 'weather', parameters: closed({ city: { type: 'string' } }) },
  { name: 'clock', parameters: closed({}) },
]
const user = (content) => ({ role: 'user', content })
const COMPLETED = { type: 'completed', reason: 'stop' }
const AT_LIMIT = { type: 'incomplete', reason: 'length' }

/** Rows with `expected` are one call. */
export const CASES = [
  { name: 'an answer', prompt: 'Hi', expected: { ...COMPLETED, text: GREETING, usage: { output_tokens: 6 } } },
  { name: 'reasoning', prompt: '#think', expected: { ...COMPLETED, text: GREETING, reasoning: THOUGHT } },
  { name: 'the limit in text', prompt: '#forever', request: { max_tokens: 16 }, expected: AT_LIMIT },
  { name: 'the limit in a call', prompt: '#half', request: { max_tokens: 16, tools }, expected: AT_LIMIT },
  {
    name: 'the limit in a second call',
    prompt: '#more',
    request: { max_tokens: 16, tools, parallel_tool_calls: true },
    expected: AT_LIMIT,
  },
  {
    name: 'a tool loop',
    async run({ ask }) {
      const first = await ask('#call', { tools })
      assertHas(first, { type: 'completed', calls: [{ name: 'weather', arguments: /"city": ?"Kyoto"/ }] })
      const result = { role: 'tool', tool_call_id: first.calls[0].id, content: 'sunny' }
      assertHas(await ask([user('#call'), first.message, result], { tools }), { ...COMPLETED, text: AFTER_RESULT })
    },
  },
  {
    name: 'instructions reach the model',
    async run({ ask }) {
      const bare = await ask('Hi')
      const instructed = await ask([{ role: 'system', content: 'x'.repeat(50) }, user('Hi')])
      assert.ok(instructed.usage.input_tokens >= bare.usage.input_tokens + 50)
    },
  },
  {
    name: 'reasoning goes back',
    async run({ ask }) {
      const { message } = await ask('#think')
      const inputTokens = async (content) =>
        (await ask([user('a'), { ...message, content }, user('b')])).usage.input_tokens
      assert.ok((await inputTokens(message.content)) > (await inputTokens(GREETING)))
    },
  },
  setting('no reasoning', '#think', { reasoning: { effort: 'none' } }, ({ reasoning }) => reasoning === ''),
  setting('the most effort', '#think', { reasoning: { effort: 'xhigh' } }, ({ reasoning }) => reasoning === THOUGHT),
  setting('no tool', '#call', { tools, tool_choice: 'none' }, ({ calls }) => calls.length === 0),
  setting(
    'a named tool',
    '#call',
    { tools, tool_choice: { name: 'clock' } },
    ({ calls }) => calls[0]?.name === 'clock',
  ),
  setting(
    'a schema',
    'Hi',
    { output_schema: closed({ ok: { enum: ['yes'] } }) },
    ({ text }) => JSON.parse(text).ok === 'yes',
  ),
  {
    name: 'calls back to back',
    async run({ ask }) {
      for (let count = 0; count < 50; count++) assertHas(await ask('Hi'), COMPLETED)
    },
  },
  {
    name: 'a caller leaves, and the only slot is free again',
    async run({ ask }) {
      const caller = new AbortController()
      await assert.rejects(ask('#forever', {}, { onText: () => caller.abort(), signal: caller.signal }), /abort/)
      assertHas(await ask('Hi'), COMPLETED)
    },
  },
  {
    // The last, since it ends the server.
    name: 'the server is killed',
    async run({ ask, server }) {
      assertHas(await ask('#forever', {}, { onText: server.kill }), { type: 'interrupted', text: /^Time:/ })
      await server.exited
      assertHas(await ask('Hi'), { type: 'failed', reason: 'unreachable' })
    },
  },
]

/** A setting takes effect, is refused, or spoils the answer visibly. The provider never answers it with an HTTP error. */
function setting(name, prompt, request, tookEffect) {
  const run = async ({ ask }) => {
    const outcome = await ask(prompt, { max_tokens: 200, ...request })
    const isSound = outcome.type === 'completed' ? tookEffect(outcome) : outcome.reason !== 'http'
    assert.ok(isSound, JSON.stringify(outcome))
  }
  return { name: `a setting: ${name}`, run }
}
