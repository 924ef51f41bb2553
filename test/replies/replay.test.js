import t from 'tap'
import { isCarrier } from '#built/providers/core/encoding/carrier-format'
import { restore, restoreTurn } from '#built/providers/core/reading/restore-turn'
import { unpackDetails } from '#built/providers/openai-chat/reasoning-details'
import { read } from '../support/decoding.js'
import { anthropic as a, chat as c, DONE, gemini as g, responses as r } from '../support/frames.js'
import { replyTo } from '../support/replying.js'

const CARRIER_FIELDS = { 'openai-responses': 'encrypted_content', anthropic: 'signature', gemini: 'thoughtSignature' }
const thinking = (index, text) => a.block(index, { type: 'thinking', thinking: text, signature: `S${index}` })
const tool = (index) => a.block(index, { type: 'tool_use', id: `c${index}`, name: 'look' }, a.input('{"x":1}'))
const text = (text, more) => ({ type: 'text', text, ...more })
const call = (id, more) => ({ type: 'tool_call', id, name: 'look', arguments: '{}', ...more })
const replay = { origin: 'gemini@provider.test:443', data: { thoughtSignature: 'S' } }
const signed = { type: 'reasoning', text: 'Hm', replay }

const ANSWERS = [
  {
    name: 'thinking between texts and calls',
    protocol: 'anthropic',
    wire: [a.start(), thinking(0, 'Hm'), a.text(1, 'A'), tool(2), thinking(3, 'And'), tool(4), a.end('tool_use')],
  },
  {
    name: 'redacted thinking and a search before a text',
    protocol: 'anthropic',
    wire: [
      a.start(),
      a.block(0, { type: 'redacted_thinking', data: 'SECRET' }),
      a.block(1, { type: 'server_tool_use', id: 's', name: 'web_search' }, a.input('{}')),
      a.text(2, 'A'),
      a.end(),
    ],
  },
  {
    name: 'a signature that comes after the text',
    protocol: 'openai-chat',
    wire: [
      c.delta({ reasoning: 'Hm' }),
      c.text('A'),
      c.delta({ reasoning_details: [{ type: 'reasoning.encrypted', data: 'S' }] }),
      c.call({ id: 'c', name: 'look', args: '{}' }),
      c.finish('tool_calls') + DONE,
    ],
  },
  {
    name: 'item ids after encrypted reasoning',
    protocol: 'openai-responses',
    wire: [
      r.done(0, { type: 'reasoning', id: 'rs', encrypted_content: 'S' }),
      r.done(1, r.said('A')),
      r.done(2, r.call('{}')),
      r.end(),
    ],
  },
  {
    name: 'a signature on a call',
    protocol: 'gemini',
    wire: [g.text('A'), g.parts([{ functionCall: { name: 'look' }, thoughtSignature: 'S' }], 'STOP')],
  },
]

for (const [api, field] of Object.entries(CARRIER_FIELDS)) {
  t.test(`${api}: what the client hands back restores the answer`, async (t) => {
    for (const { name, protocol, wire } of ANSWERS) {
      for (const holdsCalls of [true, false]) {
        const { text, verdict } = replyTo(api, protocol, wire, { passedThrough: false, holdsCalls })
        const echoed = read(api, [text]).content.map(({ replay, ...part }) => ({ part, carrier: replay?.data[field] }))
        t.strictSame(plain(restoreTurn(echoed)), plain(verdict.message.content), `${name}, holding: ${holdsCalls}`)
        const isMarked = ({ part, carrier }) => part.type !== 'reasoning' || isCarrier(carrier)
        if (api !== 'gemini') t.ok(echoed.every(isMarked), 'every reasoning block is marked')
      }
    }
  })
}

function plain(value) {
  return JSON.parse(JSON.stringify(value))
}

t.test('where the client has changed the answer, its version counts', async (t) => {
  const mark = { cache_control: {} }
  for (const { name, packed, sent, expected } of [
    {
      name: 'joined texts',
      packed: [text('A'), signed, text('B')],
      sent: [text('AB', mark)],
      expected: [text('A'), signed, text('B', mark)],
    },
    {
      name: 'split texts',
      packed: [text('AB', { replay })],
      sent: [text('A'), text('B')],
      expected: [text('AB', { replay })],
    },
    { name: 'an edit', packed: [signed, text('A', { replay })], sent: [text('A!')], expected: [signed, text('A!')] },
    {
      name: 'text after the carrier',
      packed: [text('A'), signed],
      sent: [text('A'), text('B')],
      expected: [text('A'), signed, text('B')],
    },
    {
      name: 'a call left out',
      packed: [signed, call('a'), call('b')],
      sent: [call('b')],
      expected: [signed, call('b')],
    },
    {
      name: 'a call without its id',
      packed: [call('a', { replay })],
      sent: [call('new')],
      expected: [call('new', { replay })],
    },
  ]) {
    t.strictSame(plain(restore(packed, sent)), expected, name)
  }
})

t.test('stored carriers still open', async (t) => {
  const parts = [{ type: 'reasoning', text: 'Hm', replay: { origin: 'anthropic@h:443', data: { signature: 'S' } } }]
  const data =
    'lastword-v1:[{"type":"reasoning","text":"Hm","replay":{"origin":"anthropic@h:443","data":{"signature":"S"}}}]'
  t.strictSame(unpackDetails([{ type: 'reasoning.encrypted', data, format: 'unknown', index: 0 }]), parts)
  const stored = Buffer.from(`lastword-v2:{"replaces":0,"parts":${data.slice('lastword-v1:'.length)}}`)
  // Google's Python SDK sends signatures back in the other alphabet.
  for (const alphabet of ['base64', 'base64url']) {
    t.strictSame(restoreTurn([{ part: { type: 'reasoning', text: '' }, carrier: stored.toString(alphabet) }]), parts)
  }
  const cut = stored.subarray(0, 40).toString('base64')
  t.throws(() => restoreTurn([{ part: text(''), carrier: cut }]), {
    code: 'invalid_request',
    message: /has been changed/,
  })
})
