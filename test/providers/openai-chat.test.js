import t from 'tap'
import { chat as c, DONE, data } from '../support/frames.js'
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

const END = c.finish() + DONE
const REPEATS = { quirks: { repeats_finish: true } }
const detail = (fields) => c.delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] })

testTable(t, 'openai-chat', {
  'text, then the tail': [
    c.text('H') + c.text('é') + c.finish() + c.usage({ prompt_tokens: 1, completion_tokens: 2 }) + DONE,
    completed([text('Hé')], {
      usage: { input_tokens: 1, output_tokens: 2, reasoning_tokens: null },
      evidence: { accounting: true, body: 'open', frames: 5, last_event: '[DONE]' },
    }),
    { ending: null },
  ],
  'a cut inside the second frame keeps the first': [
    `${c.text('Hi')}data: {"cho`,
    interrupted({
      reason: 'eof',
      content: [text('Hi')],
      evidence: { pending_bytes: 11, frame_complete: false, layer: 'sse' },
    }),
  ],
  '[DONE] proves nothing': [c.text('Hi') + DONE, interrupted({ evidence: { layer: 'application' } })],
  'a second stream after [DONE]': [c.text('The cap') + DONE + c.text('The capital') + END, VIOLATION],
  'a whole message in one frame': [
    data({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    completed([text('Hi')]),
  ],
  'a message that repeats its deltas': [
    c.text('Hi') + data({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    completed([text('Hi')]),
  ],
  'a message beside an empty delta': [
    data({ choices: [{ delta: {}, message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    completed([text('Hi')]),
  ],
  'a message with more text than its deltas': [
    c.text('H') + data({ choices: [{ message: { content: 'Hi' } }] }) + END,
    VIOLATION,
  ],
  'a message with a call that never streamed': [
    c.text('Hi') + data({ choices: [{ message: { content: 'Hi', tool_calls: [{ id: 'a' }] } }] }) + END,
    VIOLATION,
  ],
  'a message with a refusal': [
    c.text('Hi') + data({ choices: [{ message: { refusal: 'No' } }] }) + END,
    incomplete('refusal'),
  ],
  'a finish after [DONE]': [c.text('The cap') + DONE + END, VIOLATION],
  'an empty choice after [DONE]': [END + c.delta({}), completed([]), REPEATS],
  'a refusal in list content': [c.text([{ type: 'refusal', refusal: 'No' }]) + END, incomplete('refusal')],
  'other content is kept as opaque': [
    c.text([{ type: 'reference' }]) + c.delta({ audio: { data: 'AA' } }) + END,
    completed([{ kind: 'reference' }, { kind: 'audio', replay: { data: { data: 'AA' } } }]),
  ],
  'a tail that breaks costs the accounting': [
    c.finish(),
    completed([], { evidence: { accounting: false, layer: 'transport' } }),
    { ending: BROKEN },
  ],
  'usage before the finish is not final': [
    data({ choices: [{ delta: {} }], usage: { prompt_tokens: 1 } }) + END,
    completed([], { evidence: { accounting: false } }),
  ],
  'an error in the tail wins': [
    c.finish() + data({ error: { code: 502 } }),
    failed('provider', { failure: { provider_code: '502' } }),
  ],
  'an error inside the choice': [
    data({ choices: [{ error: { code: 'x' }, finish_reason: 'stop' }] }),
    failed('provider'),
  ],
  'an error event without JSON': ['event: error\ndata: oops\n\n', failed('provider', { failure: { detail: /oops/ } })],
  'a null error is none': [data({ error: null, choices: [] }) + END, completed([])],
  'content in the tail': [
    c.finish() + c.text('more'),
    { ...VIOLATION, late: true, failure: { detail: /repeats_finish/ } },
  ],
  'content after the verdict is noticed': [
    c.text('a', 'stop') + c.text('b', 'stop'),
    completed([text('a')], { late: true }),
    { quirks: { include_usage: false } },
  ],
  'a second finish cannot undo length': [c.finish('length') + END, incomplete('length')],
  'a second finish can undo stop': [c.finish() + c.finish('length') + DONE, incomplete('length')],
  'an unknown word': [c.finish('constructor') + DONE, incomplete('other', { provider_reason: 'constructor' })],
  'a synonym': [c.finish('eos') + DONE, completed(), { quirks: { finish_synonyms: ['eos'] } }],
  'a refusal': [c.delta({ refusal: 'No' }) + END, incomplete('refusal')],
  'an error never repeats a refusal': [
    c.delta({ refusal: 'No way' }) + data({ error: { message: 'No way' } }),
    failed('provider', { failure: { detail: /^(?!.*No way)/ } }),
  ],
  'a lone second choice': [data({ choices: [{ index: 1, delta: {}, finish_reason: 'stop' }] }), VIOLATION],
  'a finish that is no string': [c.delta({}, true), VIOLATION],
  'a frame that is a list': ['data: []\n\n', VIOLATION],
  'an empty data line': [`data:\n\n${END}`, completed([])],

  'repeated finishes: the last counts': [
    c.text('a', 'stop') + c.text('b', 'length'),
    incomplete('length', { content: [text('ab')] }),
    REPEATS,
  ],
  'repeated finishes: a clean end': [
    c.text('a', 'stop') + c.text('b', 'stop') + DONE,
    completed([text('ab')]),
    REPEATS,
  ],
  'repeated finishes: a break': [
    c.text('a', 'stop') + DONE,
    interrupted({ evidence: { terminal: false } }),
    { ...REPEATS, ending: BROKEN },
  ],
  'repeated finishes: no framing': [c.text('a', 'stop'), interrupted(), { ...REPEATS, ending: UNFRAMED }],
  'repeated finishes: half a frame': [`${c.text('a', 'stop')}da`, interrupted(), REPEATS],
  'repeated finishes: content without one': [c.text('a', 'stop') + c.text('b'), interrupted(), REPEATS],

  'interleaved calls': [
    c.call({ index: 0, id: 'a', name: 'f', args: '{"x"' }) +
      c.call({ index: 1, id: 'b', name: 'g' }) +
      c.call({ index: 0, id: '', name: '', args: ':1}' }) +
      END,
    completed([call('{"x":1}', { id: 'a' }), call('{}', { id: 'b' })], { reason: 'tool_calls' }),
  ],
  'calls with neither id nor index': [
    c.call({ name: 'f', args: '{}' }) + c.call({ name: 'f', args: '{"x":1}' }) + END,
    completed([call('{}', { id: /^call_/ }), call('{"x":1}')]),
  ],
  'parallel calls that share an id': [
    c.call({ index: 0, id: 'a', name: 'f', args: '{}' }) +
      c.call({ index: 1, id: 'a', name: 'f', args: '{' }) +
      c.call({ index: 1, id: 'a', args: '}' }) +
      END,
    completed([call('{}', { id: 'a' }), call('{}', { id: /^call_/ })]),
  ],
  'a name on every fragment': [
    c.call({ index: 0, name: 'f', args: '{"a":' }) +
      c.call({ index: 0, name: 'f', args: '{}' }) +
      c.call({ index: 0, name: 'f', args: '}' }) +
      END,
    completed([call('{"a":{}}')]),
  ],
  'a new id on every fragment': [
    c.call({ index: 0, id: 'a', name: 'f', args: '{' }) + c.call({ index: 0, id: 'b', args: '}' }) + END,
    completed([call('{}', { id: 'a' })]),
  ],
  'a name that comes late': [
    c.call({ index: 0, id: 'a', args: '{' }) + c.call({ index: 0, name: 'f', args: '}' }) + END,
    completed([call('{}', { name: 'f' })]),
  ],
  'a new index on every fragment': [
    c.call({ index: 0, id: 'a', name: 'f', args: '{' }) + c.call({ index: 1, args: '}' }) + END,
    completed([call('{}')]),
  ],
  'arguments before their call, by index': [
    c.call({ index: 0, name: 'f' }) + c.call({ index: 1, args: '{"x":1}' }) + c.call({ index: 1, name: 'g' }) + END,
    VIOLATION,
  ],
  'arguments before their call, by id': [
    c.call({ index: 0, id: 'a', name: 'f' }) +
      c.call({ index: 0, id: 'b', args: '{"x":1}' }) +
      c.call({ index: 0, id: 'b', name: 'g' }) +
      END,
    VIOLATION,
  ],
  'a name that never comes': [c.call({ index: 0, id: 'a', args: '{}' }) + END, VIOLATION],
  'arguments that are no object': [c.call({ id: 'a', name: 'f', args: '[]' }) + END, incomplete('malformed_tool_call')],
  'a call that ran out of tokens gets no {}': [
    c.call({ id: 'a', name: 'f' }) + c.finish('length'),
    incomplete('length', { content: [call('')] }),
  ],

  'reasoning details are joined': [
    detail({ text: 'a' }) + detail({ text: 'b' }) + detail({ signature: 's' }) + END,
    completed([
      { type: 'reasoning', text: 'ab', replay: { data: { reasoning_details: [{ text: 'ab', signature: 's' }] } } },
    ]),
  ],
  'reasoning in two fields counts once': [
    c.delta({ reasoning: 'a', reasoning_details: [{ type: 'reasoning.text', text: 'a' }] }) + END,
    completed([{ text: 'a' }]),
  ],
  "Mistral's list content": [
    c.text([
      { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] },
      { type: 'text', text: 'Hi' },
    ]) + END,
    completed([{ type: 'reasoning', text: 'hm' }, text('Hi')]),
  ],
  'a citation before its text, and an image': [
    c.delta({ annotations: [{ url_citation: { url: 'https://a', title: 'A' } }] }) +
      c.text('Hi') +
      c.delta({ images: [{ image_url: { url: 'data:image/png;base64,AA' } }] }) +
      END,
    completed([text('Hi', { citations: [{ url: 'https://a', title: 'A' }] }), { type: 'image' }]),
  ],
  'reasoning that the total shows apart': [
    c.finish() +
      c.usage({
        prompt_tokens: 1,
        completion_tokens: 2,
        total_tokens: 7,
        completion_tokens_details: { reasoning_tokens: 4 },
      }),
    completed([], { usage: { output_tokens: 6 } }),
  ],
})
