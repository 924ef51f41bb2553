import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { JsonSource } from '#built/providers/core/decoding/json-source'
import { jsonPieces } from '#built/providers/core/encoding/json-pieces'
import { anthropic as a } from '../support/frames.js'
import { replyTo } from '../support/replying.js'
import { FORMATS } from '../support/upstream-streams.js'

const MAX_PIECE = 2 ** 20
const joined = (value) => [...jsonPieces(value)].join('')

t.test('the pieces of a value make its JSON', async (t) => {
  // A source inside the value makes every container around it be written member by member.
  const property = fc.property(fc.array(fc.jsonValue()), (values) => {
    const text = joined({ values: [...values, new JsonSource('1'), undefined], absent: undefined })
    assert.equal(text, JSON.stringify({ values: [...values, 1, null] }))
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 5 }))
  t.strictSame([...jsonPieces({ a: 1 }, '<', '>')], ['<{"a":1}>'], 'a small value is one piece')
  t.equal(joined([new JsonSource('{\r\n"x":1.10}')]), '[{  "x":1.10}]', 'a source keeps its digits, on one line')
})

t.test('a huge value comes in bounded pieces, each valid UTF-16', async (t) => {
  const value = { odd: `x${'😀'.repeat(MAX_PIECE)}`, wide: Array.from({ length: 200_000 }, (_, n) => ({ n })) }
  const pieces = [...jsonPieces(value)]
  t.ok(pieces.every((piece) => piece.length <= MAX_PIECE && piece.isWellFormed()))
  t.ok(pieces.join('') === JSON.stringify(value))
})

t.test('a huge call that was held is written in bounded pieces', async (t) => {
  const args = JSON.stringify({ file: 'x'.repeat(3 * MAX_PIECE) })
  const wire = a.start() + a.block(0, { type: 'tool_use', id: 'c', name: 'f' }, a.input(args)) + a.end('tool_use')
  for (const api of FORMATS) {
    for (const stream of [true, false]) {
      const { lastPieces, text } = replyTo(api, 'anthropic', wire, { stream, passedThrough: false })
      t.ok(text.length > args.length && lastPieces.every((piece) => piece.length <= MAX_PIECE), `${api}, ${stream}`)
    }
  }
})
