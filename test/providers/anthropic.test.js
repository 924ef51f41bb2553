import t from 'tap'
import { anthropic as a, event } from '../support/frames.js'
import {
  BROKEN,
  call,
  completed,
  failed,
  incomplete,
  interrupted,
  testTable,
  text,
  UNFRAMED,
  VIOLATION,
} from '../support/reading.js'

const HI = a.start() + a.text(0, 'Hi')
const TOOL = { type: 'tool_use', id: 'c', name: 'f', input: {} }
const SEARCH = { type: 'server_tool_use', id: 's', name: 'web_search', input: {} }
const THINKING =
  a.open(0, { type: 'thinking' }) +
  a.delta(0, { type: 'thinking_delta', thinking: 'hm' }) +
  a.delta(0, { type: 'signature_delta', signature: 's' })

testTable(t, 'anthropic', {
  'text, with the body still open': [
    HI + a.end(),
    completed([text('Hi')], { provider_reason: 'end_turn', provider: { id: 'msg' } }),
    { ending: null },
  ],
  'the exception: a clean end after the reason': [
    HI + a.reason(),
    completed([text('Hi')], { evidence: { terminal: true, body: 'ended', layer: null } }),
  ],
  'no exception on a break': [HI + a.reason(), interrupted({ reason: 'transport' }), { ending: BROKEN }],
  'no exception without framing': [HI + a.reason(), interrupted({ reason: 'eof' }), { ending: UNFRAMED }],
  'no exception at shutdown': [HI + a.reason(), interrupted({ reason: 'shutdown' }), { ending: { how: 'shutdown' } }],
  'no exception with pending bytes': [`${HI + a.reason()}e`, interrupted()],
  'no exception inside a block': [
    a.start() + a.open(0, TOOL) + a.reason('tool_use'),
    interrupted({ content: [call('')] }),
  ],
  'an error after the reason': [HI + a.reason() + event('error', { error: { type: 'api_error' } }), failed('provider')],
  'a paused turn': [HI + a.end('pause_turn'), incomplete('pause')],
  'a full context': [HI + a.end('model_context_window_exceeded'), incomplete('length')],
  'a second reason cannot undo max_tokens': [HI + a.reason('max_tokens') + a.end(), incomplete('length')],
  'a stop without a reason': [HI + a.stop, VIOLATION],
  'a stop inside a block': [a.start() + a.open(0, TOOL) + a.end(), VIOLATION],
  'a reason before the start': [a.end(), VIOLATION],
  'two starts': [HI + a.start(), VIOLATION],
  'an index used twice': [HI + a.text(0, 'again'), VIOLATION],
  'a block after the reason': [HI + a.reason() + a.text(1, 'more'), VIOLATION],
  'a delta after the reason': [a.start() + a.open(0, TOOL) + a.reason() + a.delta(0, a.input('{}')), VIOLATION],
  'a delta after its block': [HI + a.delta(0, { type: 'text_delta', text: '!' }), VIOLATION],
  'a delta of the wrong kind': [a.start() + a.block(0, TOOL, { type: 'text_delta', text: '{}' }), VIOLATION],
  'unknown events and deltas': [
    `${a.start() + event('news')}event: ping\ndata: {}\n\n${a.block(0, TOOL, { type: 'news' })}${a.end()}`,
    completed([call('{}')]),
  ],
  'usage adds the cache, and null changes nothing': [
    a.start({ usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 1 } }) +
      a.end('end_turn', { input_tokens: null, output_tokens: 7 }),
    completed([], { usage: { input_tokens: 11, output_tokens: 7, cache_write_tokens: null } }),
  ],
  'input that arrives whole keeps its digits': [
    a.start() + a.block(0, { ...TOOL, input: 'X' }).replace('"X"', '{"n": 9007199254740993}') + a.end('tool_use'),
    completed([call('{"n": 9007199254740993}')]),
  ],
  'a message that arrives whole': [
    a.start({ content: [{ ...TOOL, input: { x: 1 } }], stop_reason: 'tool_use' }) + a.stop,
    completed([call('{"x":1}')]),
  ],
  'thinking keeps its signature': [
    a.start() + THINKING + a.close(0) + a.end(),
    completed([{ text: 'hm', replay: { origin: 'anthropic@provider.test:443', data: { signature: 's' } } }]),
  ],
  'cut thinking has no replay': [a.start() + THINKING, interrupted({ content: [{ text: 'hm', replay: undefined }] })],
  "a server tool is no call of the caller's": [
    a.start() + a.block(0, SEARCH, a.input('{"q":1}')) + a.end(),
    completed([{ type: 'opaque', kind: 'server_tool_use' }], { reason: 'stop' }),
  ],
  'a citation': [
    a.start() +
      a.block(
        0,
        { type: 'text', text: 'Hi' },
        { type: 'citations_delta', citation: { url: 'https://a', title: 'A' } },
      ) +
      a.end(),
    completed([text('Hi', { citations: [{ url: 'https://a', title: 'A' }] })]),
  ],
})
