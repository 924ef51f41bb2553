import t from 'tap'
import { answerAsDemo } from '#built/server/demo/demo'
import { anthropic as a, chat as c, DONE, gemini as g, responses as r } from '../support/frames.js'
import { HI, sends, startRig } from '../support/rig.js'
import { FORMATS, scenario } from '../support/upstream-streams.js'

/** For each protocol, a call that is signed or follows signed reasoning. */
const SIGNED = {
  'openai-chat': [
    c.delta({ reasoning_details: [{ type: 'reasoning.encrypted', data: 'SIGNED' }] }),
    c.call({ id: 'c', name: 'f', args: '{}' }),
    c.finish('tool_calls') + DONE,
  ],
  'openai-responses': [
    r.done(0, { type: 'reasoning', id: 'rs', summary: [], encrypted_content: 'SIGNED' }),
    r.done(1, r.call('{}')),
    r.end(),
  ],
  anthropic: [
    a.start(),
    a.block(0, { type: 'thinking', thinking: 'Hm', signature: 'SIGNED' }),
    a.block(1, { type: 'tool_use', id: 'c', name: 'f', input: {} }),
    a.end('tool_use'),
  ],
  gemini: [g.parts([{ functionCall: { id: 'c', name: 'f' }, thoughtSignature: 'SIGNED' }], 'STOP')],
}

/** For each route, a request with the given history, and the history after an answer and its call's result. */
const ROUTES = {
  'openai-chat': {
    request: (model, messages = HI) => ({ path: '/v1/chat/completions', body: { model, messages } }),
    next: ({ choices: [{ message }] }) => [...HI, message, { role: 'tool', tool_call_id: 'c', content: 'RESULT' }],
  },
  'openai-responses': {
    request: (model, input = HI) => ({ path: '/v1/responses', body: { model, input } }),
    next: ({ output }) => [...HI, ...output, { type: 'function_call_output', call_id: 'c', output: 'RESULT' }],
  },
  anthropic: {
    request: (model, messages = HI) => ({ path: '/v1/messages', body: { model, messages, max_tokens: 99 } }),
    next: ({ content }) => [
      ...HI,
      { role: 'assistant', content },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: 'RESULT' }] },
    ],
  },
  gemini: {
    request: (model, more = []) => ({
      path: `/v1beta/models/${model}:generateContent`,
      body: { contents: [{ role: 'user', parts: [{ text: 'Hi' }] }, ...more] },
    }),
    next: ({ candidates: [{ content }] }) => [
      { ...content, role: 'model' },
      { role: 'user', parts: [{ functionResponse: { id: 'c', name: 'f', response: { output: 'RESULT' } } }] },
    ],
  },
}

const rig = await startRig(t, { upstream: { max_tokens: 99 } })

async function ask(api, protocol, frames, history) {
  rig.provider.answer = sends(frames.join(''))
  const { status, text } = await rig.open('', {}, ROUTES[api].request(`${protocol}/m`, history)).done
  return { status, json: JSON.parse(text), sent: String(rig.provider.seen.at(-1).body) }
}

for (const api of FORMATS) {
  t.test(`${api}: a signature returns to its origin alone, and nothing of lastword's goes upstream`, async (t) => {
    for (const first of FORMATS) {
      const history = ROUTES[api].next((await ask(api, first, SIGNED[first])).json)
      for (const second of FORMATS) {
        const { status, sent } = await ask(api, second, scenario(second, 'text'), history)
        t.strictSame(
          {
            status,
            result: /RESULT/.test(sent),
            signed: /"SIGNED"/.test(sent),
            ours: /lastword|bGFzdHdvcmQt|_lw_/.test(sent),
          },
          { status: 200, result: true, signed: first === second, ours: false },
          `${first}, then ${second}`,
        )
      }
    }
  })
}

t.test("without streaming, an answer's reasoning also carries the replay data of its last text", async (t) => {
  const [reasoning] = SIGNED['openai-responses']
  const phased = [reasoning, r.done(1, r.said('Hi', { phase: 'final_answer' })), r.end()]
  const signedLast = [
    g.parts(
      [
        { text: 'Hm', thought: true },
        { text: 'Hi', thoughtSignature: 'SIGNED' },
      ],
      'STOP',
    ),
  ]
  for (const { api, protocol, frames, kept } of [
    { api: 'anthropic', protocol: 'openai-responses', frames: phased, kept: /"id":"msg".*"phase":"final_answer"/ },
    { api: 'openai-responses', protocol: 'gemini', frames: signedLast, kept: /"Hi","thoughtSignature":"SIGNED"/ },
  ]) {
    const answer = ROUTES[api].next((await ask(api, protocol, frames)).json).slice(0, -1)
    t.match((await ask(api, protocol, scenario(protocol, 'text'), [...answer, ...HI])).sent, kept, api)
  }
})

t.test('a tool turn works for a Chat client that drops reasoning_details', async (t) => {
  for (const protocol of FORMATS) {
    const history = ROUTES['openai-chat'].next((await ask('openai-chat', protocol, SIGNED[protocol])).json)
    history[1].reasoning_details = undefined
    t.match(await ask('openai-chat', protocol, scenario(protocol, 'text'), history), { status: 200, sent: /RESULT/ })
  }
})

t.test('a Responses client can refer to the items of a translated reply', async (t) => {
  const { output } = (await ask('openai-responses', 'anthropic', SIGNED.anthropic)).json
  const history = ROUTES['openai-responses'].next({ output: output.map(({ id }) => ({ type: 'item_reference', id })) })
  const { sent } = await ask('openai-responses', 'anthropic', scenario('anthropic', 'text'), history)
  t.match(sent, /"SIGNED".*"tool_use".*RESULT/)
})

t.test("a reference to an item of the demo's is passed through, like any provider's", async (t) => {
  rig.provider.answer = answerAsDemo
  const post = (input) => rig.open('', {}, ROUTES['openai-responses'].request('openai-responses/tool', input)).done
  const { output } = JSON.parse((await post()).text)
  const history = ROUTES['openai-responses'].next({ output: output.map(({ id }) => ({ type: 'item_reference', id })) })
  t.match(await post(history), { status: 200, text: /It is sunny/ })
})
