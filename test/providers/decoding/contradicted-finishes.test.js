import t from 'tap'
import { PROTOCOLS } from '#built/providers/protocols'
import { call, completed, failed, incomplete, testTable, text } from '../../support/decoding.js'
import { anthropic as a, chat as c, DONE, data, gemini as g, responses as r } from '../../support/frames.js'

const HI = c.text('Hi')
const native = (word, finish_reason = 'stop') =>
  data({ choices: [{ delta: {}, finish_reason, native_finish_reason: word }] })
const spent = (completion_tokens) => c.usage({ completion_tokens }) + DONE

testTable(t, 'openai-chat', [
  ...[
    { word: 'max_output_tokens', reason: 'length' },
    { word: 'MAX_TOKENS', reason: 'length' },
    { word: 'SAFETY', reason: 'content_filter' },
    { word: 'refusal', reason: 'refusal' },
    { word: 'pause_turn', reason: 'pause' },
    { word: 'MALFORMED_FUNCTION_CALL', reason: 'malformed_tool_call' },
    { word: 'incomplete', reason: 'other' },
  ].map(({ word, reason }) => ({
    name: `the native word ${word}`,
    wire: HI + native(word) + DONE,
    verdict: incomplete(reason, { provider_reason: word }),
  })),
  {
    name: 'an unknown native word',
    wire: HI + native('all_good') + DONE,
    verdict: completed(undefined, { provider_reason: 'stop' }),
  },
  {
    name: 'a native word in a frame of its own',
    wire: HI + c.finish() + native('length', null) + DONE,
    verdict: incomplete('length'),
  },
  {
    name: 'a native word leaves a call without {}',
    wire: c.call({ name: 'f' }) + native('length', 'tool_calls'),
    verdict: incomplete('length', { content: [call('')] }),
  },
  {
    name: 'a native error',
    wire: HI + native('network_error'),
    verdict: failed('provider', { provider_reason: 'network_error' }),
  },
  {
    name: 'a finish that is an error keeps its text and usage',
    wire: data({ choices: [{ delta: { content: 'Hi' }, finish_reason: 'error' }], usage: { prompt_tokens: 3 } }),
    verdict: failed('provider', { content: [text('Hi')], usage: { input_tokens: 3 }, evidence: { terminal: true } }),
  },
  {
    name: "Groq's error",
    wire: HI + data({ choices: [{ finish_reason: 'stop' }], x_groq: { error: 'over_capacity' } }),
    verdict: failed('provider', { failure: { provider_code: 'over_capacity' } }),
  },
  {
    name: 'tool_calls without a call',
    wire: HI + c.finish('tool_calls') + c.finish() + DONE,
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a finish at the limit',
    wire: HI + c.finish() + spent(16),
    verdict: incomplete('length', { provider_reason: 'stop' }),
    outputLimit: 16,
  },
  { name: 'a finish below the limit', wire: HI + c.finish() + spent(15), verdict: completed(), outputLimit: 16 },
  {
    name: "a finish past the limit, as in a server's own tool loop",
    wire: HI + c.finish() + spent(17),
    verdict: completed(),
    outputLimit: 16,
  },
  {
    name: 'the limit comes before other reasons',
    wire: HI + c.finish('tool_calls') + spent(16),
    verdict: incomplete('length'),
    outputLimit: 16,
  },
  {
    name: 'the limit does not replace a short stop',
    wire: HI + c.finish('content_filter') + spent(16),
    verdict: incomplete('content_filter'),
    outputLimit: 16,
  },
  {
    name: 'the limit leaves a call without {}',
    wire: c.call({ name: 'f' }) + c.finish('tool_calls') + spent(16),
    verdict: incomplete('length', { content: [call('')] }),
    outputLimit: 16,
  },
])

const COMPACTED = { output_tokens: 16, iterations: [{ type: 'compaction', output_tokens: 4 }] }

testTable(t, 'anthropic', [
  { name: 'tool_use without a call', wire: a.start() + a.end('tool_use'), verdict: incomplete('malformed_tool_call') },
  {
    name: 'the limit is met without the compactions',
    wire: a.start() + a.end('end_turn', COMPACTED),
    verdict: incomplete('length'),
    outputLimit: 16,
  },
  {
    name: 'compactions do not count towards the limit',
    wire: a.start() + a.end('end_turn', COMPACTED),
    verdict: completed(),
    outputLimit: 20,
  },
])

testTable(t, 'openai-responses', [
  {
    name: 'completed at the limit',
    wire: r.end('completed', { usage: { output_tokens: 16 } }),
    verdict: incomplete('length'),
    outputLimit: 16,
  },
  {
    name: 'a message marked incomplete',
    wire: r.done(0, r.said('Hi', { status: 'incomplete' })) + r.end(),
    verdict: incomplete('other'),
  },
  { name: 'the turn has not ended', wire: r.end('completed', { end_turn: false }), verdict: incomplete('pause') },
  {
    name: 'the turn goes on with a call',
    wire: r.end('completed', { end_turn: false, output: [r.call('{}')] }),
    verdict: completed([call('{}')]),
  },
])

testTable(t, 'gemini', [
  {
    name: 'thoughts count towards the limit',
    wire: g.parts([], 'STOP', {}, { candidatesTokenCount: 6, thoughtsTokenCount: 10 }),
    verdict: incomplete('length'),
    outputLimit: 16,
  },
])

const LIMITS = [
  { protocol: 'openai-chat', body: { max_tokens: 9, max_completion_tokens: 7 }, limit: 7 },
  { protocol: 'openai-chat', body: { max_tokens: -1 }, limit: undefined },
  { protocol: 'openai-responses', body: { max_output_tokens: 7 }, limit: 7 },
  { protocol: 'anthropic', body: { max_tokens: 7 }, limit: 7 },
  { protocol: 'gemini', body: { generationConfig: { maxOutputTokens: 7 } }, limit: 7 },
  { protocol: 'gemini', body: { generation_config: { max_output_tokens: 7 } }, limit: 7 },
]
for (const { protocol, body, limit } of LIMITS)
  t.equal(PROTOCOLS[protocol].outputLimit(body), limit, JSON.stringify(body))
