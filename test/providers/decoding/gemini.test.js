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
  VIOLATION,
} from '../../support/decoding.js'
import { data, gemini as g } from '../../support/frames.js'

const REPEATS = { quirks: { repeats_finish: true } }
const BARE_ERROR = JSON.stringify({ error: { code: 503, status: 'UNAVAILABLE', message: 'Too busy' } }, null, 2)
const ARGS = '{ "s": "]}\\",:\\\\", "n": [9007199254740993, 1.10] }'
const calls = (...args) =>
  g.parts(
    args.map((args) => ({ functionCall: { name: 'f', args } })),
    'STOP',
  )

testTable(t, 'gemini', [
  {
    name: 'text, with the body still open',
    wire: g.text('H') + g.text('i', 'STOP'),
    verdict: completed([text('Hi')], { evidence: { accounting: false } }),
    ending: null,
  },
  { name: 'no finish', wire: g.text('Hi'), verdict: interrupted({ evidence: { layer: 'application' } }) },
  { name: 'an unspecified finish', wire: g.text('Hi', 'FINISH_REASON_UNSPECIFIED'), verdict: incomplete('other') },
  { name: 'a filter', wire: g.text('', 'RECITATION'), verdict: incomplete('content_filter') },
  {
    name: 'a blocked prompt',
    wire: data({ promptFeedback: { blockReason: 'OTHER' } }),
    verdict: incomplete('content_filter'),
  },
  {
    name: 'an error in a list',
    wire: data([{ error: { code: 503, status: 'UNAVAILABLE' } }]),
    verdict: failed('provider', { failure: { provider_code: 'UNAVAILABLE' } }),
  },
  {
    name: 'a bare error is half a frame, and is quoted',
    wire: `${g.text('Hi') + BARE_ERROR}\n`,
    verdict: interrupted({
      evidence: { layer: 'sse' },
      failure: { provider_code: 'UNAVAILABLE', detail: /Too busy/, retry_after_ms: 2000 },
    }),
    headers: { 'content-type': 'text/event-stream', 'retry-after': '2' },
  },
  {
    name: 'a bare error and a blank line void a provisional finish',
    wire: `${g.text('Hi', 'STOP') + BARE_ERROR}\n\n`,
    verdict: interrupted({ failure: { provider_code: 'UNAVAILABLE' } }),
  },
  {
    name: 'a finish after a bare error',
    wire: `${g.text('H') + BARE_ERROR}\n\n${g.text('i', 'STOP')}`,
    verdict: failed('provider'),
  },
  { name: 'two candidates', wire: data({ candidates: [{}, { finishReason: 'STOP' }] }), verdict: VIOLATION },
  {
    name: 'content after the finish is noticed',
    wire: g.text('a') + g.text('b', 'STOP') + g.text('c', 'STOP'),
    verdict: completed([text('ab')], { late: true }),
  },
  {
    name: 'repeated finishes',
    wire: g.text('', 'STOP') + g.text('a', 'STOP') + g.text('b', 'STOP'),
    verdict: completed([text('ab')]),
    ...REPEATS,
  },
  {
    name: 'repeated finishes, then a break',
    wire: g.text('a', 'STOP'),
    verdict: interrupted(),
    ...REPEATS,
    ending: BROKEN,
  },
  {
    name: 'arguments are kept as written',
    wire: calls({}, 'X').replace('"X"', ARGS),
    verdict: completed([call('{}'), call(ARGS)]),
  },
  { name: 'no arguments', wire: calls(undefined, null), verdict: completed([call('{}'), call('{}')]) },
  { name: 'arguments that are no object', wire: calls('text'), verdict: incomplete('malformed_tool_call') },
  {
    name: 'arguments in pieces',
    wire: g.parts([{ functionCall: { name: 'f', willContinue: true } }], 'STOP'),
    verdict: VIOLATION,
  },
  {
    name: 'signed parts stay apart',
    wire:
      g.text('a') +
      g.parts([{ text: 'b', thoughtSignature: 's' }]) +
      g.text('c') +
      g.parts([{ text: '', thoughtSignature: 'z' }], 'STOP'),
    verdict: completed([
      text('a'),
      text('b', { replay: { data: { thoughtSignature: 's' } } }),
      text('c'),
      text('', { replay: {} }),
    ]),
  },
  {
    name: 'code, an image and grounding',
    wire: g.parts(
      [{ executableCode: { code: '1' } }, { inlineData: { mimeType: 'image/png', data: 'AA' } }, { text: 'Hi' }],
      'STOP',
      {
        groundingMetadata: { groundingChunks: [{ web: { uri: 'https://a', title: 'A' } }] },
      },
    ),
    verdict: completed([
      { kind: 'executableCode' },
      { type: 'image', url: 'data:image/png;base64,AA' },
      text('Hi', { citations: [{ url: 'https://a', title: 'A' }] }),
    ]),
  },
  {
    name: 'usage adds thoughts and the tool prompt',
    wire: g.parts([], 'STOP', {}, { promptTokenCount: 1, toolUsePromptTokenCount: 2, thoughtsTokenCount: 8 }),
    verdict: completed([], {
      usage: { input_tokens: 3, output_tokens: 8, reasoning_tokens: 8 },
      evidence: { accounting: true },
    }),
  },

  {
    name: 'a continuation keeps its token',
    wire: g.parts([{ text: 'Hi' }], 'CONTINUATION', { continuationToken: 't' }),
    verdict: incomplete('pause', {
      provider: { details: { continuationToken: 't' } },
      content: [{ replay: { data: { continuationToken: ['t'] } } }],
    }),
  },
  {
    name: 'a malformed call is explained',
    wire: g.parts([], 'MALFORMED_FUNCTION_CALL', { finishMessage: 'why' }),
    verdict: incomplete('malformed_tool_call', { provider: { details: { finishMessage: 'why' } } }),
  },
  {
    name: "only the server's own call ids are marked as such",
    wire: g.parts([{ functionCall: { id: 'a', name: 'f' } }, { functionCall: { name: 'f' } }], 'STOP'),
    verdict: completed([{ replay: { data: { call_id: 'a' } } }, { replay: undefined }]),
  },
  {
    name: 'a source marks the first passage that rests on it',
    wire: g.parts([{ text: 'Größe. Two.' }], 'STOP', {
      groundingMetadata: {
        groundingChunks: [{ web: { uri: 'https://a' } }, { web: { uri: 'https://b' } }],
        groundingSupports: [
          { segment: { text: 'Two.' }, groundingChunkIndices: [0] },
          { segment: { text: 'elsewhere' }, groundingChunkIndices: [0, 1] },
        ],
      },
    }),
    verdict: completed([{ citations: [{ start_index: 7, end_index: 11 }, { start_index: undefined }] }]),
  },
  {
    name: 'sources beside a last signature go to the text that they are about',
    wire:
      g.text('One. Two.') +
      g.parts([{ text: '', thoughtSignature: 'S' }], 'STOP', {
        groundingMetadata: {
          groundingChunks: [{ web: { uri: 'https://a' } }, { web: { uri: 'https://b' } }],
          groundingSupports: [{ segment: { text: 'Two.' }, groundingChunkIndices: [0] }],
        },
      }),
    verdict: completed([{ citations: [{ start_index: 5 }, { url: 'https://b' }] }, text('', { citations: undefined })]),
  },
  {
    name: 'an empty text beside code does not hide it',
    wire: g.parts(
      [
        { text: '', executableCode: { code: '1' } },
        { text: '', partMetadata: {} },
      ],
      'STOP',
    ),
    verdict: completed([{ kind: 'executableCode' }]),
  },
  {
    name: 'usage beside an error is counted',
    wire: data({ error: { code: 500 }, usageMetadata: { thoughtsTokenCount: 90 } }),
    verdict: failed('provider', { usage: { output_tokens: 90 } }),
  },
])
