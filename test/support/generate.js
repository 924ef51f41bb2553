import assert from 'node:assert/strict'
import fc from 'fast-check'
import { BROKEN, CLEAN, comparable, PROTOCOLS, read, UNFRAMED } from './decoding.js'
import { framesOf } from './streams.js'

const piece = fc.oneof(
  fc.string({ minLength: 1, unit: 'binary' }),
  fc.string({ minLength: 1 }),
  fc.constantFrom('\n\n', 'data: ', '\\', '","x":"'),
)
const deltas = fc.array(piece, { minLength: 1, maxLength: 9 })
const args = fc
  .dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
  .map((value) => JSON.stringify(value).match(/.{1,7}/gsu))
const part = fc.oneof(
  fc.record({ type: fc.constantFrom('text', 'reasoning'), deltas }),
  fc.record({ type: fc.constant('tool_call'), name: fc.stringMatching(/^[a-z]{1,8}$/), deltas: args }),
)

/** A valid stream. Neighbouring parts differ in type, since Chat and Gemini have no other boundary. */
export const streams = fc
  .record({
    protocol: fc.constantFrom(...PROTOCOLS),
    parts: fc.array(part, { maxLength: 4 }),
    stop: fc.constantFrom('finished', 'length'),
  })
  .map(({ protocol, parts: any, stop }) => {
    const distinct = any.filter(({ type }, i) => type === 'tool_call' || type !== any[i - 1]?.type)
    const parts = distinct.map((part, i) => ({ ...part, id: `call_${i}` }))
    return { protocol, parts, stop, frames: framesOf(protocol, parts, stop) }
  })

export const cuts = fc.array(fc.nat(), { maxLength: 12 })

export function chunked(bytes, offsets) {
  const at = [0, ...offsets.map((n) => n % (bytes.length + 1)).sort((a, b) => a - b), bytes.length]
  return at.slice(1).map((end, i) => bytes.subarray(at[i], end))
}

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(null, [], {}, [null], [{}], '', -1, 1, 2 ** 40, '__proto__', 'error', 'refusal', 'message', {
    toString: 1,
  }),
)
const KEYS =
  `error index id name type usage content refusal annotations reasoning_details images executed_tools function_call
  extra_content input citations signature caller summary output status result phase functionCall inlineData groundingMetadata
  citationMetadata thoughtSignature promptFeedback finishReason finish_reason stop_reason output_format
  native_finish_reason x_groq message arguments call_id end_turn incomplete container stop_details iterations part headers`.split(
    /\s+/,
  )
const damage = fc.record({
  kind: fc.constantFrom('drop', 'repeat', 'swap', 'retype', 'retype', 'graft', 'graft', 'bytes'),
  a: fc.nat(),
  b: fc.nat(),
  value: junk,
  key: fc.constantFrom(...KEYS),
  bytes: fc.uint8Array({ maxLength: 12 }),
})

/** Every place in a JSON value, as `[holder, key]`. */
const places = (node) =>
  node && typeof node === 'object' ? Object.keys(node).flatMap((key) => [[node, key], ...places(node[key])]) : []

function rewrite(frame, { kind, b, value, key }) {
  const text = frame.toString().replace(/^data: (\{.*\})(?=\r?$)/m, (line, source) => {
    try {
      const json = JSON.parse(source)
      const all = places(json)
      const [holder, existing] = all[b % all.length]
      holder[kind === 'graft' ? key : existing] = value
      return `data: ${JSON.stringify(json)}`
    } catch {
      return line
    }
  })
  return Buffer.from(text)
}

function harm(frames, damage) {
  const { kind, a, b, bytes } = damage
  const [i, j] = [a % frames.length, b % frames.length]
  if (frames.length === 0) return frames
  if (kind === 'drop') return frames.toSpliced(i, 1)
  if (kind === 'repeat') return frames.toSpliced(j, 0, frames[i])
  if (kind === 'swap') return frames.with(i, frames[j]).with(j, frames[i])
  if (kind !== 'bytes') return frames.with(i, rewrite(frames[i], damage))
  const at = b % frames[i].length
  return frames.with(i, Buffer.concat([frames[i].subarray(0, at), bytes, frames[i].subarray(at + (a % 2))]))
}

/** Whatever is done to a stream, it gets one verdict, which is no bug of ours and does not depend on the chunks. */
export const survivesDamage = fc.property(
  streams,
  fc.array(damage, { minLength: 1, maxLength: 4 }),
  cuts,
  fc.constantFrom(CLEAN, BROKEN, UNFRAMED),
  fc.record({ repeats_finish: fc.boolean(), include_usage: fc.boolean() }),
  ({ protocol, frames }, damages, offsets, ending, quirks) => {
    const bytes = Buffer.concat(
      damages.reduce(
        harm,
        frames.map(({ text }) => Buffer.from(text)),
      ),
    )
    const result = read(protocol, chunked(bytes, offsets), { ending, quirks })
    assert.notEqual(result.reason, 'internal', result.failure?.detail)
    if (result.type === 'completed') assert.ok(result.evidence.terminal)
    assert.deepEqual(comparable(result), comparable(read(protocol, [bytes], { ending, quirks })))
  },
)
