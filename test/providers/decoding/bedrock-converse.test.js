import t from 'tap'
import { eventStreamFrame } from '#built/sse/event-stream'
import {
  block,
  CONVERSE,
  close,
  delta,
  end,
  frame,
  join,
  open,
  originOf,
  START,
  stop,
  usage,
} from '../../support/converse.js'
import {
  BROKEN,
  call,
  completed,
  failed,
  incomplete,
  interrupted,
  testTable,
  text,
  VIOLATION,
} from '../../support/decoding.js'

const HI = join(START, block(0, null, { text: 'Hi' }))
const TOOL = { toolUse: { toolUseId: 'c', name: 'f' } }
const SERVER_TOOL = { toolUse: { toolUseId: 's', name: 'nova_code_interpreter', type: 'server_tool_use' } }
const SERVER_RESULT = { toolResult: { toolUseId: 's', status: 'success', type: 'nova_code_interpreter_result' } }
const IMAGE = { image: { format: 'png' } }
const PAGE = { title: 'Report', location: { documentPage: { documentIndex: 0, start: 1, end: 2 } } }
const input = (piece) => ({ toolUse: { input: piece } })
const thought = (reasoningContent) => ({ reasoningContent })
const reasoning = (words, data) => ({ type: 'reasoning', text: words, replay: data && { origin: originOf('m'), data } })
const damaged = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1)
const BROKEN_FRAME = failed('protocol', { content: [text('Hi')], evidence: { layer: 'sse', terminal: false } })

t.test('endings', async (t) =>
  testTable(t, CONVERSE, [
    {
      name: 'metadata ends the call, with the body still open',
      wire: join(HI, end()),
      ending: null,
      verdict: completed([text('Hi')], {
        provider_reason: 'end_turn',
        evidence: { accounting: true, frames: 5, last_event: 'metadata' },
      }),
    },
    {
      name: 'a break after messageStop costs only the accounting',
      wire: join(HI, stop()),
      ending: BROKEN,
      verdict: completed([text('Hi')], { evidence: { terminal: true, accounting: false } }),
    },
    { name: 'a stop sequence', wire: join(HI, end('stop_sequence')), verdict: completed() },
    {
      name: 'metadata is no terminal',
      wire: join(HI, usage()),
      verdict: interrupted({
        usage: { output_tokens: 5 },
        evidence: { terminal: false, accounting: false, layer: 'application' },
      }),
    },
    {
      name: 'half a messageStop',
      wire: join(HI, stop().subarray(0, 30)),
      verdict: interrupted({ evidence: { pending_bytes: 30, layer: 'sse' } }),
    },
    { name: 'an empty body', wire: join(), verdict: interrupted({ reason: 'eof' }) },
    ...Object.entries({
      max_tokens: 'length',
      model_context_window_exceeded: 'length',
      content_filtered: 'content_filter',
      guardrail_intervened: 'content_filter',
      malformed_tool_use: 'malformed_tool_call',
      malformed_model_output: 'other',
      a_new_word: 'other',
    }).map(([word, reason]) => ({
      name: word,
      wire: join(HI, end(word)),
      verdict: incomplete(reason, { provider_reason: word }),
    })),
    {
      name: 'a finish at the limit that was sent',
      wire: join(HI, end()),
      outputLimit: 5,
      verdict: incomplete('length'),
    },
    {
      name: 'a second stop cannot undo the first',
      wire: join(HI, stop('max_tokens'), end()),
      verdict: incomplete('length'),
    },
    { name: 'tool_use without a call', wire: join(HI, end('tool_use')), verdict: incomplete('malformed_tool_call') },
    {
      name: "tool_use with only Bedrock's own call",
      wire: join(START, block(0, SERVER_TOOL), end('tool_use')),
      verdict: incomplete('malformed_tool_call'),
    },
    {
      name: 'cache counts are extra',
      wire: join(
        HI,
        stop(),
        usage({ cacheReadInputTokens: 50, cacheReadInputTokenCount: 50, cacheWriteInputTokens: 7 }),
      ),
      verdict: completed(null, {
        usage: { input_tokens: 60, cache_read_tokens: 50, cache_write_tokens: 7, reasoning_tokens: null },
      }),
    },
    {
      name: 'what else is said about the ending is kept',
      wire: join(
        HI,
        stop('end_turn', { additionalModelResponseFields: { a: 1 } }),
        usage({}, { trace: { promptRouter: { invokedModelId: 'routed' } } }),
      ),
      verdict: completed(null, {
        provider: { model: 'routed', details: { additionalModelResponseFields: { a: 1 }, trace: {} } },
      }),
    },
  ]),
)

