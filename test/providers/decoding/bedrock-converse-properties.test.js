import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { framesOf } from '#built/server/demo/script'
import { built, CONVERSE, join } from '../../support/converse.js'
import { assertHas, BROKEN, CLEAN, read } from '../../support/decoding.js'

const holds = (name, numRuns, property) => t.doesNotThrow(() => fc.assert(property, { seed: 16, numRuns }), name)

const deltas = fc.array(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 6 }), { minLength: 1, maxLength: 3 })
const part = fc.oneof(
  fc.record({ type: fc.constantFrom('text', 'reasoning'), deltas }),
  deltas.map((value) => ({ type: 'tool_call', name: 'f', deltas: ['{"a":', JSON.stringify(value), '}'] })),
)
const answers = fc.array(part, { maxLength: 4 }).map((parts) => {
  const script = { model: 'm', stop: 'finished', parts: parts.map((one, at) => ({ ...one, id: `c${at}` })) }
  const frames = framesOf(CONVERSE, script).map(({ bytes }) => bytes)
  return { parts: script.parts, frames, wire: join(...frames) }
})

holds(
  'decoding what was encoded gives the answer back',
  200,
  fc.property(answers, ({ parts, wire }) => {
    const content = parts.map(({ type, deltas }) => ({
      type,
      [type === 'tool_call' ? 'arguments' : 'text']: deltas.join(''),
    }))
    assertHas(read(CONVERSE, [wire]), { type: 'completed', content, evidence: { accounting: true } })
  }),
)

holds(
  'every cut is noticed, and its pending bytes are counted',
  15,
  fc.property(answers, fc.constantFrom(CLEAN, BROKEN), ({ frames, wire }, ending) => {
    let offset = 0
    for (const frame of frames) {
      const isAccounting = frame === frames.at(-1)
      for (let pending_bytes = 0; pending_bytes < frame.length; pending_bytes++, offset++) {
        assertHas(read(CONVERSE, [wire.subarray(0, offset)], { ending }), {
          type: isAccounting ? 'completed' : 'interrupted',
          evidence: { bytes: offset, pending_bytes, terminal: isAccounting, accounting: false },
        })
      }
    }
  }),
)

holds(
  'a changed byte never completes',
  500,
  fc.property(answers, fc.nat(), fc.integer({ min: 1, max: 255 }), ({ wire }, at, bits) => {
    const damaged = Buffer.from(wire)
    damaged[at % wire.length] ^= bits
    assertHas(read(CONVERSE, [damaged]), { type: 'failed', reason: 'protocol' })
  }),
)

holds(
  'frames in any order are never a bug of ours',
  500,
  fc.property(answers, fc.array(fc.nat(), { maxLength: 12 }), ({ frames }, order) => {
    const picked = [frames[0], ...order.map((at) => frames[at % frames.length])]
    const verdict = read(CONVERSE, picked)
    assert.notEqual(verdict.reason, 'internal')
    if (verdict.type === 'completed') assert.ok(picked.includes(frames.at(-2)))
  }),
)

holds(
  'any answer makes a next request that Bedrock takes',
  200,
  fc.property(answers, fc.boolean(), ({ wire }, offersTools) => {
    const { message } = read(CONVERSE, [wire])
    const results = message.content.flatMap(({ id }) => (id ? { role: 'tool', tool_call_id: id, content: '' } : []))
    const { body } = built('m', {
      messages: [message, ...results, { role: 'user', content: 'Go on' }],
      tools: offersTools ? [{ name: 'f', parameters: {} }] : null,
    })
    for (const [at, { role, content }] of body.messages.entries()) {
      assert.equal(role, at % 2 ? 'assistant' : 'user')
      assert.ok(content.length > 0 && !content.at(-1).reasoningContent)
      for (const block of content) {
        assert.notEqual(block.text?.trim(), '')
        assert.notEqual(block.toolResult?.content.length, 0)
        assert.ok(body.toolConfig || !(block.toolUse || block.toolResult))
      }
    }
  }),
)
