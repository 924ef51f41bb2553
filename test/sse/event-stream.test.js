import assert from 'node:assert/strict'
import { crc32 } from 'node:zlib'
import { EventStreamCodec, Int64 } from '@smithy/eventstream-codec'
import fc from 'fast-check'
import t from 'tap'
import { awsEventStream, eventStreamFrame, startsAsEventStream } from '#built/sse/event-stream'
import { BrokenFrame, FrameTooLarge } from '#built/sse/framing'

const SEEDED = { seed: 16, numRuns: 200 }
const smithy = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
)
const stringHeader = (value) => ({ type: 'string', value })
const event = (name, payload) => eventStreamFrame({ ':message-type': 'event', ':event-type': name }, payload)

function parse(chunks, options = {}) {
  const frames = []
  const parser = awsEventStream.parser((frame) => frames.push(frame), options)
  for (const chunk of chunks) parser.push(chunk)
  return { frames, bytes: parser.bytes, pendingBytes: parser.pendingBytes }
}

/** A frame with right checksums around whatever lengths and header bytes it is given. */
function forged({ headers = [], length = 16 + headers.length, headersLength = headers.length }) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex')
  const checked = (...parts) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))])
  return checked(checked(word(length), word(headersLength)), Buffer.from(headers))
}

const text = fc.string({ unit: 'grapheme', maxLength: 30 })
const anyHeader = fc.oneof(
  fc.boolean().map((value) => ({ type: 'boolean', value })),
  fc.constantFrom('byte', 'short', 'integer').map((type) => ({ type, value: 7 })),
  fc.constant({ type: 'long', value: Int64.fromNumber(7) }),
  fc.uint8Array().map((value) => ({ type: 'binary', value })),
  text.map(stringHeader),
  fc.constant({ type: 'timestamp', value: new Date(1e12) }),
  fc.uuid().map((value) => ({ type: 'uuid', value })),
)
const messages = fc.array(
  fc.record({
    name: text,
    payload: text.map(JSON.stringify),
    others: fc.dictionary(fc.stringMatching(/^[a-z]{1,9}$/), anyHeader),
  }),
  { minLength: 1, maxLength: 5 },
)
const bySmithy = ({ name, payload, others }) => {
  const headers = { ...others, ':event-type': stringHeader(name), ':message-type': stringHeader('event') }
  return Buffer.from(smithy.encode({ headers, body: Buffer.from(payload) }))
}

t.test("it reads what Smithy's codec writes, in any chunks, and counts the bytes of a half frame", async (t) => {
  const property = fc.property(messages, fc.nat(), fc.integer({ min: 1, max: 300 }), (sent, position, size) => {
    const wires = sent.map(bySmithy)
    const whole = Buffer.concat(wires)
    const body = whole.subarray(0, whole.length - (position % (whole.length + 1)))
    const chunks = Array.from({ length: Math.ceil(body.length / size) }, (_, i) =>
      body.subarray(i * size, (i + 1) * size),
    )
    const frames = []
    let offset = 0
    for (const [at, bytes] of wires.entries()) {
      if (offset + bytes.length > body.length) break
      frames.push({ event: sent[at].name, data: sent[at].payload, offset, bytes })
      offset += bytes.length
    }
    assert.deepEqual(parse(chunks, { keepsBytes: true }), {
      frames,
      bytes: body.length,
      pendingBytes: body.length - offset,
    })
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})

t.test("it writes what Smithy's codec writes", async (t) => {
  const property = fc.property(text, text, (name, payload) =>
    eventStreamFrame({ ':event-type': name, ':message-type': 'event' }, payload).equals(bySmithy({ name, payload })),
  )
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})

t.test('any changed bit is noticed at once, and its frame is never given out', async (t) => {
  const frame = event('messageStop', '{"stopReason":"end_turn"}')
  t.doesNotThrow(() => {
    for (let bit = 0; bit < frame.length * 8; bit++) {
      const damaged = Buffer.from(frame)
      damaged[bit >> 3] ^= 1 << (bit % 8)
      const parser = awsEventStream.parser(() => assert.fail('a damaged frame was read'), {})
      assert.throws(() => parser.push(bit < 96 ? damaged.subarray(0, 12) : damaged), BrokenFrame)
    }
  })
})

t.test('frames that cannot be read in spite of their checksums', async (t) => {
  const rows = [
    { name: 'a length below the minimum', wire: forged({ length: 0 }), message: /too short/ },
    { name: 'headers longer than the frame', wire: forged({ headersLength: 1 }), message: /too short/ },
    { name: 'a name past the headers', wire: forged({ headers: [9, 97] }), message: /headers/ },
    { name: 'an unknown header type', wire: forged({ headers: [1, 97, 10] }), message: /headers/ },
    { name: 'half a length', wire: forged({ headers: [1, 97, 7, 0] }), message: /headers/ },
    { name: 'a value past the headers', wire: forged({ headers: [1, 97, 7, 0, 2, 97] }), message: /headers/ },
    { name: 'no message type', wire: forged({}), message: /neither/ },
  ]
  for (const { name, wire, message } of rows) t.throws(() => parse([wire]), { constructor: BrokenFrame, message }, name)
})

t.test('a frame past the limit is refused at its prelude', async (t) => {
  const frame = event('a', '{}')
  t.equal(parse([frame], { maxFrameBytes: frame.length }).frames.length, 1)
  t.throws(() => parse([frame.subarray(0, 12)], { maxFrameBytes: frame.length - 1 }), new FrameTooLarge())
})

t.test('a body is recognised by its prelude', async (t) => {
  const heads = [event('a', '{}'), Buffer.from('data: {"choices":[]}\n\n'), Buffer.alloc(11), Buffer.alloc(12)]
  t.same(heads.map(startsAsEventStream), [true, false, false, false])
})