t.test('content', async (t) =>
  testTable(t, CONVERSE, [
    {
      name: 'a call',
      wire: join(START, block(0, TOOL, input('{"n":9007199'), input('254740993}')), end('tool_use')),
      verdict: completed([call('{"n":9007199254740993}', { id: 'c', name: 'f' })], { reason: 'tool_calls' }),
    },
    {
      name: 'a call without arguments',
      wire: join(START, block(0, TOOL, input('')), end('tool_use')),
      verdict: completed([call('{}')]),
    },
    {
      name: 'a call that is closed with half its arguments',
      wire: join(START, block(0, TOOL, input('{"a')), end('tool_use')),
      verdict: incomplete('malformed_tool_call'),
    },
    {
      name: 'a call that the limit leaves open',
      wire: join(START, open(0, TOOL), end('max_tokens')),
      verdict: incomplete('length', { content: [call('')] }),
    },
    {
      name: 'interleaved calls',
      wire: join(
        START,
        open(0, TOOL),
        open(1, { toolUse: { toolUseId: 'd', name: 'g', type: 'tool_use' } }),
        delta(1, input('{"b":2}')),
        delta(0, input('{"a":1}')),
        close(0),
        close(1),
        end('tool_use'),
      ),
      verdict: completed([call('{"a":1}'), call('{"b":2}')]),
    },
    {
      name: 'signed reasoning',
      wire: join(
        START,
        block(0, null, thought({ text: 'Hm' }), thought({ signature: 'a' }), thought({ signature: 'b' })),
        end(),
      ),
      verdict: completed([reasoning('Hm', { signature: 'ab' })]),
    },
    {
      name: 'cut reasoning is not replayed',
      wire: join(START, delta(0, thought({ text: 'Hm', signature: 'a' })), end('max_tokens')),
      verdict: incomplete('length', { content: [reasoning('Hm')] }),
    },
    {
      name: 'redacted reasoning is joined as bytes',
      wire: join(
        START,
        block(0, null, thought({ redactedContent: 'YQ==' }), thought({ redactedContent: 'Yg==' })),
        end(),
      ),
      verdict: completed([reasoning('', { redactedContent: 'YWI=' })]),
    },
    {
      name: 'empty blocks make no part',
      wire: join(START, block(0, null, { text: '' }), close(1), block(2, null, thought({ text: 'Hm' })), end()),
      verdict: completed([reasoning('Hm', {})]),
    },
    {
      name: 'reasoning and text in one block',
      wire: join(START, block(0, null, { text: '' }, thought({ text: 'Hm' }), { text: 'Hi' }), end()),
      verdict: completed([reasoning('Hm', {}), text('Hi')]),
    },
    {
      name: 'text that is never closed',
      wire: join(START, delta(0, { text: 'Hi' }), end()),
      verdict: completed([text('Hi')]),
    },
    {
      name: 'a web citation alone in its block',
      wire: join(HI, block(1, null, { citation: { location: { web: { url: 'https://a.test' } } } }), end()),
      verdict: completed([text('Hi'), text('', { citations: [{ url: 'https://a.test', title: null }] })]),
    },
    {
      name: "a document's citation before its text",
      wire: join(START, block(0, null, { citation: PAGE }, { text: 'Hi' }), end()),
      verdict: completed([text('Hi', { replay: { data: { citations: [PAGE] } } })]),
    },
    {
      name: 'a tool that Bedrock runs is no call',
      wire: join(
        START,
        block(0, SERVER_TOOL, input('{"a":1}')),
        block(1, SERVER_RESULT, { toolResult: [{ json: { out: 1 } }] }),
        end(),
      ),
      verdict: completed(
        [
          { type: 'opaque', kind: 'server_tool_use', replay: { data: { ...SERVER_TOOL, input: '{"a":1}' } } },
          {
            type: 'opaque',
            kind: 'nova_code_interpreter_result',
            replay: { data: { toolResult: { content: [{ json: { out: 1 } }] } } },
          },
        ],
        { reason: 'stop' },
      ),
    },
    {
      name: 'an image',
      wire: join(
        START,
        block(0, IMAGE, { image: { source: { bytes: 'YQ==' } } }, { image: { source: { bytes: 'Yg==' } } }),
        end(),
      ),
      verdict: completed([{ type: 'image', url: 'data:image/png;base64,YWI=' }]),
    },
    {
      name: 'unknown events, blocks and deltas pass',
      wire: join(
        HI,
        frame('hologram'),
        block(1, { smell: {} }, { smell: 1 }),
        block(2, null, { text: '!', tone: 1, toolUse: null }),
        end(),
      ),
      verdict: completed([text('Hi'), { type: 'opaque', kind: 'smell' }, text('!')]),
    },
  ]),
)

