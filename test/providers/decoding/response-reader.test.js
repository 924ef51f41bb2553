// What the reader tells its listener besides deltas and the verdict.
import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { PROTOCOLS as DECODINGS } from '#built/providers/protocols'
import { CLEAN, openReader, PROTOCOLS, read, saying } from '../../support/decoding.js'
import { anthropic as a, chat as c, data, gemini as g, responses as r } from '../../support/frames.js'
import { chunked, cuts, streams } from '../../support/generate.js'
import { framesOf } from '../../support/streams.js'

function hear(protocol, chunks, options) {
  const { reader, heard } = openReader(protocol, { keepsBytes: true, ...options })
  for (const chunk of [chunks].flat()) reader.push(Buffer.from(chunk))
  return { reader, ...heard }
}

t.doesNotThrow(() => {
  const property = fc.property(streams, cuts, ({ protocol, frames }, offsets) => {
    const wire = frames.map(({ text }) => `: ping\n\n${text}`).join('')
    const { reader, judged } = hear(protocol, chunked(Buffer.from(wire), offsets))
    reader.end(CLEAN)
    // The LF of a last CRLF comes after the verdict if a chunk ends before it.
    assert.equal(
      Buffer.concat(judged.map(({ bytes }) => bytes))
        .toString()
        .replace(/\r$/, '\r\n'),
      wire,
    )
  })
  fc.assert(property, { seed: 1, numRuns: 500 })
}, 'the judged frames are the stream, byte for byte')

const UNJUDGED = [
  { name: 'half a frame', last: 'data: {' },
  { name: 'an error', last: data({ error: {} }) },
  { name: 'a broken frame', last: g.parts('text') },
  { name: 'a bare error', last: '{"error":{}}\n\n' },
]
for (const { name, last } of UNJUDGED)
  t.equal(hear('gemini', g.text('Hi') + last).judged.length, 1, `${name} is not passed on`)

const opening = (item) => ({ name: item.type, protocol: 'openai-responses', wire: r.text('Hi') + r.added(1, item) })
const CALLS = [
  { name: 'a call without a name', protocol: 'openai-chat', wire: c.text('Hi') + c.call({ id: 'a' }) },
  { name: 'tool_use', protocol: 'anthropic', wire: a.start() + a.open(0, { type: 'tool_use', name: 'f' }) },
  ...['function_call', 'custom_tool_call', 'shell_call', 'apply_patch_call', 'mcp_approval_request'].map((type) =>
    opening({ type }),
  ),
  opening({ type: 'tool_search_call', execution: 'client' }),
  { ...opening({ type: 'tool_search_call', execution: 'server' }), isHosted: true },
  { ...opening({ type: 'web_search_call' }), isHosted: true },
]
for (const { name, protocol, wire, isHosted } of CALLS) {
  const flags = hear(protocol, wire).judged.map(({ hasCall }) => hasCall)
  t.strictSame(
    flags,
    [false, !isHosted],
    `${name} ${isHosted ? "is no call of the client's" : 'is a call from its first frame'}`,
  )
}

for (const protocol of PROTOCOLS) {
  const frames = framesOf(protocol, [{ type: 'reasoning', deltas: ['hm'] }, ...saying('Hi')])
  const upToText = frames.slice(0, frames.findLastIndex(({ delta }) => delta) + 1).map(({ text }) => text)
  t.strictSame(hear(protocol, upToText).ends, [0], `${protocol}: a part ends before the next one streams`)
  const first = JSON.parse(/data: (.*)/.exec(frames[0].text)[1])
  t.strictSame(
    PROTOCOLS.filter((name) => DECODINGS[name].recognizes(first, '')),
    [protocol],
    `${protocol} is recognised`,
  )
}

t.test('a verdict does not change when frames follow it', async (t) => {
  const grounded = (uri) => ({ groundingMetadata: { groundingChunks: [{ web: { uri } }] } })
  const ending = (uri, promptTokenCount) => g.parts([], 'STOP', grounded(uri), { promptTokenCount })
  const wire =
    g.text('Hi') + ending('https://a', 1) + data({ usageMetadata: { promptTokenCount: 2 } }) + ending('https://b', 3)
  const { content, provider } = read('gemini', wire)
  t.equal(content[0].citations.length, 1)
  t.strictSame(provider.usage, { promptTokenCount: 1 })
})

t.test('an outline has no content', async (t) => {
  const { reader } = hear('gemini', g.parts([{ text: 'secret' }], undefined, { finishMessage: 'secret' }))
  t.ok(reader.hasParts)
  t.notMatch(JSON.stringify(reader.outline()), /secret/)
})

t.test('an error body is handed on without its keys', async (t) => {
  const { reader } = openReader('anthropic', { secrets: ['made-up-key'] })
  reader.head(401, { 'content-type': 'text/plain' })
  reader.push(Buffer.from('Schlüssel made-up-key'))
  t.strictSame(reader.errorBody(), { contentType: 'text/plain', body: Buffer.from('Schlüssel [redacted]') })
})

t.test('usage is waited for after the finish, and the body of a reply that is no stream', async (t) => {
  t.equal(hear('openai-chat', c.text('Hi')).reader.isWaiting, false)
  t.equal(hear('openai-chat', `${c.text('Hi') + c.finish()}data`).reader.isWaiting, true)
  const { reader } = openReader('openai-chat')
  t.equal(reader.head(200, { 'content-type': 'application/json' }), false)
  t.equal(reader.isWaiting, true)
})
