import t from 'tap'
import { isCarrier } from '#built/providers/core/encoding/carrier-format'
import { read } from '../support/decoding.js'
import { anthropic as a, chat as c, DONE, gemini as g, responses as r } from '../support/frames.js'
import { replyTo } from '../support/replying.js'
import { FORMATS } from '../support/upstream-streams.js'

const fromChat = (api, wire, options) => replyTo(api, 'openai-chat', wire + DONE, options)
const bodyOf = (api, wire, options) => fromChat(api, wire, { stream: false, options }).json

t.test("usage is in each API's terms", async (t) => {
  const details = { prompt_tokens_details: { cached_tokens: 100 }, completion_tokens_details: { reasoning_tokens: 2 } }
  const counted = c.text('Hi') + c.finish() + c.usage({ prompt_tokens: 103, completion_tokens: 5, ...details })
  const usageOf = (api, wire) => bodyOf(api, wire).usage ?? bodyOf(api, wire).usageMetadata
  t.strictSame(usageOf('openai-chat', counted), {
    prompt_tokens: 103,
    completion_tokens: 5,
    total_tokens: 108,
    ...details,
  })
  t.hasStrict(usageOf('openai-responses', counted), { input_tokens: 103, output_tokens: 5, total_tokens: 108 })
  t.hasStrict(usageOf('anthropic', counted), { input_tokens: 3, cache_read_input_tokens: 100, output_tokens: 5 })
  t.hasStrict(usageOf('gemini', counted), { promptTokenCount: 103, candidatesTokenCount: 3, thoughtsTokenCount: 2 })

  const half = c.text('Hi') + c.finish() + c.usage({ prompt_tokens: 3 })
  t.strictSame(usageOf('openai-chat', half), { prompt_tokens: 3 }, 'no zero is invented')
  t.strictSame(usageOf('gemini', half), { promptTokenCount: 3 })
  t.hasStrict(usageOf('anthropic', half), { output_tokens: 0 }, 'but for a count that clients demand')
  t.hasStrict(usageOf('openai-responses', half), { input_tokens_details: { cached_tokens: 0 }, total_tokens: 3 })
})

t.test('tools come back as what they were, streaming or not', async (t) => {
  const aliases = new Map([
    ['maps__look', { type: 'function', name: 'look', namespace: 'maps' }],
    ['patch', { type: 'custom', name: 'patch' }],
    ['search', { type: 'tool_search', name: 'tool_search' }],
  ])
  const calls = [
    { name: 'maps__look', args: '{}', item: { type: 'function_call', name: 'look', namespace: 'maps' } },
    { name: 'patch', args: '{"input":"a \\"b\\""}', item: { type: 'custom_tool_call', input: 'a "b"' } },
    { name: 'patch', args: '{"other":1}', item: { type: 'custom_tool_call', input: '{"other":1}' } },
    { name: 'search', args: '{"query":"q"}', item: { type: 'tool_search_call', arguments: { query: 'q' } } },
  ]
  const wire =
    calls.map(({ name, args }, index) => c.call({ index, id: `c${index}`, name, args })).join('') + c.finish()
  const { output } = bodyOf('openai-responses', wire, { aliases })
  t.hasStrict(
    output,
    calls.map(({ item }) => item),
  )
  const { frames } = fromChat('openai-responses', wire, { options: { aliases } })
  t.strictSame(frames.at(-1).response.output, output)
  t.equal(frames.find(({ type }) => type === 'response.custom_tool_call_input.delta').delta, 'a "b"')
  t.strictSame(
    frames.map((frame) => frame.sequence_number),
    [...frames.keys()],
  )
})

t.test('items are kept only if the request stores them', async (t) => {
  const wire = c.delta({ reasoning_content: 'Hm' }) + c.text('Hi') + c.finish()
  const { frames, items } = fromChat('openai-responses', wire, { options: { store: true } })
  t.strictSame(
    [...items],
    frames.at(-1).response.output.map((item) => [item.id, JSON.stringify(item)]),
  )
  t.ok([...items.keys()].every((id) => id.includes('_lw_')))
  t.equal(fromChat('openai-responses', wire).items.size, 0)
})