t.test('errors', async (t) =>
  testTable(t, CONVERSE, [
    {
      name: 'an exception',
      wire: join(HI, frame('modelStreamErrorException', { message: 'Failed.', originalMessage: 'Why' }, 'exception')),
      verdict: failed('provider', {
        content: [text('Hi')],
        failure: { provider_code: 'modelStreamErrorException', detail: /Failed\. Why/ },
        evidence: { terminal: true },
      }),
    },
    {
      name: 'an exception after messageStop wins',
      wire: join(HI, stop(), frame('throttlingException', undefined, 'exception')),
      verdict: failed('provider', { failure: { provider_code: 'throttlingException' } }),
    },
    {
      name: 'an error, which has only headers',
      wire: eventStreamFrame(
        { ':message-type': 'error', ':error-code': 'InternalFailure', ':error-message': 'Gone' },
        '',
      ),
      verdict: failed('provider', { failure: { provider_code: 'InternalFailure', detail: /Gone/ } }),
    },
    {
      name: 'an image that failed',
      wire: join(START, block(0, IMAGE, { image: { error: { message: 'No' } } }), end()),
      verdict: failed('provider'),
    },
    {
      name: 'an HTTP error',
      wire: '{"Message":"Slow down"}',
      status: 429,
      headers: { 'x-amzn-errortype': 'ThrottlingException:http://a.test/', 'x-amzn-requestid': 'r' },
      verdict: failed('http', {
        failure: { provider_code: 'ThrottlingException', detail: /Slow down/ },
        provider: { request_id: 'r' },
      }),
    },
    {
      name: 'a reply in SSE',
      wire: 'data: {}\n\n',
      headers: { 'content-type': 'text/event-stream' },
      verdict: failed('protocol'),
    },
    {
      name: 'a damaged length is not waited for',
      wire: join(HI, damaged(stop(), 1)),
      ending: null,
      verdict: BROKEN_FRAME,
    },
    {
      name: 'a damaged payload',
      wire: join(HI, damaged(stop(), stop().length - 8)),
      ending: null,
      verdict: BROKEN_FRAME,
    },
    {
      name: 'a frame past the limit',
      wire: join(START, delta(0, { text: 'x'.repeat(200) })),
      limits: { frameBytes: 200 },
      verdict: failed('limit'),
    },
    {
      name: 'endless empty blocks reach the limit',
      wire: join(START, close(0), close(1), close(2)),
      limits: { answerBytes: 2500 },
      verdict: failed('limit'),
    },
  ]),
)

t.test('broken order and shapes', async (t) => {
  const wires = {
    'content before the start': delta(0, { text: 'Hi' }),
    'a stop before the start': end(),
    'two starts': join(HI, START),
    'text after the stop': join(HI, stop(), delta(1, { text: '!' }), usage()),
    'a delta for a closed block': join(HI, delta(0, { text: '!' })),
    'an index used twice': join(HI, open(0, TOOL)),
    'arguments without a call': join(START, delta(0, input('{}'))),
    'text inside a call': join(START, open(0, TOOL), delta(0, { text: '!' })),
    'a call without a name': join(START, open(0, { toolUse: { toolUseId: 'c' } })),
    'a finish inside a call': join(START, open(0, TOOL), end('tool_use')),
    'a finish inside an image': join(START, open(0, IMAGE), end()),
    'a delta without an index': join(START, delta(undefined, { text: 'Hi' })),
    'a text that is no string': join(START, delta(0, { text: 1 })),
    'a delta without a payload': join(HI, frame('contentBlockDelta'), end()),
    'a delta that is null': join(HI, frame('contentBlockDelta', null), end()),
    'a stop without a reason': join(HI, frame('messageStop', {})),
  }
  testTable(
    t,
    CONVERSE,
    Object.entries(wires).map(([name, wire]) => ({ name, wire, verdict: VIOLATION })),
  )
})
