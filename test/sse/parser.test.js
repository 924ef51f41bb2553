import assert from 'node:assert/strict'
import { createParser } from 'eventsource-parser'
import fc from 'fast-check'
import t from 'tap'
import { FrameTooLarge, SseParser } from '#built/sse/parser'
import { chunked, cuts } from '../support/generate.js'

function parse(chunks, limit) {
  const frames = []
  const parser = new SseParser((frame) => frames.push(frame), limit)
  for (const chunk of chunks) parser.push(Buffer.from(chunk))
  return { frames, pending: parser.pendingBytes, bytes: parser.bytes }
}

const ROWS = {
  'one frame': ['event: a\ndata: 1\n\n', [{ event: 'a', data: '1', offset: 0 }], 0],
  'the CR of a blank line commits': ['data: 1\r\n\r', [{ event: '', data: '1', offset: 0 }], 0],
  'offsets skip the LF after it': [
    'data:1\r\n\r\ndata:2\r\r',
    [
      { event: '', data: '1', offset: 0 },
      { event: '', data: '2', offset: 10 },
    ],
    0,
  ],
  'a whole line is not a frame': ['data: {}\n', [], 9],
  'a cut inside a character': [Buffer.from('data: €').subarray(0, 8), [], 8],
  'a BOM, a comment and several lines': [
    '\uFEFFdata\n: note\ndata:  x\n\n',
    [{ event: '', data: '\n x', offset: 0 }],
    0,
  ],
  'a field that only starts like data': ['database: 1\n\n', [], 0],
  'invalid bytes': [Buffer.from('data: \xff\n\n', 'latin1'), [{ event: '', data: '\uFFFD', offset: 0 }], 0],
}

for (const [name, [wire, frames, pending]] of Object.entries(ROWS)) {
  const bytes = Buffer.from(wire)
  t.strictSame(parse([bytes]), { frames, pending, bytes: bytes.length }, name)
  t.strictSame(parse([...bytes].map((byte) => [byte])), parse([bytes]), `${name}, byte by byte`)
}

t.throws(() => parse(['data: 12345\n\n'], 10), { constructor: FrameTooLarge }, 'a whole frame past the limit')
t.throws(() => parse(['data: 1', '2345'], 10), { constructor: FrameTooLarge }, 'a half frame past the limit')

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
