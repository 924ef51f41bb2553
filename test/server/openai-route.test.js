import t from 'tap'
import { answerAsDemo } from '#built/server/demo/demo'
import { jsonReply } from '#built/server/demo/fake'
import { anthropic as a, chat, DONE } from '../support/frames.js'
import { assertHas, PROTOCOLS, saying, wireOf } from '../support/reading.js'
import { HI, rejection, SSE, sends, startRig, until } from '../support/rig.js'

const path = '/v1/chat/completions'
const rig = await startRig(t)
const ask = (model, body) => rig.open(model, body, { path }).done
const sent = () => JSON.parse(rig.provider.seen.at(-1).body)
const chunksOf = ({ text }) => [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json))
const tools = [{ type: 'function', function: { name: 'get_weather' } }]

t.test('what real clients add does no harm', async (t) => {
  const noise = {
    user: 'u',
    metadata: {},
    store: false,
    n: 1,
    seed: 1,
    frequency_penalty: 0,
    logit_bias: null,
    tools: [],
    tool_choice: 'auto',
    parallel_tool_calls: false,
  }
  const messages = [
    { role: 'developer', content: [{ type: 'text', text: 'Be brief' }] },
    { ...HI[0], name: 'ann' },
  ]
  for (const protocol of PROTOCOLS) {
    rig.provider.answer = sends(wireOf(protocol, saying('Hi')))
    t.equal((await ask(`${protocol}/m`, { ...noise, messages })).status, 200, protocol)
    t.equal(sent().seed, protocol === 'openai-chat' ? 1 : undefined)
    t.match(rig.provider.seen.at(-1).body, /Be brief/)
  }
})

t.test('fields are mapped, passed on or refused', async (t) => {
  const content = [
    { type: 'image_url', image_url: { url: 'https://a/b.png' } },
    { type: 'file', file: { file_data: 'data:application/pdf;base64,AA' } },
  ]
  const response_format = { type: 'json_schema', json_schema: { name: 'x', strict: true, schema: { type: 'object' } } }
  for (const [protocol, body, expected] of [
    [
      'anthropic',
      { max_completion_tokens: 7, stop: 'x', response_format, reasoning_effort: 'none' },
      { max_tokens: 7, stop_sequences: ['x'], output_config: { format: {} }, thinking: { type: 'disabled' } },
    ],
    [
      'anthropic',
      { messages: [{ role: 'user', content }] },
      { messages: [{ content: [{ type: 'image' }, { type: 'document' }] }] },
    ],
    [
      'anthropic',
      { tools, tool_choice: tools[0] },
      { tools: [{ input_schema: { type: 'object' } }], tool_choice: { name: 'get_weather' } },
    ],
    [
      'gemini',
      { response_format: { type: 'json_object' } },
      { generationConfig: { responseMimeType: 'application/json', maxOutputTokens: 99 } },
    ],
    ['openai-chat', { response_format }, { response_format }],
    ['openai-responses', { response_format }, { text: { format: response_format.json_schema } }],
    ['openai-chat', { presence_penalty: 1, top_k: 4 }, { presence_penalty: 1, top_k: 4 }],
    ['anthropic', { presence_penalty: 1 }, /presence_penalty cannot be sent to the upstream "anthropic"/],
    ['anthropic', { response_format: { type: 'json_object' } }, /json_object/],
    ['openai-chat', { logprobs: true }, /logprobs is not supported/],
  ]) {
    const reply = await ask(`${protocol}/m`, body)
    if (expected instanceof RegExp)
      t.match(rejection(reply), { status: 400, type: 'invalid_request_error', message: expected })
    else t.doesNotThrow(() => assertHas(sent(), expected))
  }
})

t.test('a tool loop works with and without reasoning_details', async (t) => {
  rig.provider.answer = answerAsDemo
  for (const protocol of PROTOCOLS) {
    const { message } = JSON.parse((await ask(`${protocol}/tool`, { tools })).text).choices[0]
    for (const reasoning_details of [message.reasoning_details, undefined]) {
      const messages = [
        ...HI,
        { ...message, reasoning_details },
        { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'sunny' },
      ]
      t.match((await ask(`${protocol}/tool`, { tools, messages })).text, /It is sunny/, protocol)
      t.equal(
        /ZGVtby|reasoning_content/.test(rig.provider.seen.at(-1).body),
        reasoning_details !== undefined,
        'replay returns if it was kept',
      )
    }
  }
})

