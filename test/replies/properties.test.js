import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { BROKEN, CLEAN, read } from '../support/decoding.js'
import { chunked, cuts, streams } from '../support/generate.js'
import { payloads, replyTo } from '../support/replying.js'
import { FORMATS } from '../support/upstream-streams.js'

const RUNS = { seed: 13, numRuns: 300 }
const routes = fc.constantFrom(...FORMATS)
const bytesOf = (frames) => Buffer.concat(frames.map((frame) => Buffer.from(frame.bytes ?? frame.text)))
const holds = (name, property) => t.doesNotThrow(() => fc.assert(property, RUNS), name)

/** What an answer says, without the carriers and the boundaries that a format may lack. */
function gist({ content }) {
  const parts = []
  for (const { type, text, id, name, arguments: args } of content) {
    if (type === 'tool_call') parts.push({ type, id, name, args })
    else if (text && parts.at(-1)?.type === type) parts.at(-1).text += text
    else if (text) parts.push({ type, text })
  }
  return parts
}

/** Whether a client would find a call or a finish in these frames. It looks at no text, which may say anything. */
function showsCallOrFinish(text) {
  return payloads(text).some((frame) => {
    const [choice] = frame.choices ?? []
    const [candidate] = frame.candidates ?? []
    const items = [frame.item, ...(frame.response?.output ?? [])]
    return (
      frame === '[DONE]' ||
      choice?.finish_reason ||
      choice?.delta.tool_calls ||
      candidate?.finishReason ||
      candidate?.content.parts.some((part) => part.functionCall) ||
      frame.delta?.stop_reason ||
      frame.delta?.type === 'input_json_delta' ||
      frame.content_block?.type === 'tool_use' ||
      items.some((item) => item?.call_id) ||
      /message_stop|response\.(completed|incomplete|function_call)/.test(frame.type)
    )
  })
}

holds(
  'decoding what was encoded gives the answer back',
  fc.property(routes, streams, fc.boolean(), (api, { protocol, frames }, holdsCalls) => {
    const options = { holdsCalls, passedThrough: false, options: { includeUsage: true } }
    const { verdict, text } = replyTo(api, protocol, bytesOf(frames), options)
    fc.pre(verdict.type === 'completed')
    const decoded = read(api, [text])
    assert.equal(decoded.type, 'completed')
    assert.deepEqual(gist(decoded), gist(verdict.message))
    assert.equal(decoded.usage.output_tokens, verdict.usage.output_tokens)
  }),
)

holds(
  'an answer that stopped short keeps its text, loses its calls and is never completed',
  fc.property(routes, streams, (api, { protocol, frames }) => {
    const { verdict, text } = replyTo(api, protocol, bytesOf(frames))
    fc.pre(verdict.type === 'incomplete')
    const decoded = read(api, [text])
    const spoken = verdict.partial.content.filter((part) => part.type !== 'tool_call')
    const raises = spoken.length < verdict.partial.content.length && (api === 'openai-chat' || api === 'gemini')
    assert.equal(decoded.reason, raises ? 'provider' : 'length')
    assert.deepEqual(gist(decoded), gist({ content: spoken }))
  }),
)

holds(
  'no prefix of a stream shows a client a tool call or a finish',
  fc.property(routes, streams, fc.nat(), fc.constantFrom(CLEAN, BROKEN), (api, { protocol, frames }, at, ending) => {
    const bytes = bytesOf(frames)
    const { verdict, before, text } = replyTo(api, protocol, bytes.subarray(0, at % (bytes.length + 1)), { ending })
    assert.ok(!showsCallOrFinish(before), 'before the verdict')
    if (!verdict.failure) return
    assert.ok(!showsCallOrFinish(text), 'after the verdict')
    assert.equal(read(api, [text]).reason, 'provider')
  }),
)

holds(
  'a completed stream is passed through byte for byte, however it is chunked',
  fc.property(streams, cuts, fc.constantFrom('\n', '\r\n'), ({ protocol, frames, stop }, offsets, lineEnd) => {
    fc.pre(FORMATS.includes(protocol) && protocol !== 'openai-chat' && stop === 'finished')
    const wire = bytesOf(frames).toString().replace(/\r?\n/g, lineEnd)
    assert.equal(replyTo(protocol, protocol, chunked(Buffer.from(wire), offsets)).text, wire)
  }),
)
