import t from 'tap'
import { data, gemini as g } from '../support/frames.js'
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
} from '../support/reading.js'

const REPEATS = { quirks: { repeats_finish: true } }
const ARGS = '{ "s": "]}\\",:\\\\", "n": [9007199254740993, 1.10] }'
const calls = (...args) =>
  g.parts(
    args.map((args) => ({ functionCall: { name: 'f', args } })),
    'STOP',
  )

testTable(t, 'gemini', {
  'text, with the body still open': [
    g.text('H') + g.text('i', 'STOP'),
    completed([text('Hi')], { evidence: { accounting: false } }),
    { ending: null },
  ],
  'no finish': [g.text('Hi'), interrupted({ evidence: { layer: 'application' } })],
  'an unspecified finish': [g.text('Hi', 'FINISH_REASON_UNSPECIFIED'), incomplete('other')],
  'a filter': [g.text('', 'RECITATION'), incomplete('content_filter')],
  'a blocked prompt': [data({ promptFeedback: { blockReason: 'OTHER' } }), incomplete('content_filter')],
  'an error in a list': [
    data([{ error: { code: 503, status: 'UNAVAILABLE' } }]),
    failed('provider', { failure: { provider_code: 'UNAVAILABLE' } }),
  ],
  'a bare error is half a frame': [
    `${g.text('Hi')}{"error":{"code":503}}\n`,
    interrupted({ evidence: { layer: 'sse' } }),
  ],
  'two candidates': [data({ candidates: [{}, { finishReason: 'STOP' }] }), VIOLATION],
  'content after the finish is noticed': [
    g.text('a', 'STOP') + g.text('b', 'STOP'),
    completed([text('a')], { late: true }),
  ],
  'repeated finishes': [
    g.text('', 'STOP') + g.text('a', 'STOP') + g.text('b', 'STOP'),
    completed([text('ab')]),
    REPEATS,
  ],
  'repeated finishes, then a break': [g.text('a', 'STOP'), interrupted(), { ...REPEATS, ending: BROKEN }],
  'arguments are kept as written': [calls({}, 'X').replace('"X"', ARGS), completed([call('{}'), call(ARGS)])],
  'no arguments': [calls(undefined, null), completed([call('{}'), call('{}')])],
  'arguments that are no object': [calls('text'), incomplete('malformed_tool_call')],
  'arguments in pieces': [g.parts([{ functionCall: { name: 'f', willContinue: true } }], 'STOP'), VIOLATION],
  'signed parts stay apart': [
    g.text('a') +
      g.parts([{ text: 'b', thoughtSignature: 's' }]) +
      g.text('c') +
      g.parts([{ text: '', thoughtSignature: 'z' }], 'STOP'),
    completed([
      text('a'),
      text('b', { replay: { data: { thoughtSignature: 's' } } }),
      text('c'),
      text('', { replay: {} }),
    ]),
  ],
  'code, an image and grounding': [
    g.parts(
      [{ executableCode: { code: '1' } }, { inlineData: { mimeType: 'image/png', data: 'AA' } }, { text: 'Hi' }],
      'STOP',
      {
        groundingMetadata: { groundingChunks: [{ web: { uri: 'https://a', title: 'A' } }] },
      },
    ),
    completed([
      { kind: 'executableCode' },
      { type: 'image', url: 'data:image/png;base64,AA' },
      text('Hi', { citations: [{ url: 'https://a', title: 'A' }] }),
    ]),
  ],
  'usage adds thoughts and the tool prompt': [
    g.parts([], 'STOP', {}, { promptTokenCount: 1, toolUsePromptTokenCount: 2, thoughtsTokenCount: 8 }),
    completed([], {
      usage: { input_tokens: 3, output_tokens: 8, reasoning_tokens: 8 },
      evidence: { accounting: true },
    }),
  ],
})
