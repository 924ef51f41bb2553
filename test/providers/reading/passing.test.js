import t from 'tap'
import { forwardedHeaders } from '#built/providers/compile'
import { BIG, carrierOf, checkRows, compile, requestOf, targetOf, user } from '../../support/compiling.js'

const OURS = carrierOf('openai-chat', [{ type: 'reasoning', text: 'Hm', data: { field: 'reasoning' } }])
const HI = user('Hi')

t.test('every value goes on as it came', async (t) => {
  const rest = `"new":{"model":"kept", "n":[${BIG},1.0,1E3,"\\u00e9\\ud83d"]}`
  for (const api of ['anthropic', 'openai-responses']) {
    const { text, passedThrough } = compile(api, `{"stream":false,"model":"up/m",${rest},"stream":false}`, api)
    t.strictSame({ text, passedThrough }, { text: `{"stream":true,"model":"m",${rest}}`, passedThrough: true })
  }
  t.equal(compile('gemini', `{${rest}}`, 'gemini').text, `{${rest}}`)
})

const LIMITS = [
  { api: 'anthropic', body: { model: 'm', max_tokens: 7 }, limit: 7 },
  { api: 'openai-responses', body: { model: 'm', max_output_tokens: 70 }, limit: 70 },
  { api: 'openai-responses', body: { model: 'm' }, limit: undefined },
  { api: 'gemini', body: { generationConfig: { maxOutputTokens: 7 } }, limit: 7 },
  { api: 'gemini', body: { generation_config: { max_output_tokens: 7 } }, limit: 7 },
]
for (const { api, body, limit } of LIMITS) {
  t.equal(compile(api, body, api).outputLimit, limit, `the output limit of ${JSON.stringify(body)}`)
}

t.test("of a caller's headers, only the protocol's own go along, and only when passing through", async (t) => {
  const all = { 'anthropic-beta': 'new', 'session-id': 's', 'x-api-key': 'secret', cookie: 'secret' }
  t.strictSame(forwardedHeaders('openai-responses', all), { 'session-id': 's' })
  t.strictSame(forwardedHeaders('openai-chat', all), {})
  const headers = forwardedHeaders('anthropic', all)
  const sentTo = (protocol) => compile('anthropic', { model: 'm', messages: [HI] }, protocol, { headers }).headers
  t.strictSame([sentTo('anthropic'), sentTo('gemini')], [{ 'anthropic-beta': 'new' }, {}])
})

const thinking = (signature) => ({ type: 'thinking', thinking: 'Hm', signature })
const assistant = (...content) => ({ role: 'assistant', content })
const QUOTING = { type: 'tool_use', id: 'a', name: 'f', input: { signature: OURS } }

checkRows('anthropic', { model: 'up/m' }, [
  {
    name: "thinking that lastword made is removed whole, and Anthropic's own stays",
    to: 'anthropic',
    body: {
      messages: [
        HI,
        assistant(thinking(OURS), thinking('real'), { type: 'redacted_thinking', data: OURS }, QUOTING),
        user(OURS),
      ],
    },
    sent: { messages: [HI, assistant(thinking('real'), QUOTING), user(OURS)] },
  },
  {
    name: 'a message of nothing else goes with it',
    to: 'anthropic',
    body: { messages: [HI, assistant(thinking(OURS)), HI] },
    sent: { messages: [HI, HI] },
  },
  {
    name: "a platform's changes",
    to: 'anthropic',
    target: { platform: 'vertex-anthropic' },
    sent: { model: undefined, anthropic_version: 'vertex-2023-10-16', stream: true },
  },
])

const CALL = { type: 'function_call', call_id: 'a', name: 'f', arguments: '{}' }
const OUTPUT = { type: 'function_call_output', call_id: 'a', output: 'ok' }
const reasoning = (id, encrypted_content) => ({ type: 'reasoning', id, summary: [], encrypted_content })
const reference = (id) => ({ type: 'item_reference', id })
const items = {
  rs_lw_c_0: JSON.stringify(reasoning('rs_lw_c_0', OURS)),
  fc_lw_c_1: JSON.stringify({ ...CALL, id: 'fc_lw_c_1' }),
}

