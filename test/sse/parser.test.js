import assert from 'node:assert/strict'
import { createParser } from 'eventsource-parser'
import fc from 'fast-check'
import t from 'tap'
import { BrokenFrame, FrameTooLarge } from '#built/sse/framing'
import { SseParser } from '#built/sse/parser'
import { chunked, cuts } from '../support/generate.js'

function parse(chunks, maxFrameBytes) {
  const frames = []
  const blocks = []
  const onFrame = ({ event, data, id, offset, bytes }) => {
    frames.push({ event, data, ...(id !== undefined && { id }), offset })
    blocks.push(bytes)
  }
  const parser = new SseParser(onFrame, { maxFrameBytes, keepsBytes: true, onSkipped: (bytes) => blocks.push(bytes) })
  for (const chunk of chunks) parser.push(Buffer.from(chunk))
  assert.deepEqual(
    Buffer.concat([...blocks, parser.pending()]),
    Buffer.concat(chunks.map((chunk) => Buffer.from(chunk))),
  )
  return { frames, pending: parser.pendingBytes, bytes: parser.bytes }
}

const frame = (data, more) => ({ event: '', data, offset: 0, ...more })
const ROWS = [
  { name: 'one frame', wire: 'event: a\nid: 7\ndata: 1\n\n', frames: [frame('1', { event: 'a', id: '7' })] },
  { name: 'the CR of a blank line commits', wire: 'data: 1\r\n\r', frames: [frame('1')] },
  {
    name: 'offsets skip the LF after it',
    wire: 'data:1\r\n\r\ndata:2\r\r',
    frames: [frame('1'), frame('2', { offset: 10 })],
  },
  { name: 'a whole line is not a frame', wire: 'data: {}\n', pending: 9 },
  { name: 'a cut inside a character', wire: Buffer.from('data: €').subarray(0, 8), pending: 8 },
  { name: 'a BOM, a comment and several lines', wire: '\uFEFFdata\n: note\ndata:  x\n\n', frames: [frame('\n x')] },
  { name: 'a field that only starts like data', wire: 'database: 1\n\n' },
  { name: 'invalid bytes', wire: Buffer.from('data: \xff\n\n', 'latin1'), frames: [frame('\uFFFD')] },
]

for (const { name, wire, frames = [], pending = 0 } of ROWS) {
  const bytes = Buffer.from(wire)
  t.strictSame(parse([bytes]), { frames, pending, bytes: bytes.length }, name)
  t.strictSame(parse([...bytes].map((byte) => [byte])), parse([bytes]), `${name}, byte by byte`)
}

t.throws(() => parse(['data: 12345\n\n'], 10), { constructor: FrameTooLarge }, 'a whole frame past the limit')
t.throws(() => parse(['data: 1', '2345'], 10), { constructor: FrameTooLarge }, 'a half frame past the limit')
t.equal(parse([`${'data\r\n'.repeat(1e6)}\r\n`]).frames.length, 1, 'a million lines')
t.throws(() => parse([`${'data\n'.repeat(1e6)}:\n\n`]), { constructor: BrokenFrame }, 'more lines than that')

const lineEnd = fc.constantFrom('\n', '\r', '\r\n')
const token = fc.oneof(
  lineEnd,
  lineEnd,
  fc.constantFrom('data', 'data: ', 'data:', 'event: ', 'id: ', ':', ' ', '€', '🙂'),
  fc.string({ maxLength: 4 }),
)

t.doesNotThrow(() => {
  const property = fc.property(fc.boolean(), fc.array(token, { size: 'medium' }), cuts, (bom, tokens, offsets) => {
    const source = tokens.join('')
    const bytes = Buffer.from((bom ? '\uFEFFdata\n' : '') + source)
    const expected = []
    const oracle = createParser({ onEvent: ({ event = '', data }) => expected.push({ event, data }) })
    // The oracle holds a last CR back, in case an LF follows.
    oracle.feed(new TextDecoder().decode(bytes).replace(/\r$/, '\r\n'))
    const got = parse(chunked(bytes, offsets))
    assert.deepEqual(
      got.frames.map(({ event, data }) => ({ event, data })),
      expected,
    )

    const lines = bytes.toString('latin1').split(/(?<=\n|\r(?!\n))/)
    const pending = lines.slice(lines.findLastIndex((line) => /^[\r\n]+$/.test(line)) + 1).join('').length
    assert.deepEqual([got.pending, got.bytes], [pending, bytes.length])
    assert.deepEqual(got, parse([bytes]))
  })
  fc.assert(property, { seed: 1, numRuns: 3000 })
}, 'agrees with eventsource-parser, and accounts for every byte')
