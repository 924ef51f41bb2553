// Relays that put a finish on every frame.
import t from 'tap'
import {
  BROKEN,
  completed,
  failed,
  incomplete,
  interrupted,
  openReader,
  testTable,
  text,
  UNFRAMED,
} from '../../support/decoding.js'
import { chat as c, DONE, data, gemini as g } from '../../support/frames.js'

const REPEATS = { quirks: { repeats_finish: true } }
const WAITED = { how: 'enough' }
const SERVERS = [
  { protocol: 'gemini', stamped: (words) => g.text(words, 'STOP'), short: g.text('', 'MAX_TOKENS'), plain: g.text },
  ...[true, false].map((include_usage) => ({
    protocol: 'openai-chat',
    stamped: (words) => c.text(words, 'stop'),
    short: c.finish('length'),
    plain: c.text,
    quirks: { include_usage },
  })),
]

for (const { protocol, stamped, short, plain, quirks } of SERVERS) {
  const one = stamped('One')
  const rows = [
    { name: 'one frame, and the body ends', wire: one, verdict: completed([text('One')]) },
    { name: 'one frame, and the connection ends the body', wire: one, verdict: completed(), ending: UNFRAMED },
    { name: 'one frame, then [DONE]', wire: one + DONE, verdict: completed(), ending: null },
    { name: 'one frame, and the wait runs out', wire: one, verdict: completed(), ending: WAITED },
    {
      name: 'one frame, then a break',
      wire: one,
      verdict: interrupted({ evidence: { terminal: false } }),
      ending: BROKEN,
    },
    { name: 'one frame, then half a frame', wire: `${one}data: {`, verdict: interrupted() },
    {
      name: 'one frame, then a cancel',
      wire: one,
      verdict: interrupted({ reason: 'cancelled' }),
      ending: { how: 'cancelled' },
    },
    { name: 'one frame, then an error', wire: one + data({ error: { code: 'x' } }), verdict: failed('provider') },
    { name: 'one frame, then a short stop', wire: one + short, verdict: incomplete('length'), ending: BROKEN },
    {
      name: 'a finish before any content',
      wire: stamped('') + plain('One') + stamped(''),
      verdict: completed([text('One')]),
    },
    { name: 'two frames', wire: one + stamped('Two'), verdict: completed([text('OneTwo')]) },
    {
      name: 'two frames and [DONE], then a break',
      wire: one + stamped('Two') + DONE,
      verdict: interrupted(),
      ending: BROKEN,
    },
    { name: 'two frames without framing', wire: one + stamped('Two'), verdict: interrupted(), ending: UNFRAMED },
    { name: 'the last frame has no finish', wire: one + plain('Two'), verdict: interrupted() },
    {
      name: 'a stamp cannot take back a short stop',
      wire: one + stamped('Two') + short + stamped(''),
      verdict: incomplete('length'),
    },
    {
      name: 'a finish after unstamped content stands',
      wire: plain('One') + stamped('Two'),
      verdict: completed(),
      ending: BROKEN,
    },
  ]
  testTable(
    t,
    protocol,
    rows.map((row) => ({ ...row, name: `${protocol}: ${row.name}`, quirks })),
  )

  const { reader } = openReader(protocol, { quirks })
  const waitsAfter = (chunk) => {
    reader.push(Buffer.from(chunk))
    return reader.isWaiting
  }
  t.strictSame(
    [one, 'data', ':\n\n', stamped('Two')].map(waitsAfter),
    [true, false, true, false],
    `${protocol}: the wait stops for pending bytes, and for good after more content`,
  )

  const early = openReader(protocol, { quirks }).reader
  early.push(Buffer.from(stamped('')))
  t.equal(early.isWaiting, false, `${protocol}: no wait runs before content`)
}

testTable(t, 'openai-chat', [
  {
    name: 'repeated finishes: the last counts',
    wire: c.text('a', 'stop') + c.text('b', 'length'),
    verdict: incomplete('length', { content: [text('ab')] }),
    ...REPEATS,
  },
  {
    name: 'repeated finishes: a clean end',
    wire: c.text('a', 'stop') + c.text('b', 'stop') + DONE,
    verdict: completed([text('ab')]),
    ...REPEATS,
  },
  {
    name: 'repeated finishes: a break',
    wire: c.text('a', 'stop') + DONE,
    verdict: interrupted({ evidence: { terminal: false } }),
    ...REPEATS,
    ending: BROKEN,
  },
  {
    name: 'repeated finishes: no framing',
    wire: c.text('a', 'stop'),
    verdict: interrupted(),
    ...REPEATS,
    ending: UNFRAMED,
  },
  { name: 'repeated finishes: half a frame', wire: `${c.text('a', 'stop')}da`, verdict: interrupted(), ...REPEATS },
  {
    name: 'repeated finishes: content without one',
    wire: c.text('a', 'stop') + c.text('b'),
    verdict: interrupted(),
    ...REPEATS,
  },
])