checkRows('openai-responses', { model: 'up/m' }, [
  {
    name: 'reasoning and ids that lastword made are removed',
    to: 'openai-responses',
    body: {
      input: [
        HI,
        reasoning(undefined, OURS),
        reasoning('rs_lw_c_0'),
        reasoning('rs_1', 'real'),
        { ...CALL, id: 'fc_lw_c_1' },
      ],
    },
    sent: { input: [HI, reasoning('rs_1', 'real'), CALL] },
  },
  {
    name: "references to lastword's items are resolved, and the provider's go on",
    to: 'openai-responses',
    items,
    body: { input: [reference('msg_1'), reference('rs_lw_c_0'), { id: 'fc_lw_c_1' }, OUTPUT] },
    sent: { input: [reference('msg_1'), CALL, OUTPUT] },
  },
  {
    name: 'references are resolved for a translation too',
    items,
    body: { input: [HI, reference('rs_lw_c_0'), reference('fc_lw_c_1'), OUTPUT] },
    holds: ['"reasoning":"Hm"', '"name":"f"'],
  },
  {
    name: 'an item that is gone',
    to: 'openai-responses',
    body: { input: [reference('msg_lw_c_9')] },
    refused: /store: false/,
  },
  { name: "a provider's item cannot be translated", body: { input: [reference('msg_1')] }, refused: /store: false/ },
  {
    name: 'one item twice',
    items,
    body: { input: [reference('fc_lw_c_1'), reference('fc_lw_c_1')] },
    refused: /more than one/,
  },
])

t.strictSame(
  requestOf('openai-responses', {
    model: 'm',
    input: [reference('msg_1'), reference('fc_lw_c_1'), { ...CALL, id: 'fc_lw_c_2' }],
  }).summary.references,
  ['fc_lw_c_1'],
  'the summary names the items that must be fetched',
)

const model = (...parts) => ({ role: 'model', parts })
const functionCall = { name: 'f', args: { id: 1 } }

checkRows('gemini', {}, [
  {
    name: "lastword's thoughts are removed, and its signatures give way to Google's placeholder",
    to: 'gemini',
    body: {
      contents: [
        model({ text: 'Hm', thought: true, thoughtSignature: OURS }, { text: 'Hi', thoughtSignature: OURS }),
        model({ text: '', thoughtSignature: OURS }),
        model({ functionCall, thought_signature: OURS }, { functionCall, thoughtSignature: 'real' }),
      ],
    },
    sent: {
      contents: [
        model({ text: 'Hi' }),
        model(
          { functionCall, thought_signature: 'skip_thought_signature_validator' },
          { functionCall, thoughtSignature: 'real' },
        ),
      ],
    },
  },
  {
    name: 'a model in the body follows the URL',
    to: 'gemini',
    body: { model: 'models/other' },
    sent: { model: 'models/m' },
  },
  {
    name: 'several candidates',
    to: 'gemini',
    body: { generation_config: { candidate_count: 2 } },
    refused: /candidateCount/,
  },
])

const FORWARDED = [
  {
    name: 'counting on Anthropic',
    api: 'anthropic',
    body: { model: 'up/m', messages: [HI, assistant(thinking(OURS))] },
    endpoint: '/messages/count_tokens',
    sent: { model: 'm', messages: [HI] },
  },
  {
    name: 'counting on Gemini',
    api: 'gemini',
    body: { generateContentRequest: { model: 'models/up/m', contents: [] } },
    endpoint: '/models/m:countTokens',
    sent: { generateContentRequest: { model: 'models/m', contents: [] } },
  },
  {
    name: 'embeddings',
    kind: 'embeddings',
    api: 'openai-chat',
    to: 'openai-responses',
    body: { model: 'up/m', input: [[1, 2]] },
    endpoint: '/embeddings',
    sent: { model: 'm', input: [[1, 2]] },
  },
  { name: 'no counting in another protocol', api: 'anthropic', to: 'gemini' },
  { name: 'no counting on a cloud that lacks it', api: 'anthropic', target: { platform: 'bedrock-anthropic' } },
  { name: 'no embeddings on Anthropic', kind: 'embeddings', api: 'openai-chat', to: 'anthropic' },
]

for (const { name, kind = 'count', api, to = api, target, body = { model: 'm' }, endpoint, sent } of FORWARDED) {
  const forward = () => requestOf(api, body).forward(kind, { target: targetOf(to, target), model: 'm' })
  if (endpoint) t.strictSame([forward().endpoint, JSON.parse(forward().body)], [endpoint, sent], name)
  else t.throws(forward, { code: 'not_found', message: /The upstream "up"/ }, name)
}

const AMBIGUOUS = [
  { name: 'a second limit', body: '{"model":"m","max_tokens":9,"max_tokens":99}', message: /more than once/ },
  { name: 'a limit in capitals', body: '{"model":"m","MAX_TOKENS":9}', message: /must be spelt max_tokens/ },
]
for (const { name, body, message } of AMBIGUOUS) {
  t.throws(() => compile('anthropic', body, 'anthropic'), { code: 'invalid_request', message }, name)
}