t.test('citations keep their place', async (t) => {
  const cited = (url, range) => c.delta({ annotations: [{ type: 'url_citation', url_citation: { url, ...range } }] })
  const second = c.text('Two') + cited('https://b')
  const wire =
    c.text('One') + cited('https://a', { start_index: 1, end_index: 2 }) + c.delta({ reasoning: 'Hm' }) + second
  t.strictSame(
    bodyOf('openai-chat', wire + c.finish()).choices[0].message.annotations.map((note) => note.url_citation),
    [
      { url: 'https://a', title: '', start_index: 1, end_index: 2 },
      { url: 'https://b', title: '', start_index: 3, end_index: 6 },
    ],
  )
  for (const api of FORMATS) {
    const { content } = read(api, [fromChat(api, wire + c.finish()).text])
    t.strictSame(
      content.flatMap((part) => part.citations?.map(({ url }) => url) ?? []),
      ['https://a', 'https://b'],
      api,
    )
  }
  t.ok(isCarrier(bodyOf('anthropic', wire + c.finish()).content[0].citations[0].encrypted_index))
})

t.test('a generated image is returned, or said to be missing', async (t) => {
  const wire = g.text('Here') + g.parts([{ inlineData: { mimeType: 'image/png', data: 'AAAA' } }]) + g.text('', 'STOP')
  for (const api of FORMATS) {
    const { content } = read(api, [replyTo(api, 'gemini', wire, { passedThrough: false }).text])
    const expected = api === 'anthropic' ? { text: /generated an image/ } : { url: 'data:image/png;base64,AAAA' }
    t.ok(
      content.some((part) => part.url === expected.url && (!expected.text || expected.text.test(part.text))),
      api,
    )
  }
})

t.test('parallel calls that take turns arrive whole, held or not', async (t) => {
  const wire = [
    c.call({ index: 0, id: 'a', name: 'f', args: '{"a"' }),
    c.call({ index: 1, id: 'b', name: 'f', args: '{"b"' }),
    c.call({ index: 0, args: ':1}' }),
    c.call({ index: 1, args: ':\n2}' }),
    c.finish('tool_calls'),
  ].join('')
  for (const api of FORMATS) {
    for (const holdsCalls of [true, false]) {
      const { content } = read(api, [fromChat(api, wire, { holdsCalls }).text])
      t.strictSame(
        content.map((part) => JSON.parse(part.arguments)),
        [{ a: 1 }, { b: 2 }],
        `${api}, ${holdsCalls}`,
      )
    }
  }
})

t.test("Chat gets a call's extra_content, and reasoning_details under the call's id", async (t) => {
  const extra_content = { google: { thought_signature: 'S' } }
  const wire = c.call({ index: 0, id: 'a', name: 'f', args: '{}', extra_content }) + c.finish('tool_calls')
  t.match(bodyOf('openai-chat', wire).choices[0].message, {
    tool_calls: [{ extra_content }],
    reasoning_details: [{ id: 'a' }],
  })
  for (const holdsCalls of [true, false]) {
    t.equal(fromChat('openai-chat', wire, { holdsCalls }).text.split('"extra_content"').length, 2)
  }
})

t.test('commentary stays apart from the final answer, and on Responses each has its phase', async (t) => {
  const say = (at, words, phase) => r.text(words, at) + r.done(at, r.said(words, { id: `m${at}`, phase }))
  const wire = say(0, 'Wait.', 'commentary') + say(1, 'Done.', 'final_answer') + r.end()
  for (const stream of [true, false]) {
    const { json, frames } = replyTo('openai-responses', 'codex', wire, { stream })
    t.strictSame(
      (json ?? frames.at(-1).response).output.map(({ phase, content }) => [phase, content[0].text]),
      [
        ['commentary', 'Wait.'],
        ['final_answer', 'Done.'],
      ],
    )
  }
  t.match(replyTo('anthropic', 'codex', wire, { stream: false }).json.content, [{ text: 'Wait.' }, { text: 'Done.' }])
})

