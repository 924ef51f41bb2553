import t from 'tap'
import { Fault } from '#built/providers/core/fault'
import { BROKEN } from '../support/decoding.js'
import { anthropic as a, data, event, gemini as g, responses as r } from '../support/frames.js'
import { countingMemory, replyTo, startReply } from '../support/replying.js'
import { STREAMS, scenario } from '../support/upstream-streams.js'

const BIG = '9007199254740993'
/** Frames are written with the string "BIG" in place of a number that JavaScript would round. */
const passed = (protocol, frames, options) =>
  replyTo(protocol, protocol, [frames].flat().join('').replaceAll('"BIG"', BIG), options)
const assembled = (protocol, frames, options) => {
  const { text } = passed(protocol, frames, { stream: false, ...options })
  return JSON.parse(text.replaceAll(BIG, '"BIG"'))
}
const tool = (index) => a.block(index, { type: 'tool_use', id: 'c', name: 'look', input: {} }, a.input('{"x":"BIG"}'))
const created = STREAMS['openai-responses'].text[0]

t.test('a normal finish at the token limit is rewritten, and nothing else', async (t) => {
  const atLimit = (protocol) => {
    const frames = scenario(protocol, 'text').map((frame) => frame.replace('data: {', 'data: {"odd":"BIG",'))
    const reply = passed(protocol, frames, { outputLimit: 5 })
    t.equal(reply.text.split(BIG).length - 1, frames.length, 'every frame keeps its unknown field')
    return reply.frames
  }
  t.match(atLimit('anthropic').slice(-2), [{ delta: { stop_reason: 'max_tokens' } }, { type: 'message_stop' }])
  t.match(atLimit('gemini').at(-1), { candidates: [{ finishReason: 'MAX_TOKENS' }], usageMetadata: {} })
  t.match(atLimit('openai-responses').at(-1), {
    type: 'response.incomplete',
    response: { status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } },
  })
})

t.test("the upstream's own word for stopping short arrives unchanged", async (t) => {
  for (const { protocol, wire } of [
    { protocol: 'anthropic', wire: a.start() + a.text(0, 'Hi') + a.end('model_context_window_exceeded') },
    { protocol: 'gemini', wire: g.text('Hi') + g.text('!', 'RECITATION') },
    { protocol: 'gemini', wire: data({ promptFeedback: { blockReason: 'SAFETY' } }) },
    { protocol: 'openai-responses', wire: scenario('openai-responses', 'limit').join('') },
  ]) {
    t.equal(passed(protocol, wire).text, wire)
  }
})

t.test('what follows a dropped call is kept, and renumbered', async (t) => {
  const blocks = passed('anthropic', a.start() + tool(0) + a.text(1, 'After') + a.end('max_tokens'))
  t.equal(blocks.text, a.start() + a.text(0, 'After') + a.end('max_tokens'))

  const said = r.said('After')
  const call = r.call('{}')
  const items = (at) => r.added(at, r.message([])) + r.text('After', at) + r.done(at, said)
  const end = (output) => r.end('incomplete', { output })
  const wire = created + r.added(0, call) + r.on('hologram.delta', 0, { delta: '{' }) + r.done(0, call) + items(1)
  t.equal(passed('openai-responses', wire + end([call, said])).text, created + items(0) + end([said]))
})

t.test('a call that only the terminal or the opening shows is dropped too', async (t) => {
  const usage = { output_tokens: 5 }
  const custom = { type: 'custom_tool_call', call_id: 'c', name: 'look', input: 'x' }
  const content = [
    { type: 'text', text: 'Hi' },
    { type: 'tool_use', id: 'c', name: 'look', input: {} },
  ]
  for (const stream of [true, false]) {
    const options = { stream, outputLimit: 5 }
    const terminal = passed('openai-responses', created + r.end('completed', { output: [custom], usage }), options)
    t.match(terminal.text, /max_output_tokens/)
    const opening = passed('anthropic', a.start({ content, stop_reason: 'tool_use', usage }) + a.stop, options)
    t.match(opening.text, /"Hi".*max_tokens/s)
    t.notMatch(terminal.text + opening.text, /look|tool_use/)
  }
})

