import { packDetails } from '#built/providers/openai-chat/reasoning-details'
import { BIG, calling, checkRows, declared, FORM, PNG, result, user } from '../../support/compiling.js'

const HI = user('Hi')
const cache_control = { type: 'ephemeral', ttl: '1h' }
const CALLED = calling(null, { id: 'a', name: 'look' })
const turn = (more) => ({ messages: [HI, { ...CALLED, ...more }, result('a', 'ok')] })
const extra_content = { google: { thought_signature: 'SIGNED' } }
const OWN = {
  reasoning_content: 'Hm',
  reasoning_details: [{ type: 'reasoning.encrypted', data: 'SIGNED' }],
  extra_content,
  tool_calls: [{ ...CALLED.tool_calls[0], extra_content }],
}
const PACKED = packDetails([
  { type: 'reasoning', text: 'Hm', replay: { origin: 'anthropic@up:443', data: { signature: 'SIGNED' } } },
  { type: 'tool_call', id: 'a', name: 'look', arguments: '{}' },
])
const SCHEMA = { name: 'form', description: 'A form', schema: FORM, strict: false }

checkRows('openai-chat', { model: 'm', messages: [HI] }, [
  {
    name: 'audio',
    to: 'gemini',
    body: { messages: [user([{ type: 'input_audio', input_audio: { data: 'AAAA', format: 'wav' } }])] },
    holds: ['{"inlineData":{"mimeType":"audio/wav","data":"AAAA"}}'],
  },
  { name: 'a seed that is an object', body: { seed: {} }, refused: /^seed must be/ },
  { name: 'the usage chunk', body: { stream_options: { include_usage: true } }, reply: { includeUsage: true } },
  {
    name: 'a Chat upstream gets every setting',
    body: { top_k: 4, presence_penalty: 1, seed: 'BIG', user: 'u', min_p: 0.1, n: 1, logprobs: null },
    sent: { top_k: 4, presence_penalty: 1, user: 'u', min_p: 0.1, n: undefined },
    holds: [`"seed":${BIG}`],
  },
  {
    name: 'others do without the bookkeeping',
    to: 'anthropic',
    body: { user: 'u', store: false, seed: 1, frequency_penalty: 0 },
    lacks: ['"u"', 'store', 'seed', 'penalty'],
  },
  {
    name: 'and refuse what would change the answer',
    to: 'anthropic',
    body: { min_p: 0.1 },
    refused: /^min_p cannot be sent/,
  },
  {
    name: 'also where some protocols have it',
    to: 'anthropic',
    body: { presence_penalty: 1 },
    refused: /^presence_penalty cannot be sent/,
  },
  { name: 'several choices', body: { n: 2 }, refused: /^n is not supported/ },
  {
    name: 'a Responses upstream gets the hints',
    to: 'openai-responses',
    body: { service_tier: 'flex', prompt_cache_key: 'k' },
    sent: { service_tier: 'flex', prompt_cache_key: 'k' },
  },
  {
    name: "a schema's name and strictness",
    body: { response_format: { type: 'json_schema', json_schema: SCHEMA } },
    sent: { response_format: { type: 'json_schema', json_schema: SCHEMA } },
  },
  { name: 'JSON mode', to: 'gemini', body: { response_format: { type: 'json_object' } }, holds: ['application/json'] },
  {
    name: 'cache marks stay where they were put',
    to: 'anthropic',
    body: {
      messages: [
        { role: 'system', content: [{ type: 'text', text: 'Rules', cache_control }] },
        { ...HI, cache_control },
      ],
    },
    sent: {
      system: [{ type: 'text', text: 'Rules', cache_control }],
      messages: [user([{ type: 'text', text: 'Hi', cache_control }])],
    },
  },
  {
    name: "an image's detail",
    to: 'openai-responses',
    body: {
      messages: [user([{ type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}`, detail: 'low' } }])],
    },
    holds: ['"detail":"low"'],
  },
  { name: "a client's own reasoning goes to a Chat upstream as it came", body: turn(OWN), sent: turn(OWN) },
  { name: 'and to no other', to: 'anthropic', body: turn(OWN), lacks: ['Hm', 'SIGNED'] },
  {
    name: 'packed reasoning returns to its origin',
    to: 'anthropic',
    body: turn({ reasoning_content: 'Hm', reasoning_details: PACKED }),
    holds: ['"thinking":"Hm","signature":"SIGNED"'],
  },
  {
    name: 'and goes nowhere else',
    body: turn({ reasoning_content: 'Hm', reasoning_details: PACKED }),
    lacks: ['Hm', 'SIGNED'],
  },
  {
    name: 'an answered call with broken arguments goes on',
    to: 'gemini',
    body: turn(calling(null, { id: 'a', name: 'look', args: '{"x":' })),
    holds: ['{\\"x\\":'],
  },
  {
    name: 'a call without its result',
    body: { messages: [HI, { ...CALLED, content: 'Hm' }, HI] },
    refused: /^messages\[1\].tool_calls\[0\] is a tool call without/,
  },
  {
    name: 'errors use the name that the caller used',
    to: 'codex',
    body: { max_completion_tokens: 99 },
    refused: /^max_completion_tokens cannot be sent/,
  },
  {
    name: "an agent's limit on a server that takes none",
    to: 'codex',
    body: { max_completion_tokens: 16384 },
    sent: { max_output_tokens: undefined },
    leftOut: ['max_completion_tokens'],
  },
  {
    name: 'allowed tools',
    body: {
      tools: [declared('a'), declared('b')],
      tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'required', tools: [declared('b')] } },
    },
    sent: { tools: [declared('b')], tool_choice: 'required' },
  },
])