t.test('an answer that ends in text gets no block after it', async (t) => {
  const cite = { type: 'citations_delta', citation: { url: 'https://a' } }
  const wire = a.start() + a.block(0, { type: 'text', text: 'Hi' }, cite) + a.end()
  const body = (api) => replyTo(api, 'anthropic', wire, { stream: false, passedThrough: false }).json
  t.strictSame(
    body('anthropic').content.map(({ type }) => type),
    ['text'],
  )
  t.strictSame(
    body('openai-responses').output.map(({ type }) => type),
    ['message'],
  )
})

t.test('a text that its provider split is one block, since agents print only the last', async (t) => {
  const signed = g.parts([{ text: 'One', thoughtSignature: 'S' }]) + g.text(' two', 'STOP')
  const cite = { type: 'citations_delta', citation: { url: 'https://a' } }
  const cited = a.start() + a.text(0, 'One') + a.block(1, { type: 'text', text: ' two' }, cite) + a.end()
  t.match(read('anthropic', [replyTo('anthropic', 'gemini', signed).text]).content, {
    length: 1,
    0: { text: 'One two' },
  })
  t.strictSame(replyTo('anthropic', 'gemini', signed, { stream: false }).json.content, [
    { type: 'text', text: 'One two' },
  ])
  const { output } = replyTo('openai-responses', 'anthropic', cited).frames.at(-1).response
  t.hasStrict(output, [{ content: [{ text: 'One two', annotations: [{ start_index: 3, end_index: 7 }] }] }])
})

t.test("a response has every field that OpenAI's Python SDK validates", async (t) => {
  t.hasStrict(bodyOf('openai-responses', c.text('Hi') + c.finish()), {
    object: 'response',
    tools: [],
    tool_choice: 'auto',
    parallel_tool_calls: true,
    usage: { input_tokens_details: { cache_write_tokens: 0 }, output_tokens_details: { reasoning_tokens: 0 } },
  })
})

t.test('a text part that is only a citation or a signature joins the text around it', async (t) => {
  const citation = { type: 'web_search_result_location', url: 'https://a' }
  const cites = a.block(1, { type: 'text', text: '' }, { type: 'citations_delta', citation })
  const wire = a.start() + a.text(0, 'A') + cites + a.text(2, 'B') + a.end()
  for (const api of ['anthropic', 'openai-responses']) {
    const { text } = replyTo(api, 'anthropic', wire, { passedThrough: false })
    t.match(read(api, [text]).content, [{ text: 'AB', citations: [{ url: 'https://a' }] }], api)
    t.match(replyTo(api, 'anthropic', wire, { passedThrough: false, stream: false }).text, /"AB".*https:\/\/a/, api)
  }
})

t.test('the message that a short stop cuts is marked incomplete', async (t) => {
  const statusAfter = (word) => bodyOf('openai-responses', c.text('Hi') + c.finish(word)).output[0].status
  t.strictSame(['stop', 'length'].map(statusAfter), ['completed', 'incomplete'])
  t.match(fromChat('openai-responses', c.text('Hi') + c.finish('length')).frames.at(-2).item, { status: 'incomplete' })
})

t.test("characters at which Python's line readers split are escaped", async (t) => {
  const said = 'a\u0085b\u2028c\u2029'
  for (const api of FORMATS) {
    const { text } = fromChat(api, c.text(said) + c.finish())
    t.notMatch(text, /[\u0085\u2028\u2029]/, api)
    t.equal(read(api, [text]).content[0].text, said, api)
  }
})

t.test("an error's bare type is no code of the provider's", async (t) => {
  const wire = 'data: {"type":"error","code":null,"message":"Oops"}\n\n'
  t.equal(replyTo('anthropic', 'openai-responses', wire).frames.at(-1).error.type, 'api_error')
  t.equal(replyTo('openai-responses', 'openai-responses', wire).frames.at(-1).error.code, 'server_error')
})