t.test('a finish on every frame is shown only if the stream is whole', async (t) => {
  const wire = g.text('Hi', 'STOP') + g.text(' there', 'STOP')
  t.equal(passed('gemini', wire).text, wire)
  const cut = passed('gemini', wire, { ending: BROKEN })
  t.match(cut.text, /"Hi".*" there".*lastword/s)
  t.notMatch(cut.text, /STOP/)
})

t.test('what clients need at the end is added', async (t) => {
  const wire = scenario('anthropic', 'text')
  t.equal(passed('anthropic', wire.slice(0, -1)).text, wire.join(''), 'message_stop')
  const crlf = (frame) => frame.replaceAll('\n', '\r\n')
  const reply = startReply('gemini')
    .target('gemini')
    .answer()
    .push(crlf(g.text('Hi')).slice(0, -1))
  reply.heartbeat()
  const { text } = reply.push('\n', crlf(g.text('', 'STOP')).slice(0, -1)).end()
  t.equal(text, `${crlf(g.text('Hi'))}\n\n${crlf(g.text('', 'STOP'))}`, 'a last LF, before a heartbeat and at the end')
})

t.test('a message is assembled with every field and digit', async (t) => {
  const citation = { type: 'char_location', odd: 'BIG' }
  const thinking = [
    { type: 'thinking_delta', thinking: 'H' },
    { type: 'thinking_delta', thinking: 'm' },
  ]
  const frames = [
    a.start({ odd: 'BIG', stop_reason: null, usage: { input_tokens: 3, output_tokens: 1, tier: 'a' } }),
    a.block(0, { type: 'thinking', thinking: '', signature: '' }, ...thinking, {
      type: 'signature_delta',
      signature: 'S',
    }),
    a.block(1, { type: 'text', text: 'A' }, { type: 'citations_delta', citation }, { type: 'text_delta', text: 'B' }),
    a.block(2, { type: 'compaction', content: null }, { type: 'compaction_delta', content: 'Short', count: 'BIG' }),
    tool(3),
    event('message_delta', {
      delta: { stop_reason: 'tool_use', more: null },
      usage: { input_tokens: null, output_tokens: 5 },
      edits: [],
    }),
    a.stop,
  ]
  t.strictSame(assembled('anthropic', frames), {
    id: 'msg',
    odd: 'BIG',
    content: [
      { type: 'thinking', thinking: 'Hm', signature: 'S' },
      { type: 'text', text: 'AB', citations: [citation] },
      { type: 'compaction', content: 'Short', count: 'BIG' },
      { type: 'tool_use', id: 'c', name: 'look', input: { x: 'BIG' } },
    ],
    stop_reason: 'tool_use',
    more: null,
    edits: [],
    usage: { input_tokens: 3, output_tokens: 5, tier: 'a' },
  })
})

t.test("Gemini's response is assembled with every field and digit", async (t) => {
  const signed = { text: '', thoughtSignature: 'S' }
  const call = { functionCall: { name: 'look', args: { x: 'BIG' } } }
  const cites = (uri) => ({ citationMetadata: { citationSources: [{ uri }] } })
  const frames = [
    g.parts(
      [{ text: 'Hm', thought: true }, { text: 'A' }],
      undefined,
      { odd: 'BIG', ...cites('a') },
      { promptTokenCount: 1, thoughtsTokenCount: 2 },
    ),
    g.parts([{ text: 'B' }, signed, call], undefined, cites('b')),
    g.parts([{ text: '' }], 'STOP', {}, { promptTokenCount: 3 }),
  ]
  t.strictSame(assembled('gemini', frames), {
    candidates: [
      {
        content: { parts: [{ text: 'Hm', thought: true }, { text: 'AB' }, signed, call] },
        odd: 'BIG',
        finishReason: 'STOP',
        citationMetadata: { citationSources: [{ uri: 'a' }, { uri: 'b' }] },
      },
    ],
    usageMetadata: { promptTokenCount: 3, thoughtsTokenCount: 2 },
  })
})

