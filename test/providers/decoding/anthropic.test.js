import t from 'tap'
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
} from '../../support/decoding.js'
import { anthropic as a, event } from '../../support/frames.js'

const HI = a.start() + a.text(0, 'Hi')
const TOOL = { type: 'tool_use', id: 'c', name: 'f', input: {} }
const SEARCH = { type: 'server_tool_use', id: 's', name: 'web_search', input: {} }
const FALLBACK = { type: 'fallback', to: { model: 'second' } }
const cutOff = (index) => event('content_block_stop', { index, incomplete: true })
const THINKING =
  a.open(0, { type: 'thinking' }) +
  a.delta(0, { type: 'thinking_delta', thinking: 'hm' }) +
  a.delta(0, { type: 'signature_delta', signature: 's' })

testTable(t, 'anthropic', [
  {
    name: 'text, with the body still open',
    wire: HI + a.end(),
    verdict: completed([text('Hi')], { provider_reason: 'end_turn', provider: { id: 'msg' } }),
    ending: null,
  },
  {
    name: 'the exception: a clean end after the reason',
    wire: HI + a.reason(),
    verdict: completed([text('Hi')], { evidence: { terminal: true, body: 'ended', layer: null } }),
  },
  {
    name: 'no exception on a break',
    wire: HI + a.reason(),
    verdict: interrupted({ reason: 'transport' }),
    ending: BROKEN,
  },
  {
    name: 'no exception without framing',
    wire: HI + a.reason(),
    verdict: interrupted({ reason: 'eof' }),
    ending: UNFRAMED,
  },
  {
    name: 'no exception at shutdown',
    wire: HI + a.reason(),
    verdict: interrupted({ reason: 'shutdown' }),
    ending: { how: 'shutdown' },
  },
  { name: 'no exception with pending bytes', wire: `${HI + a.reason()}e`, verdict: interrupted() },
  {
    name: 'no exception inside a block',
    wire: a.start() + a.open(0, TOOL) + a.reason('tool_use'),
    verdict: interrupted({ content: [call('')] }),
  },
  {
    name: 'an error after the reason',
    wire: HI + a.reason() + event('error', { error: { type: 'api_error' } }),
    verdict: failed('provider'),
  },
  { name: 'a paused turn', wire: HI + a.end('pause_turn'), verdict: incomplete('pause') },
  { name: 'a full context', wire: HI + a.end('model_context_window_exceeded'), verdict: incomplete('length') },
  {
    name: 'a second reason cannot undo max_tokens',
    wire: HI + a.reason('max_tokens') + a.end(),
    verdict: incomplete('length'),
  },
  { name: 'a stop without a reason', wire: HI + a.stop, verdict: VIOLATION },
  { name: 'a stop inside a block', wire: a.start() + a.open(0, TOOL) + a.end(), verdict: VIOLATION },
  {
    name: 'the output limit may leave its block open',
    wire: HI + a.open(1, TOOL) + a.delta(1, a.input('{"x')) + a.end('max_tokens'),
    verdict: incomplete('length', { content: [text('Hi'), call('{"x')] }),
  },
  {
    name: 'so may a refusal',
    wire: a.start() + THINKING + a.end('refusal'),
    verdict: incomplete('refusal', { content: [{ text: 'hm', replay: undefined }] }),
  },
  { name: 'a reason before the start', wire: a.end(), verdict: VIOLATION },
  { name: 'two starts', wire: HI + a.start(), verdict: VIOLATION },
  { name: 'an index used twice', wire: HI + a.text(0, 'again'), verdict: VIOLATION },
  { name: 'a block after the reason', wire: HI + a.reason() + a.text(1, 'more'), verdict: VIOLATION },
  {
    name: 'a delta after the reason',
    wire: a.start() + a.open(0, TOOL) + a.reason() + a.delta(0, a.input('{}')),
    verdict: VIOLATION,
  },
  { name: 'a delta after its block', wire: HI + a.delta(0, { type: 'text_delta', text: '!' }), verdict: VIOLATION },
  {
    name: 'a delta of the wrong kind',
    wire: a.start() + a.block(0, TOOL, { type: 'text_delta', text: '{}' }),
    verdict: VIOLATION,
  },
  {
    name: 'unknown events and deltas',
    wire: `${a.start() + event('news')}event: ping\ndata: {}\n\n${a.block(0, TOOL, { type: 'news' })}${a.end()}`,
    verdict: completed([call('{}')]),
  },
  {
    name: 'usage adds the cache, and null changes nothing',
    wire:
      a.start({ usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 1 } }) +
      a.end('end_turn', { input_tokens: null, output_tokens: 7 }),
    verdict: completed([], { usage: { input_tokens: 11, output_tokens: 7, cache_write_tokens: null } }),
  },
  {
    name: 'input that arrives whole keeps its digits',
    wire: a.start() + a.block(0, { ...TOOL, input: 'X' }).replace('"X"', '{"n": 9007199254740993}') + a.end('tool_use'),
    verdict: completed([call('{"n": 9007199254740993}')]),
  },
  {
    name: 'a message that arrives whole',
    wire: a.start({ content: [{ ...TOOL, input: { x: 1 } }], stop_reason: 'tool_use' }) + a.stop,
    verdict: completed([call('{"x":1}')]),
  },
  {
    name: 'thinking keeps its signature',
    wire: a.start() + THINKING + a.close(0) + a.end(),
    verdict: completed([{ text: 'hm', replay: { origin: 'anthropic@provider.test:443', data: { signature: 's' } } }]),
  },
  {
    name: 'cut thinking has no replay',
    wire: a.start() + THINKING,
    verdict: interrupted({ content: [{ text: 'hm', replay: undefined }] }),
  },
  {
    name: "a server tool is no call of the caller's",
    wire: a.start() + a.block(0, SEARCH, a.input('{"q":1}')) + a.end(),
    verdict: completed([{ type: 'opaque', kind: 'server_tool_use' }], { reason: 'stop' }),
  },
  {
    name: 'a citation',
    wire:
      a.start() +
      a.block(
        0,
        { type: 'text', text: 'Hi' },
        { type: 'citations_delta', citation: { url: 'https://a', title: 'A' } },
      ) +
      a.end(),
    verdict: completed([text('Hi', { citations: [{ url: 'https://a', title: 'A' }] })]),
  },

  {
    name: 'a fallback takes the index of a block that was cut off',
    wire: a.start({ model: 'first' }) + THINKING + cutOff(0) + a.block(0, FALLBACK) + a.text(1, 'Hi') + a.end(),
    verdict: completed(
      [{ replay: undefined }, { kind: 'fallback', replay: { data: { block: FALLBACK } } }, text('Hi')],
      { provider: { model: 'second' } },
    ),
  },
  {
    name: 'a fallback does not revive a call that was cut off',
    wire: a.start() + a.open(0, TOOL) + cutOff(0) + a.block(0, FALLBACK) + a.text(1, 'Hi') + a.end(),
    verdict: incomplete('malformed_tool_call', { content: [call(''), {}, {}] }),
  },
  {
    name: 'a call of the model that declined is not to be run, even if it was closed',
    wire: a.start() + a.block(0, TOOL) + a.block(1, FALLBACK) + a.text(2, 'Hi') + a.end(),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a call of the model that took over is',
    wire: a.start() + a.block(0, FALLBACK) + a.block(1, TOOL) + a.end('tool_use'),
    verdict: completed([{}, call('{}')]),
  },
  { name: 'a fallback cannot take the index of a whole block', wire: HI + a.block(0, FALLBACK), verdict: VIOLATION },
  {
    name: 'only a fallback takes an index again',
    wire: a.start() + THINKING + cutOff(0) + a.text(0, 'Hi'),
    verdict: VIOLATION,
  },
  {
    name: 'a block that was cut off, and no fallback',
    wire: a.start() + THINKING + cutOff(0) + a.end(),
    verdict: incomplete('other'),
  },
  {
    name: "llama.cpp's blocks, all open until the end and unsigned",
    wire:
      a.start() +
      a.open(0, { type: 'thinking', thinking: 'hm' }) +
      a.open(1, { type: 'text', text: 'Hi' }) +
      a.delta(0, { type: 'signature_delta', signature: '' }) +
      a.close(0) +
      a.close(1) +
      a.end(),
    verdict: completed([{ replay: { data: { signature: '' } } }, text('Hi')]),
  },
  {
    name: "llama.cpp's error event has a type of its own",
    wire: `${HI}event: error\ndata: {"type":"server_error","message":"Out of memory"}\n\n`,
    verdict: failed('provider', { failure: { provider_code: 'server_error', detail: /Out of memory/ } }),
  },
  {
    name: 'a container is kept for the next turn',
    wire: HI + event('message_delta', { delta: { stop_reason: 'end_turn', container: { id: 'box' } } }) + a.stop,
    verdict: completed([{ replay: { data: { container: { id: 'box' } } } }], {
      provider: { details: { container: { id: 'box' } } },
    }),
  },
  {
    name: 'a refusal keeps its details',
    wire:
      HI + event('message_delta', { delta: { stop_reason: 'refusal', stop_details: { category: 'cyber' } } }) + a.stop,
    verdict: incomplete('refusal', { provider: { details: { stop_details: { category: 'cyber' } } } }),
  },
  {
    name: 'a call keeps its toolset',
    wire: a.start() + a.block(0, { ...TOOL, toolset_name: 'browser' }) + a.end('tool_use'),
    verdict: completed([{ replay: { data: { toolset_name: 'browser' } } }]),
  },
])
