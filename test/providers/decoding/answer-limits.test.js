import t from 'tap'
import { Fault } from '#built/providers/core/fault'
import { BROKEN, failed, openReader, read } from '../../support/decoding.js'
import { chat as c } from '../../support/frames.js'

const limits = { frameBytes: 1000, answerBytes: 5000 }
const ENDLESS = [
  { name: 'a frame', chunks: ['data: ', 'x'.repeat(1000)] },
  { name: 'small deltas', chunks: c.text('x').repeat(6000) },
  { name: 'empty parts', chunks: c.delta({ executed_tools: [{}] }).repeat(100) },
  {
    name: 'replay data',
    chunks: c.delta({ reasoning_details: [{ type: 'reasoning.encrypted', data: 'x' }] }).repeat(200),
  },
  { name: 'usage', chunks: Array.from({ length: 3000 }, (_, key) => c.usage({ [key]: 'x'.repeat(900) })) },
  { name: 'arguments that must be parsed again and again', chunks: c.call({ name: 'f', args: '{}{}' }).repeat(100) },
  { name: 'nameless calls', chunks: Array.from({ length: 100 }, (_, id) => c.call({ id: `c${id}` })) },
]
for (const { name, chunks } of ENDLESS) {
  t.hasStrict(
    read('openai-chat', chunks, { limits, ending: null }),
    failed('limit', { evidence: { layer: null } }),
    `endless: ${name}`,
  )
}

const endless = read('openai-chat', Array(20).fill('x'.repeat(1e5)), { status: 500, ending: null })
t.hasStrict(endless, failed('http', { evidence: { bytes: 2 ** 20, body: 'open' } }), 'an endless error body')

const ABSURD = [
  { name: 'a deep frame', value: '['.repeat(1e5) + ']'.repeat(1e5), detail: /1000 levels/ },
  { name: 'a frame of many keys', value: `{${'"k":1,'.repeat(1e6)}"k":1}`, detail: /keys, objects and lists/ },
  { name: 'a frame of many values', value: `[${'1,'.repeat(5e6)}1]`, detail: /values/ },
]
for (const { name, value, detail } of ABSURD) {
  t.match(read('openai-chat', `data: {"x":${value}}\n\n`), failed('protocol', { failure: { detail } }), name)
}

function account(budget) {
  return {
    held: 0,
    charge(bytes) {
      if (this.held + bytes > budget) throw new Fault('limit', 'The budget is spent.')
      this.held += bytes
    },
    refund(bytes) {
      this.held -= bytes
    },
  }
}

t.test('half a frame counts against the memory budget until it is whole', async (t) => {
  const memory = account(1e6)
  const { reader } = openReader('openai-chat', { memory })
  reader.push(Buffer.from(`: ${'x'.repeat(998)}`))
  t.equal(memory.held, 1000)
  reader.push(Buffer.from('\n\ndata'))
  t.equal(memory.held, 4)
  reader.end(BROKEN)
  t.equal(memory.held, 0)
})

t.hasStrict(
  read('openai-chat', c.text('x'.repeat(100)).repeat(100), { memory: account(5000) }),
  failed('limit'),
  'an answer past the budget',
)
t.hasStrict(
  read('openai-chat', 'x'.repeat(6000), { memory: account(5000) }),
  failed('limit'),
  'half a frame past the budget',
)
t.hasStrict(
  read('openai-chat', 'x'.repeat(6000), { memory: account(5000), status: 500 }),
  failed('http'),
  'an error body past the budget keeps its status',
)