t.test('after a fallback, a message has the new model and not the block that was cut off', async (t) => {
  const fallback = { type: 'fallback', to: { model: 'second' } }
  const cut =
    a.open(0, { type: 'thinking', thinking: 'Hm' }) + event('content_block_stop', { index: 0, incomplete: true })
  const { content, model } = assembled(
    'anthropic',
    a.start({ model: 'first' }) + cut + a.block(0, fallback) + a.text(1, 'Hi') + a.end(),
  )
  t.strictSame(content, [fallback, { type: 'text', text: 'Hi' }])
  t.equal(model, 'second')
})

t.test('a response gets the items that its terminal leaves out', async (t) => {
  const reasoning = { type: 'reasoning', id: 'rs', summary: [], odd: 'BIG' }
  const said = r.message([{ type: 'output_text', text: 'Hi', annotations: [] }])
  const items = r.done(0, reasoning) + r.added(1, r.message([])) + r.text('H', 1) + r.text('i', 1)
  for (const { name, output, expected } of [
    { name: 'null', output: null, expected: [reasoning, said] },
    { name: 'only one item', output: [said], expected: [reasoning, said] },
    { name: 'renamed', output: [reasoning, { ...said, id: 'new' }], expected: [reasoning, { ...said, id: 'new' }] },
  ]) {
    const response = assembled('openai-responses', created + items + r.end('completed', { output, odd: 'BIG' }))
    t.strictSame(response, { id: 'resp', status: 'completed', output: expected, odd: 'BIG' }, name)
  }
})

t.test('a response has each item once and whole, however its server names them', async (t) => {
  const said = r.message([{ type: 'output_text', text: 'Hi', annotations: [] }])
  const text = r.added(0, r.message([])) + r.text('Hi')
  const call = (n, args, more) => r.call(args, { id: `fc${n}`, call_id: `c${n}`, ...more })
  const unnamed = (n, args) => JSON.parse(JSON.stringify(call(n, args, { id: undefined })))
  const args = (at, item_id) => r.on('function_call_arguments.delta', at, { item_id, delta: '{"x":1}' })
  const whole = (n) => call(n, '{"x":1}')
  const llamaCall = (n) => r.added(undefined, unnamed(n, '')) + args(undefined, `c${n}`)
  const llamaCalls = [unnamed(1, '{"x":1}'), unnamed(2, '{"x":1}')]
  for (const { name, wire, output, expected } of [
    {
      name: 'Ollama gives a call the index of the text before it',
      wire: text + r.added(0, call(1, '')) + r.done(0, whole(1)),
      output: [whole(1)],
      expected: [said, whole(1)],
    },
    {
      name: 'llama.cpp gives a call neither an index nor an id',
      wire: llamaCall(1) + llamaCall(2) + llamaCalls.map((item) => r.done(undefined, item)).join(''),
      output: llamaCalls,
      expected: llamaCalls,
    },
    {
      name: 'a call is closed under another index',
      wire: r.added(0, call(1, '')) + r.done(1, whole(1)),
      output: [whole(1)],
      expected: [whole(1)],
    },
    {
      name: 'the closing items are blank',
      wire: text + r.done(0, r.message(null)) + r.added(1, call(1, '')) + args(1, 'fc1') + r.done(1, call(1, '')),
      output: [r.message([]), call(1, '')],
      expected: [said, whole(1)],
    },
    {
      name: 'the closing items have an empty text',
      wire: text + r.done(0, r.said('')),
      output: [r.said('')],
      expected: [said],
    },
    {
      name: 'the final arguments are spelt anew',
      wire:
        r.added(0, call(1, '')) + args(0, 'fc1') + r.on('function_call_arguments.done', 0, { arguments: '{"x": 1}' }),
      output: [],
      expected: [whole(1)],
    },
    {
      name: 'only the terminal is blank',
      wire: r.done(0, said) + r.done(1, whole(1)),
      output: [r.message(null), call(1, '')],
      expected: [said, whole(1)],
    },
  ]) {
    t.strictSame(assembled('openai-responses', created + wire + r.end('completed', { output })).output, expected, name)
  }
})

