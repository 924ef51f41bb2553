import t from 'tap'
import {
  BROKEN,
  completed,
  failed,
  incomplete,
  interrupted,
  testTable,
  text,
  VIOLATION,
} from '../../support/decoding.js'
import { chat as c, DONE, data } from '../../support/frames.js'

const END = c.finish() + DONE
const REPEATS = { quirks: { repeats_finish: true } }
const whole = (message) => data({ choices: [{ message }] })
const detail = (fields) => c.delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] })

testTable(t, 'openai-chat', [
  {
    name: 'text, then the tail',
    wire: c.text('H') + c.text('é') + c.finish() + c.usage({ prompt_tokens: 1, completion_tokens: 2 }) + DONE,
    verdict: completed([text('Hé')], {
      usage: { input_tokens: 1, output_tokens: 2, reasoning_tokens: null },
      evidence: { accounting: true, body: 'open', frames: 5, last_event: '[DONE]' },
    }),
    ending: null,
  },
  {
    name: 'a cut inside the second frame keeps the first',
    wire: `${c.text('Hi')}data: {"cho`,
    verdict: interrupted({
      reason: 'eof',
      content: [text('Hi')],
      evidence: { pending_bytes: 11, frame_complete: false, layer: 'sse' },
    }),
  },
  {
    name: '[DONE] proves nothing',
    wire: c.text('Hi') + DONE,
    verdict: interrupted({ evidence: { layer: 'application' } }),
  },
  {
    name: 'a second stream after [DONE]',
    wire: c.text('The cap') + DONE + c.text('The capital') + END,
    verdict: VIOLATION,
  },
  {
    name: 'a whole message in one frame',
    wire: data({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'a message that repeats its deltas',
    wire: c.text('Hi') + data({ choices: [{ message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'a message beside an empty delta',
    wire: data({ choices: [{ delta: {}, message: { content: 'Hi' }, finish_reason: 'stop' }] }),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'a message with more text than its deltas',
    wire: c.text('H') + data({ choices: [{ message: { content: 'Hi' } }] }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'a message with a call that never streamed',
    wire: c.text('Hi') + data({ choices: [{ message: { content: 'Hi', tool_calls: [{ id: 'a' }] } }] }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'a message with a refusal',
    wire: c.text('Hi') + data({ choices: [{ message: { refusal: 'No' } }] }) + END,
    verdict: incomplete('refusal'),
  },
  { name: 'a finish after [DONE]', wire: c.text('The cap') + DONE + END, verdict: VIOLATION },
  { name: 'an empty choice after [DONE]', wire: END + c.delta({}), verdict: completed([]), ...REPEATS },
  {
    name: 'a refusal in list content',
    wire: c.text([{ type: 'refusal', refusal: 'No' }]) + END,
    verdict: incomplete('refusal'),
  },
  {
    name: 'other content is kept as opaque',
    wire: c.text([{ type: 'reference' }]) + c.delta({ audio: { data: 'AA' } }) + END,
    verdict: completed([{ kind: 'reference' }, { kind: 'audio', replay: { data: { data: 'AA' } } }]),
  },
  {
    name: 'a break after the finish costs the accounting',
    wire: c.text('Hi') + c.finish(),
    verdict: completed([text('Hi')], { evidence: { accounting: false, layer: 'transport' } }),
    ending: BROKEN,
  },
  {
    name: 'usage before the finish is not final',
    wire: data({ choices: [{ delta: {} }], usage: { prompt_tokens: 1 } }) + END,
    verdict: completed([], { evidence: { accounting: false } }),
  },
  {
    name: 'an error in the tail wins',
    wire: c.finish() + data({ error: { code: 502 } }),
    verdict: failed('provider', { failure: { provider_code: '502' } }),
  },
  {
    name: 'an error inside the choice',
    wire: data({ choices: [{ error: { code: 'x' }, finish_reason: 'stop' }] }),
    verdict: failed('provider'),
  },
  {
    name: 'an error event without JSON',
    wire: 'event: error\ndata: oops\n\n',
    verdict: failed('provider', { failure: { detail: /oops/ } }),
  },
  { name: 'a null error is none', wire: data({ error: null, choices: [] }) + END, verdict: completed([]) },
  {
    name: 'content after the finish',
    wire: c.text('Hi') + c.finish() + c.text('more'),
    verdict: { ...VIOLATION, late: true, failure: { detail: /repeats_finish/ } },
  },
  {
    name: 'content after the verdict is noticed',
    wire: c.text('a') + c.finish() + c.text('b', 'stop'),
    verdict: completed([text('a')], { late: true }),
    quirks: { include_usage: false },
  },
  { name: 'a second finish cannot undo length', wire: c.finish('length') + END, verdict: incomplete('length') },
  {
    name: 'a second finish can undo stop',
    wire: c.finish() + c.finish('length') + DONE,
    verdict: incomplete('length'),
  },
  {
    name: 'an unknown word',
    wire: c.finish('constructor') + DONE,
    verdict: incomplete('other', { provider_reason: 'constructor' }),
  },
  { name: 'a synonym', wire: c.finish('eos') + DONE, verdict: completed(), quirks: { finish_synonyms: ['eos'] } },
  { name: 'a refusal', wire: c.delta({ refusal: 'No' }) + END, verdict: incomplete('refusal') },
  {
    name: 'an error never repeats a refusal',
    wire: c.delta({ refusal: 'No way' }) + data({ error: { message: 'No way' } }),
    verdict: failed('provider', { failure: { detail: /^(?!.*No way)/ } }),
  },
  {
    name: 'a lone second choice',
    wire: data({ choices: [{ index: 1, delta: {}, finish_reason: 'stop' }] }),
    verdict: VIOLATION,
  },
  { name: 'a finish that is no string', wire: c.delta({}, true), verdict: VIOLATION },
  { name: 'a frame that is a list', wire: 'data: []\n\n', verdict: VIOLATION },
  { name: 'an empty data line', wire: `data:\n\n${END}`, verdict: completed([]) },

  {
    name: 'reasoning details are joined',
    wire: detail({ text: 'a' }) + detail({ text: 'b' }) + detail({ signature: 's' }) + END,
    verdict: completed([
      { type: 'reasoning', text: 'ab', replay: { data: { reasoning_details: [{ text: 'ab', signature: 's' }] } } },
    ]),
  },
  {
    name: 'reasoning in two fields counts once',
    wire: c.delta({ reasoning: 'a', reasoning_details: [{ type: 'reasoning.text', text: 'a' }] }) + END,
    verdict: completed([{ text: 'a' }]),
  },
  {
    name: "Mistral's list content",
    wire:
      c.text([
        { type: 'thinking', thinking: [{ type: 'text', text: 'hm' }] },
        { type: 'text', text: 'Hi' },
      ]) + END,
    verdict: completed([{ type: 'reasoning', text: 'hm' }, text('Hi')]),
  },
  {
    name: 'a citation before its text, and an image',
    wire:
      c.delta({ annotations: [{ url_citation: { url: 'https://a', title: 'A' } }] }) +
      c.text('Hi') +
      c.delta({ images: [{ image_url: { url: 'data:image/png;base64,AA' } }] }) +
      END,
    verdict: completed([text('Hi', { citations: [{ url: 'https://a', title: 'A' }] }), { type: 'image' }]),
  },
  {
    name: 'reasoning that the total shows apart',
    wire:
      c.finish() +
      c.usage({
        prompt_tokens: 1,
        completion_tokens: 2,
        total_tokens: 7,
        completion_tokens_details: { reasoning_tokens: 4 },
      }),
    verdict: completed([], { usage: { output_tokens: 6 } }),
  },

  { name: 'a frame of null', wire: `${c.text('Hi')}data: null\n\n${END}`, verdict: completed([text('Hi')]) },
  { name: 'a named frame of null', wire: `event: chunk\ndata: null\n\n${END}`, verdict: VIOLATION },
  {
    name: 'a message with more list content than its deltas',
    wire: c.text('H') + whole({ content: [{ type: 'text', text: 'Hi' }] }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'a message with a legacy call that never streamed',
    wire: c.text('Hi') + whole({ function_call: { name: 'f' } }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'a message with arguments that never streamed',
    wire: c.call({ name: 'f' }) + whole({ tool_calls: [{ function: { arguments: '{"x":1}' } }] }) + END,
    verdict: VIOLATION,
  },
  {
    name: 'reasoning only in the whole message',
    wire: c.text('Hi') + whole({ content: 'Hi', reasoning_content: 'hm' }) + END,
    verdict: completed([text('Hi'), { type: 'reasoning', text: 'hm' }]),
  },
  {
    name: "Mistral's signed thinking",
    wire: c.text([{ type: 'thinking', thinking: [{ text: 'hm' }], signature: 's' }]) + END,
    verdict: completed([{ replay: { data: { field: 'thinking', signature: 's' } } }]),
  },
  {
    name: "a citation's indexes count in its own part",
    wire:
      c.text('One') +
      c.delta({ reasoning: 'hm' }) +
      c.text('Two') +
      c.delta({ annotations: [{ url_citation: { url: 'https://a', start_index: 4, end_index: 6 } }] }) +
      END,
    verdict: completed([{}, {}, { citations: [{ title: null, start_index: 1, end_index: 3 }] }]),
  },
])
