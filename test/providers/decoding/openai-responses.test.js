import t from 'tap'
import { call, completed, failed, incomplete, interrupted, testTable, text, VIOLATION } from '../../support/decoding.js'
import { DONE, data, event, responses as r } from '../../support/frames.js'

const OPEN = r.added(0, r.message([]))
const REFUSED = incomplete('refusal', {
  provider_reason: 'response.refusal',
  content: [{ type: 'refusal', text: 'No' }],
})
const refusal = (words) => r.message([{ type: 'refusal', refusal: words }])
const thought = (more) => ({ type: 'reasoning', id: 'rs', summary: [], ...more })
const summary = (summary_index, delta) => r.on('reasoning_summary_text.delta', 0, { summary_index, delta })
const closingPart = (content_index, words) =>
  r.on('content_part.done', 0, { content_index, part: { type: 'output_text', text: words } })
const ends = (...output) => r.end('completed', { output })

testTable(t, 'openai-responses', [
  {
    name: 'finals add only what was not streamed',
    wire: OPEN + r.text('H') + r.done(0, r.said('Hi')) + ends(r.said('Hi')),
    verdict: completed([text('Hi', { replay: undefined })]),
  },
  { name: 'a final that conflicts', wire: OPEN + r.text('Ho') + ends(r.said('Hi')), verdict: VIOLATION },
  {
    name: 'empty finals say nothing',
    wire: OPEN + r.text('H') + r.on('output_text.done', 0, { text: '' }) + r.done(0, r.said('')) + ends(r.said('Hi')),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'an empty final of a summary',
    wire: summary(0, 'Hm') + r.on('reasoning_summary_text.done', 0, { text: '' }) + r.end(),
    verdict: completed([{ type: 'reasoning', text: 'Hm' }]),
  },
  { name: 'an empty final of a refusal', wire: OPEN + r.refuse('No') + r.refused('') + r.end(), verdict: VIOLATION },
  {
    name: 'a terminal with other white space around the text',
    wire: OPEN + r.text('\n\nHi') + r.done(0, r.said('\n\nHi')) + ends(r.said('Hi\n')),
    verdict: completed([text('\n\nHi')]),
  },
  {
    name: 'a final that only adds white space',
    wire: OPEN + r.text('Hi') + ends(r.said('Hi\n')),
    verdict: completed([text('Hi\n')]),
  },
  { name: 'a delta after its item', wire: OPEN + r.done(0, r.said('Hi')) + r.text('!') + r.end(), verdict: VIOLATION },
  { name: 'every item done, but no terminal', wire: OPEN + r.done(0, r.said('Hi')) + DONE, verdict: interrupted() },
  {
    name: 'a terminal that contradicts its status',
    wire: event('response.completed', { response: { status: 'incomplete' } }),
    verdict: VIOLATION,
  },
  { name: 'a terminal without a response', wire: event('response.completed'), verdict: VIOLATION },
  {
    name: 'a terminal without a type',
    wire: 'event: response.completed\ndata: {"response":{}}\n\n',
    verdict: VIOLATION,
  },
  {
    name: 'a completed response with an error',
    wire: r.end('completed', { error: { code: 'x' } }),
    verdict: failed('provider'),
  },
  {
    name: 'frames without event names',
    wire: data({ type: 'response.completed', response: {} }),
    verdict: completed([]),
  },
  {
    name: 'response.done, completed',
    wire: event('response.done', { response: { status: 'completed' } }),
    verdict: completed([]),
  },
  {
    name: 'response.done, cancelled',
    wire: event('response.done', { response: { status: 'cancelled' } }),
    verdict: incomplete('other'),
  },
  {
    name: 'response.done, in progress',
    wire: event('response.done', { response: { status: 'in_progress' } }),
    verdict: VIOLATION,
  },
  {
    name: 'out of tokens',
    wire: r.end('incomplete', { incomplete_details: { reason: 'max_output_tokens' } }),
    verdict: incomplete('length'),
  },
  {
    name: 'a failure keeps its usage',
    wire: r.end('failed', { error: { code: 'x' }, usage: { input_tokens: 4 } }),
    verdict: failed('provider', { usage: { input_tokens: 4 }, failure: { provider_code: 'x' } }),
  },
  {
    name: 'a nested error',
    wire: event('error', { error: { code: 'x' } }),
    verdict: failed('provider', { failure: { provider_code: 'x' } }),
  },
  {
    name: 'a terminal that renames and leaves out items',
    wire: r.done(0, thought()) + r.added(1, r.message([])) + r.text('Hi', 1) + ends(r.said('Hi', { id: 'other' })),
    verdict: completed([{ type: 'reasoning' }, text('Hi')]),
  },

  {
    name: 'a refusal, final three times',
    wire: OPEN + r.refuse('N') + r.refused('No') + r.done(0, refusal('No')) + ends(refusal('No')),
    verdict: REFUSED,
  },
  { name: 'a refusal in an incomplete response', wire: OPEN + r.refused('No') + r.end('incomplete'), verdict: REFUSED },
  { name: 'an empty refusal', wire: ends(refusal('')), verdict: incomplete('refusal') },
  { name: 'a longer final after the final', wire: OPEN + r.refused('No') + ends(refusal('No!')), verdict: VIOLATION },
  { name: 'a second refusal too early', wire: OPEN + r.refuse('No') + r.refuse('Never', 1), verdict: VIOLATION },
  {
    name: 'a second refusal in turn',
    wire: OPEN + r.refused('No') + r.refused('Never', 1) + r.end(),
    verdict: incomplete('refusal', { content: [{}, {}] }),
  },
  { name: 'a refusal, then a cut', wire: OPEN + r.refused('No'), verdict: interrupted() },
  {
    name: 'output that is null',
    wire: OPEN + r.text('Hi') + r.end('completed', { output: null }),
    verdict: completed([text('Hi')]),
  },
  { name: 'content that is null', wire: OPEN + r.text('Hi') + ends(r.message(null)), verdict: completed([text('Hi')]) },
  { name: 'output that is an object', wire: r.end('completed', { output: {} }), verdict: VIOLATION },
  { name: 'content that is a string', wire: ends(r.message('Hi')), verdict: VIOLATION },

  {
    name: 'summaries are one part',
    wire: r.added(0, thought()) + summary(0, 'a') + summary(1, 'b') + r.end(),
    verdict: completed([{ text: 'a\n\nb' }]),
  },
  {
    name: "Azure's late encrypted content",
    wire: r.done(0, thought()) + ends(thought({ encrypted_content: 'e' })),
    verdict: completed([{ replay: { data: { encrypted_content: 'e' } } }]),
  },
  {
    name: 'deltas that name their item by id alone',
    wire: OPEN + r.on('output_text.delta', undefined, { item_id: 'msg', delta: 'H' }) + ends(r.said('Hi')),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'calls that share an id stay apart',
    wire: r.added(0, r.call('')) + r.done(1, r.call('{"x":1}', { call_id: 'other' })) + r.end(),
    verdict: incomplete('malformed_tool_call', { content: [call(''), call('{"x":1}', { id: 'other' })] }),
  },
  {
    name: 'a delta whose id names two items',
    wire: OPEN + r.added(1, r.message([])) + r.on('output_text.delta', undefined, { item_id: 'msg', delta: 'H' }),
    verdict: VIOLATION,
  },
  {
    name: 'deltas that share an id',
    wire:
      [0, 1].map((at) => r.on('output_text.delta', at, { item_id: 'msg', delta: `${at}` })).join('') +
      ends(r.said('0'), r.said('1')),
    verdict: completed([text('0'), text('1')]),
  },
  {
    name: 'items that share an id',
    wire: r.done(0, r.said('a')) + r.done(1, r.said('b')) + ends(r.said('a'), r.said('b')),
    verdict: completed([text('a'), text('b')]),
  },
  {
    name: "vLLM's content_index, which runs on across items",
    wire:
      r.on('reasoning_text.delta', 0, { content_index: 1, delta: 'hm' }) +
      r.done(0, thought({ content: [{ text: 'hm' }] })) +
      r.on('output_text.delta', 1, { content_index: 2, delta: 'H' }) +
      r.done(1, r.said('Hi')) +
      ends(r.said('Hi')),
    verdict: completed([{ text: 'hm' }, text('Hi')]),
  },
  { name: 'a known event without data', wire: `event: response.failed\ndata:\n\n${r.end()}`, verdict: VIOLATION },
  {
    name: 'a failure never repeats its refusal',
    wire: r.end('failed', { output: [refusal('No way')], error: { message: 'No way' } }),
    verdict: failed('provider', { failure: { detail: /^(?!.*No way)/ } }),
  },
  {
    name: 'arguments before their call',
    wire: r.on('function_call_arguments.delta', 0, { delta: '{}' }) + r.end(),
    verdict: VIOLATION,
  },
  { name: 'text in a call', wire: r.added(0, r.call('')) + r.text('Hi'), verdict: VIOLATION },
  {
    name: 'a search, a citation and an image',
    wire:
      r.done(0, { type: 'web_search_call', id: 'ws' }) +
      r.done(1, r.message([{ type: 'output_text', text: 'Hi', annotations: [{ url: 'https://a', title: 'A' }] }])) +
      r.done(2, { type: 'image_generation_call', id: 'ig', result: 'AA', output_format: 'webp' }) +
      r.end(),
    verdict: completed([
      { type: 'opaque', kind: 'web_search_call' },
      text('Hi', { citations: [{ url: 'https://a' }] }),
      { url: 'data:image/webp;base64,AA' },
    ]),
  },

  {
    name: 'text only in its closing part',
    wire: OPEN + closingPart(0, 'Hi') + r.end(),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'a closing part under another index adds nothing',
    wire: OPEN + r.text('Hi') + closingPart(1, 'Hi') + r.end(),
    verdict: completed([text('Hi')]),
  },
  {
    name: 'a summary only in its closing part',
    wire: r.on('reasoning_summary_part.done', 0, { part: { type: 'summary_text', text: 'hm' } }) + r.end(),
    verdict: completed([{ type: 'reasoning', text: 'hm' }]),
  },
  {
    name: 'a refusal under a shifted index counts once',
    wire: OPEN + r.refused('No', 1) + ends(refusal('No')),
    verdict: REFUSED,
  },
  {
    name: 'a second stream spliced onto a cut one',
    wire: OPEN + r.text('Hi') + event('response.created') + r.end(),
    verdict: VIOLATION,
  },
  { name: 'a message added twice', wire: OPEN + r.added(0, r.message([], { id: 'other' })), verdict: VIOLATION },
  {
    name: 'a citation keeps its indexes',
    wire: ends(
      r.message([
        { type: 'output_text', text: 'Hi', annotations: [{ url: 'https://a', start_index: 0, end_index: 2 }] },
      ]),
    ),
    verdict: completed([{ citations: [{ start_index: 0, end_index: 2 }] }]),
  },
])