t.test("a call in a response's opening is dropped with the others", async (t) => {
  const call = r.call('{}', { name: 'look' })
  const opening = event('response.created', { response: { id: 'resp', output: [call] } })
  for (const { name, end, last } of [
    { name: 'cut', end: '', last: 'response.failed' },
    { name: 'short', end: r.end('incomplete', { output: [call] }), last: 'response.incomplete' },
  ]) {
    const { text, frames } = passed('openai-responses', opening + end)
    t.notMatch(text, /look/, name)
    t.match(frames, [{ type: 'response.created', response: { id: 'resp' } }, { type: last }], name)
  }
})

t.test('what is no SSE was not judged, so a lenient client does not get it', async (t) => {
  const call = g.parts([{ functionCall: { name: 'look' } }], 'STOP')
  for (const { name, block } of [
    { name: 'an indented frame', block: ` ${call}` },
    { name: 'a BOM in mid-stream', block: `\uFEFF${call}` },
    { name: "a proxy's page", block: '<p>look: sk-key</p>\n\n' },
  ]) {
    t.notMatch(passed('gemini', g.text('Hi') + block).text, /look/, name)
  }
  const wire = `${g.text('Hi')}: note\r\nretry: 5\r\nx-odd\r\n\r\n${g.text('!', 'STOP')}`
  t.equal(passed('gemini', wire).text, wire, 'comments and unknown fields pass')
})

t.test('a BOM is passed on only as the first bytes, since later it would hide its frame', async (t) => {
  for (const first of [g.text('Hi'), g.parts([{ functionCall: { name: 'look' } }])]) {
    const wire = first + g.text('!', 'STOP')
    t.equal(passed('gemini', `\uFEFF${wire}`).text, `\uFEFF${wire}`)
    const reply = startReply('gemini').target('gemini')
    reply.heartbeat()
    t.equal(reply.answer().push(`\uFEFF${wire}`).end().text, `\n\n${wire}`)
  }
})

t.test("a word that is not the route's own for the verdict is rewritten", async (t) => {
  const usage = { output_tokens: 5 }
  const options = { outputLimit: 5, quirks: { finish_synonyms: ['eos'] } }
  for (const { name, protocol, wire, word } of [
    {
      name: 'a synonym at the limit',
      protocol: 'anthropic',
      wire: a.start() + a.end('eos', usage),
      word: 'max_tokens',
    },
    { name: "Chat's word", protocol: 'anthropic', wire: a.start() + a.end('length'), word: 'max_tokens' },
    { name: "Chat's filter", protocol: 'anthropic', wire: a.start() + a.end('content_filter'), word: 'refusal' },
    { name: "Chat's finish", protocol: 'anthropic', wire: a.start() + a.end('stop'), word: 'max_tokens' },
    { name: 'a new word stays', protocol: 'anthropic', wire: a.start() + a.end('bored'), word: 'bored' },
    { name: 'a finish in small letters', protocol: 'gemini', wire: g.text('Hi', 'stop'), word: 'MAX_TOKENS' },
    { name: "Chat's word", protocol: 'gemini', wire: g.text('Hi', 'length'), word: 'MAX_TOKENS' },
    { name: 'a new word stays', protocol: 'gemini', wire: g.text('Hi', 'BORED'), word: 'BORED' },
  ]) {
    for (const stream of [true, false]) {
      t.match(passed(protocol, wire, { ...options, stream }).text, `eason":"${word}"`, `${protocol}: ${name}`)
    }
  }
})

t.test('the unknown fields that a body gathers count against memory, and repeated ones do not', async (t) => {
  const typeWith = (nameOf) => {
    const frames = Array.from({ length: 200 }, (_, n) => data({ [nameOf(n)]: 'x'.repeat(100) }))
    const memory = countingMemory(5000, new Fault('limit', 'Full.'))
    return passed('gemini', [...frames, g.text('Hi', 'STOP')], { stream: false, memory }).verdict.type
  }
  t.strictSame([typeWith((n) => `odd${n}`), typeWith(() => '__proto__')], ['failed', 'completed'])
})
