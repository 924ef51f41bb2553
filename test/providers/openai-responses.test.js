import t from 'tap'
import { DONE, data, event, responses as r } from '../support/frames.js'
import { call, completed, failed, incomplete, interrupted, testTable, text, VIOLATION } from '../support/reading.js'

const OPEN = r.added(0, r.message([]))
const REFUSED = incomplete('refusal', {
  provider_reason: 'response.refusal',
  content: [{ type: 'refusal', text: 'No' }],
})
const refusal = (words) => r.message([{ type: 'refusal', refusal: words }])
const thought = (more) => ({ type: 'reasoning', id: 'rs', summary: [], ...more })
const summary = (summary_index, delta) => r.on('reasoning_summary_text.delta', 0, { summary_index, delta })
const ends = (...output) => r.end('completed', { output })

testTable(t, 'openai-responses', {
  'finals add only what was not streamed': [
    OPEN + r.text('H') + r.done(0, r.said('Hi')) + ends(r.said('Hi')),
    completed([text('Hi', { replay: undefined })]),
  ],
  'a final that conflicts': [OPEN + r.text('Ho') + ends(r.said('Hi')), VIOLATION],
  'a delta after its item': [OPEN + r.done(0, r.said('Hi')) + r.text('!') + r.end(), VIOLATION],
  'every item done, but no terminal': [OPEN + r.done(0, r.said('Hi')) + DONE, interrupted()],
  'a terminal that contradicts its status': [
    event('response.completed', { response: { status: 'incomplete' } }),
    VIOLATION,
  ],
  'a terminal without a response': [event('response.completed'), VIOLATION],
  'a terminal without a type': ['event: response.completed\ndata: {"response":{}}\n\n', VIOLATION],
  'a completed response with an error': [r.end('completed', { error: { code: 'x' } }), failed('provider')],
  'frames without event names': [data({ type: 'response.completed', response: {} }), completed([])],
  'response.done, completed': [event('response.done', { response: { status: 'completed' } }), completed([])],
  'response.done, cancelled': [event('response.done', { response: { status: 'cancelled' } }), incomplete('other')],
  'response.done, in progress': [event('response.done', { response: { status: 'in_progress' } }), VIOLATION],
  'out of tokens': [r.end('incomplete', { incomplete_details: { reason: 'max_output_tokens' } }), incomplete('length')],
  'a failure keeps its usage': [
    r.end('failed', { error: { code: 'x' }, usage: { input_tokens: 4 } }),
    failed('provider', { usage: { input_tokens: 4 }, failure: { provider_code: 'x' } }),
  ],
  'a nested error': [event('error', { error: { code: 'x' } }), failed('provider', { failure: { provider_code: 'x' } })],
  'a terminal that renames and leaves out items': [
    r.done(0, thought()) + r.added(1, r.message([])) + r.text('Hi', 1) + ends(r.said('Hi', { id: 'other' })),
    completed([{ type: 'reasoning' }, text('Hi')]),
  ],

  'a refusal, final three times': [
    OPEN + r.refuse('N') + r.refused('No') + r.done(0, refusal('No')) + ends(refusal('No')),
    REFUSED,
  ],
  'a refusal in an incomplete response': [OPEN + r.refused('No') + r.end('incomplete'), REFUSED],
  'an empty refusal': [ends(refusal('')), incomplete('refusal')],
  'a longer final after the final': [OPEN + r.refused('No') + ends(refusal('No!')), VIOLATION],
  'a second refusal too early': [OPEN + r.refuse('No') + r.refuse('Never', 1), VIOLATION],
  'a second refusal in turn': [
    OPEN + r.refused('No') + r.refused('Never', 1) + r.end(),
    incomplete('refusal', { content: [{}, {}] }),
  ],
  'a refusal, then a cut': [OPEN + r.refused('No'), interrupted()],
  'output that is null': [r.end('completed', { output: null }), VIOLATION],
  'content that is a string': [ends(r.message('Hi')), VIOLATION],

  'summaries are one part': [
    r.added(0, thought()) + summary(0, 'a') + summary(1, 'b') + r.end(),
    completed([{ text: 'a\n\nb' }]),
  ],
  "Azure's late encrypted content": [
    r.done(0, thought()) + ends(thought({ encrypted_content: 'e' })),
    completed([{ replay: { data: { encrypted_content: 'e' } } }]),
  ],
  'arguments only in the closing item': [
    r.added(0, r.call('')) + r.done(0, r.call('{"x":1}')) + r.end(),
    completed([call('{"x":1}')]),
  ],
  'no arguments': [r.done(0, r.call('')) + ends(r.call('')), completed([call('{}')])],
  'a call marked incomplete': [
    ends(r.call('', { status: 'incomplete' })),
    incomplete('malformed_tool_call', { content: [call('')] }),
  ],
  'a call that is never closed gets no {}': [
    r.added(0, r.call('')) + ends(),
    incomplete('malformed_tool_call', { content: [call('')] }),
  ],
  'a call still in progress': [ends(r.call('', { status: 'in_progress' })), incomplete('malformed_tool_call')],
  'a call marked failed': [ends(r.call('{}', { status: 'failed' })), incomplete('malformed_tool_call')],
  'a call that is closed under another index': [
    r.added(0, r.call('')) + r.done(1, r.call('{"x":1}')) + ends(r.call('{"x":1}')),
    completed([call('{"x":1}')]),
  ],
  'deltas that name their item by id alone': [
    OPEN + r.on('output_text.delta', undefined, { item_id: 'msg', delta: 'H' }) + ends(r.said('Hi')),
    completed([text('Hi')]),
  ],
  'calls that share an id stay apart': [
    r.added(0, r.call('')) + r.done(1, r.call('{"x":1}', { call_id: 'other' })) + r.end(),
    incomplete('malformed_tool_call', { content: [call(''), call('{"x":1}', { id: 'other' })] }),
  ],
  'a delta whose id names two items': [
    OPEN + r.added(1, r.message([])) + r.on('output_text.delta', undefined, { item_id: 'msg', delta: 'H' }),
    VIOLATION,
  ],
  'deltas that share an id': [
    [0, 1].map((at) => r.on('output_text.delta', at, { item_id: 'msg', delta: `${at}` })).join('') +
      ends(r.said('0'), r.said('1')),
    completed([text('0'), text('1')]),
  ],
  'items that share an id': [
    r.done(0, r.said('a')) + r.done(1, r.said('b')) + ends(r.said('a'), r.said('b')),
    completed([text('a'), text('b')]),
  ],
  "vLLM's content_index, which runs on across items": [
    r.on('reasoning_text.delta', 0, { content_index: 1, delta: 'hm' }) +
      r.done(0, thought({ content: [{ text: 'hm' }] })) +
      r.on('output_text.delta', 1, { content_index: 2, delta: 'H' }) +
      r.done(1, r.said('Hi')) +
      ends(r.said('Hi')),
    completed([{ text: 'hm' }, text('Hi')]),
  ],
  'a known event without data': [`event: response.failed\ndata:\n\n${r.end()}`, VIOLATION],
  'a failure never repeats its refusal': [
    r.end('failed', { output: [refusal('No way')], error: { message: 'No way' } }),
    failed('provider', { failure: { detail: /^(?!.*No way)/ } }),
  ],
  'arguments before their call': [r.on('function_call_arguments.delta', 0, { delta: '{}' }) + r.end(), VIOLATION],
  'text in a call': [r.added(0, r.call('')) + r.text('Hi'), VIOLATION],
  'a search, a citation and an image': [
    r.done(0, { type: 'web_search_call', id: 'ws' }) +
      r.done(1, r.message([{ type: 'output_text', text: 'Hi', annotations: [{ url: 'https://a', title: 'A' }] }])) +
      r.done(2, { type: 'image_generation_call', id: 'ig', result: 'AA', output_format: 'webp' }) +
      r.end(),
    completed([
      { type: 'opaque', kind: 'web_search_call' },
      text('Hi', { citations: [{ url: 'https://a' }] }),
      { url: 'data:image/webp;base64,AA' },
    ]),
  ],
})
