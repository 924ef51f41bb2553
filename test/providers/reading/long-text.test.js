import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { JsonSlice } from '#built/providers/core/building/json-bytes'
import { JsonBody } from '#built/providers/core/reading/json-body'
import { Places } from '#built/providers/core/reading/places'
import { compile, PNG } from '../../support/compiling.js'

const TARGETS = ['openai-chat', 'openai-responses', 'anthropic', 'gemini']
const STAND_IN = 'the-text'

/** A conversation with `text` wherever an agent's long texts stand, and `data` as its image. */
const CONVERSATIONS = {
  native: (text, data) => ({
    model: 'm',
    messages: [
      { role: 'system', content: text },
      {
        role: 'user',
        content: [
          { type: 'text', text },
          { type: 'image', url: `data:image/png;base64,${data}` },
        ],
      },
      {
        role: 'assistant',
        content: [
          { type: 'text', text },
          { type: 'tool_call', id: 'a', name: 'f', arguments: '{}' },
        ],
      },
      { role: 'tool', tool_call_id: 'a', content: text, is_error: true },
    ],
  }),
  'openai-chat': (text, data) => ({
    model: 'm',
    messages: [
      { role: 'developer', content: [{ type: 'text', text }] },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: `data:image/png;base64,${data}` } }] },
      { role: 'assistant', content: text, tool_calls: [{ id: 'a', function: { name: 'f', arguments: '{}' } }] },
      { role: 'tool', tool_call_id: 'a', content: text },
    ],
  }),
  'openai-responses': (text, data) => ({
    model: 'm',
    instructions: text,
    input: [
      {
        role: 'user',
        content: [
          { type: 'input_text', text },
          { type: 'input_image', image_url: `data:image/png;base64,${data}` },
        ],
      },
      { role: 'assistant', content: text },
      { type: 'function_call', call_id: 'a', name: 'f', arguments: '{}' },
      { type: 'function_call_output', call_id: 'a', output: text },
    ],
  }),
  anthropic: (text, data) => ({
    model: 'm',
    system: [{ type: 'text', text }],
    tools: [{ name: 'f', description: text, input_schema: {} }],
    messages: [
      { role: 'user', content: text },
      {
        role: 'assistant',
        content: [
          { type: 'text', text },
          { type: 'tool_use', id: 'a', name: 'f', input: {} },
        ],
      },
      {
        role: 'user',
        content: [
          {
            type: 'tool_result',
            tool_use_id: 'a',
            content: [
              { type: 'text', text },
              { type: 'image', source: { type: 'base64', media_type: 'image/png', data } },
            ],
          },
        ],
      },
    ],
  }),
  gemini: (text, data) => ({
    systemInstruction: { parts: [{ text }] },
    contents: [
      { parts: [{ text }, { inlineData: { mimeType: 'image/png', data } }] },
      { role: 'model', parts: [{ text }, { text }, { functionCall: { name: 'f' } }] },
      { role: 'user', parts: [{ functionResponse: { name: 'f', response: { output: text } } }] },
    ],
  }),
}

const asciiOnly = (json) =>
  json.replace(/[^\0-\x7f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
const SPELLINGS = [(json) => json, asciiOnly, (json) => json.replaceAll('/', '\\/')]
const longText = fc
  .array(fc.constantFrom(...'ab "\\\n\t/é中😀$&'), { minLength: 1, maxLength: 8 })
  .map((chars) => `<${chars.join('').repeat(600)}>`)

for (const [api, conversation] of Object.entries(CONVERSATIONS)) {
  const property = fc.property(
    longText,
    fc.constantFrom(...SPELLINGS),
    fc.constantFrom(...TARGETS),
    (text, spell, to) => {
      const data = PNG.slice(0, 20) + 'AB/+'.repeat(200)
      const long = compile(api, spell(JSON.stringify(conversation(text, data))), to)
      const short = compile(api, conversation(STAND_IN, PNG), to)
      const expected = short.text.replaceAll(PNG, data).replaceAll(STAND_IN, () => JSON.stringify(text).slice(1, -1))
      assert.deepEqual(long.sent, JSON.parse(expected))
    },
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 80 }), `${api}: a long text is sent as a short one is`)
}

t.test('only the texts in their places stay bytes', async (t) => {
  const long = 'x'.repeat(600)
  const places = Places.of({ text: ['list[].text'] })
  const parse = (json) => new JsonBody(Buffer.from(json), places).parse((value) => value)
  const { list, text } = parse(
    JSON.stringify({ list: [{ text: long }, { text: '' }, { text: `${long}\ud83d` }], text: long }),
  )
  t.type(list[0].text, JsonSlice)
  t.strictSame([list[1].text, list[2].text, text], ['', `${long}\ud83d`, long])
  t.equal(String(parse(`{"list":[{"text":"${long}a","t\\u0065xt":"${long}b"}]}`).list[0].text), `${long}b`)
})

t.test('a long URL is still checked', async (t) => {
  const body = (url) => ({ model: 'm', messages: [{ role: 'user', content: [{ type: 'image', url }] }] })
  const path = 'a'.repeat(600)
  t.throws(() => compile('native', body(`http://${path}`), 'openai-chat'), /messages\[0\].content\[0\].url must be/)
  t.match(compile('native', body(`https://${path}`), 'gemini').text, `"https://${path}"`)
})

t.test('long integers in schemas and in extra keep their digits', async (t) => {
  const tools = [{ name: 'f', parameters: { type: 'object', properties: { id: { enum: ['BIG'] } } } }]
  const body = { model: 'm', messages: [{ role: 'user', content: 'Hi' }], tools, extra: { seed: 'BIG' } }
  for (const to of TARGETS) t.equal(compile('native', body, to).text.split('9007199254740993').length, 3, to)
})

t.test('a URL may have its slashes escaped', async (t) => {
  const body = JSON.stringify({
    model: 'm',
    messages: [{ role: 'user', content: [{ type: 'image', url: 'https://a/b' }] }],
  })
  const { sent } = compile('native', body.replaceAll('/', '\\u002F'), 'gemini')
  t.equal(sent.contents[0].parts[0].fileData.fileUri, 'https://a/b')
})

t.test('an object where a schema has a word or a number is no internal error', async (t) => {
  const odd = { toString: 1 }
  const parameters = { $ref: odd, description: odd, minItems: odd }
  const body = {
    model: 'm',
    messages: [{ role: 'user', content: 'Hi' }],
    tools: [{ name: 'f', parameters, strict: true }],
  }
  for (const to of TARGETS) t.ok(compile('native', body, to).sent.tools, to)
})
