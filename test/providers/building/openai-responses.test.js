import t from 'tap'
import {
  AGENT,
  after,
  assistant,
  built,
  CHAT_ROUTE,
  calling,
  FAILED_WITH_IMAGE,
  HI,
  image,
  pdf,
  replayOf,
  result,
  system,
  testBodies,
  tools,
  user,
} from '../../support/building.js'
import { responses as r } from '../../support/frames.js'

const THOUGHT = { type: 'reasoning', id: 'rs', summary: [], encrypted_content: 'e' }
const step = (item, ...answer) => ({
  messages: [
    HI,
    calling('c', '{}', replayOf('openai-responses', { item: { id: 'i', call_id: 'c', ...item } })),
    result('c', ...answer),
  ],
})

testBodies(t, 'openai-responses', [
  {
    name: 'settings',
    request: { max_tokens: 16, reasoning: { effort: 'high' }, tools },
    sent: {
      max_output_tokens: 16,
      store: false,
      reasoning: { effort: 'high', summary: 'auto' },
      tools: [{ strict: false }],
    },
  },
  {
    name: 'system',
    dialect: 'openai',
    request: { messages: [{ role: 'system', content: 'Be brief' }, HI] },
    sent: { instructions: undefined, input: [{ role: 'developer' }, { role: 'user' }] },
  },
  { name: 'stop', request: { stop: 'x' }, refused: /^stop cannot be sent/ },
  { name: 'a tiny limit', request: { max_tokens: 1 }, refused: /max_tokens.*minimum is 16/ },
  {
    name: 'media',
    request: user(image, pdf, { type: 'file', url: 'https://a' }),
    sent: { input: [{ content: [{ image_url: image.url }, { file_data: pdf.url }, { file_url: 'https://a' }] }] },
  },
  {
    name: 'a failed result with an image',
    request: FAILED_WITH_IMAGE,
    sent: { input: [{}, {}, { output: [{ text: 'Error: bad' }, { type: 'input_image' }] }] },
  },
  {
    name: 'reasoning, phases and ids return',
    request: after(
      'openai-responses',
      r.end('completed', {
        output: [
          THOUGHT,
          r.said('a', { phase: 'commentary' }),
          r.said('b', { id: 'm2', phase: 'final_answer' }),
          r.call('{}'),
        ],
      }),
    ),
    sent: {
      input: [
        {},
        THOUGHT,
        { id: 'msg', phase: 'commentary' },
        { id: 'm2', phase: 'final_answer' },
        { id: 'fc', call_id: 'c' },
        {},
      ],
    },
  },
  {
    name: 'without its reasoning an item has no id',
    request: after(
      'openai-responses',
      r.end('completed', { output: [{ ...THOUGHT, encrypted_content: null }, r.call('{}')] }),
    ),
    sent: { input: [{}, { type: 'function_call', id: undefined }, {}] },
  },
  {
    name: 'a partial that ends in reasoning',
    request: after('openai-responses', r.done(0, THOUGHT)),
    sent: { input: [{ role: 'user' }, { role: 'user' }] },
  },
  { protocol: 'codex', name: 'Codex: a limit', request: { max_tokens: 99 }, refused: /max_tokens cannot be sent/ },
  {
    protocol: 'codex',
    name: 'Codex: nothing from public Responses',
    request: after('openai-responses', r.end('completed', { output: [THOUGHT, r.call('{}')] })),
    sent: { input: [{}, { type: 'function_call', id: undefined }, {}] },
  },
  {
    name: 'other servers need the role system',
    request: { messages: [system('S'), HI] },
    sent: { input: [{ role: 'system' }, {}] },
  },
  {
    name: 'no summary',
    quirks: { reasoning_summary: false },
    request: { reasoning: { effort: 'low' } },
    sent: { reasoning: { effort: 'low', summary: undefined } },
  },
  {
    name: "a Chat client's settings",
    request: {
      ...CHAT_ROUTE,
      ...user({ ...image, detail: 'low' }),
      service_tier: 'flex',
      prompt_cache_key: 'k'.repeat(65),
      safety_identifier: 's',
      verbosity: 'low',
      seed: 1,
    },
    sent: {
      input: [{ content: [{ detail: 'low' }] }],
      service_tier: 'flex',
      prompt_cache_key: /^\w{64}$/,
      safety_identifier: 's',
      text: { verbosity: 'low' },
      seed: undefined,
    },
  },
  {
    name: "an agent's probe",
    request: { ...AGENT, max_tokens: 1, stop: 'x' },
    sent: { max_output_tokens: 16 },
    leftOut: ['stop', 'max_tokens'],
  },
  {
    name: "an agent's sampling for a reasoning model",
    model: 'gpt-5.5',
    request: { ...AGENT, temperature: 1, top_p: 0.95 },
    sent: { temperature: undefined, top_p: undefined },
    leftOut: ['top_p'],
  },
  {
    name: "an agent's reasoning for an older model",
    model: 'gpt-4.1',
    request: { ...AGENT, reasoning: { effort: 'high' } },
    sent: { reasoning: undefined },
    leftOut: ['reasoning'],
  },
  {
    name: 'a custom call',
    request: step({ type: 'custom_tool_call', name: 'f', input: 'x' }),
    sent: {
      input: [
        {},
        { type: 'custom_tool_call', call_id: 'c', input: 'x', id: undefined },
        { type: 'custom_tool_call_output', call_id: 'c', output: 'ok' },
      ],
    },
  },
  {
    name: 'a failed patch',
    request: step({ type: 'apply_patch_call' }, 'no', { is_error: true }),
    sent: { input: [{}, {}, { type: 'apply_patch_call_output', status: 'failed', output: 'no' }] },
  },
  {
    name: 'a shell call',
    request: step({ type: 'shell_call' }),
    sent: { input: [{}, {}, { type: 'shell_call_output', output: [{ stdout: 'ok', outcome: { exit_code: 0 } }] }] },
  },
  {
    name: "a shell call, in the API's own form",
    request: step({ type: 'shell_call' }, '[{"outcome":{"type":"timeout"}}]'),
    sent: { input: [{}, {}, { output: [{ outcome: { type: 'timeout' } }] }] },
  },
  {
    name: 'a local shell call',
    request: step({ type: 'local_shell_call' }),
    sent: { input: [{}, {}, { type: 'local_shell_call_output', call_id: 'c', output: 'ok' }] },
  },
  {
    name: 'a computer call',
    request: step({ type: 'computer_call' }, [image]),
    sent: { input: [{}, {}, { output: { type: 'computer_screenshot', image_url: image.url } }] },
  },
  {
    name: 'a computer call without a screenshot',
    request: step({ type: 'computer_call' }),
    refused: /result of "c" .* a screenshot/,
  },
  {
    name: "Codex: an agent's limit and key",
    protocol: 'codex',
    request: { ...AGENT, max_tokens: 32000, prompt_cache_key: 'k', messages: [system('S'), HI] },
    sent: { max_output_tokens: undefined, prompt_cache_key: 'k', input: [{ role: 'developer' }, {}] },
    leftOut: ['max_tokens'],
    yields: { headers: { 'session-id': 'k' } },
  },
  {
    name: 'Codex: a key that no header takes',
    protocol: 'codex',
    request: { extra: { prompt_cache_key: 'a\r\nb' } },
    yields: { headers: { 'session-id': /^\w{64}$/ } },
  },
  ...[
    { model: 'gpt-5-mini', asked: 'none', effort: 'minimal', leftOut: ['reasoning.effort', 'temperature'] },
    { model: 'gpt-6-astra', asked: 'none', effort: 'low', leftOut: ['reasoning.effort', 'temperature'] },
    { model: 'gpt-5.5', asked: 'none', effort: 'none', leftOut: [] },
    { model: 'gpt-5.5', asked: 'max', effort: 'xhigh' },
    { model: 'gpt-5.1', asked: 'xhigh', effort: 'high' },
    { model: 'gpt-5.6-sol', asked: 'minimal', effort: 'low' },
    { model: 'gpt-5.6-sol', asked: 'max', effort: 'max' },
    { model: 'o3', asked: 'max', effort: 'high' },
  ].map(({ model, asked, effort, leftOut = ['temperature'] }) => ({
    name: `an agent's effort ${asked} on ${model}`,
    model,
    request: { ...AGENT, temperature: 0, reasoning: { effort: asked } },
    sent: { reasoning: { effort } },
    leftOut,
  })),
])

const sessionOf = (...messages) => built('codex', { messages }).headers['session-id']
t.equal(sessionOf(HI, assistant('a'), HI), sessionOf(HI), 'Codex: a conversation keeps its session')
t.not(sessionOf({ role: 'user', content: 'Bye' }), sessionOf(HI), 'Codex: another conversation has another')