t.test('replay keeps its order, and an edit wins', async (t) => {
  const thinking = (index) => a.block(index, { type: 'thinking', thinking: 'hé', signature: `s${index}` })
  rig.provider.answer = sends(a.start() + thinking(0) + a.text(1, 'A') + thinking(2) + a.text(3, 'B') + a.end())
  const { reasoning_details } = chunksOf(await ask('anthropic/m', { stream: true })).at(-1).choices[0].delta
  const resend = async (content) => {
    await ask('anthropic/m', { messages: [...HI, { role: 'assistant', content, reasoning_details }, ...HI] })
    return sent().messages[1].content.map((block) => block.text ?? block.thinking + block.signature)
  }
  t.strictSame(await resend('AB'), ['hés0', 'A', 'hés2', 'B'])
  t.strictSame(await resend('Edited'), ['hés0', 'Edited'])
})

t.test('endings', async (t) => {
  const stream = (wire) => {
    rig.provider.answer = sends(wire)
    return ask('openai-chat/m', { stream: true, stream_options: { include_usage: true } })
  }
  const counted = chunksOf(
    await stream(chat.finish() + chat.usage({ prompt_tokens: 3, prompt_tokens_details: { cached_tokens: 2 } })),
  )
  t.strictSame(
    counted.at(-1).usage,
    { prompt_tokens: 3, prompt_tokens_details: { cached_tokens: 2 } },
    'no zero is invented',
  )
  for (const [wire, finish_reason, reason] of [
    [chat.delta({ refusal: 'No' }, 'stop'), 'content_filter', 'refusal'],
    [chat.call({ id: 'c', name: 'f', args: '{' }) + chat.finish('tool_calls'), 'length', 'malformed_tool_call'],
  ]) {
    t.hasStrict(chunksOf(await stream(wire)).at(-1), {
      choices: [{ finish_reason }],
      lastword: { type: 'incomplete', reason },
    })
  }
  const cut = await stream(chat.text('Hi') + DONE)
  t.hasStrict(chunksOf(cut).at(-1), {
    error: { type: 'interrupted', code: 'eof' },
    lastword: { evidence: { terminal: false } },
  })
  t.notMatch(cut.text, /data: \[DONE\]|"finish_reason":"/)
  rig.provider.answer = () => jsonReply(200, {})
  t.hasStrict(await ask('openai-chat/m', { stream: true }), { status: 502, headers: { 'x-should-retry': 'false' } })
})

t.test('the first heartbeat sends the headers', async (t) => {
  const rig = await startRig(t, { config: { heartbeat_seconds: 0.02 } })
  let held
  rig.provider.answer = (_, response) => {
    held = response
  }
  const { reply, done } = rig.open('openai-chat/m', { stream: true }, { path })
  await until(() => held && reply.text.includes('"delta":{}'))
  held.writeHead(429, SSE).end()
  t.hasStrict(chunksOf(await done).at(-1), { error: { type: 'failed', code: 'http' } })
})

t.test('an upstream that is down or silent hides no other models', async (t) => {
  rig.provider.answer = (request) => {
    if (request.headers['x-api-key']) return undefined
    return request.headers['x-goog-api-key'] ? jsonReply(500, {}) : jsonReply(200, [{ id: 'a/b' }])
  }
  const ids = JSON.parse((await rig.get('/v1/models')).text).data.map(({ id }) => id)
  t.strictSame(
    ids.filter((id) => !id.startsWith('demo/')),
    ['openai-chat/a/b', 'openai-responses/a/b'],
  )
  t.strictSame(
    rig.logs.slice(-2).map(({ upstream }) => upstream),
    ['gemini', 'anthropic'],
    'and no local server was dialled',
  )
})
