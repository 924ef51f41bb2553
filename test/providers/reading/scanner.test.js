import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { JsonBody } from '#built/providers/core/reading/json-body'
import { changeMarked } from '#built/providers/core/reading/json-list'
import { scanJson } from '#built/providers/core/reading/scanner'

const holds = (name, property, numRuns) => t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns }), name)

function accepts(read) {
  try {
    read()
    return true
  } catch (error) {
    assert.ok(error instanceof SyntaxError || error.code === 'invalid_request', error)
    return false
  }
}

function agrees(text) {
  const bytes = Buffer.from(text)
  assert.equal(
    accepts(() => scanJson(bytes)),
    accepts(() => JSON.parse(bytes)),
    text,
  )
}

const TOKENS = [
  ...'{}[],:"\\ \n\t\r\f\0\x1f\x7f\u00a0-+.eE019aFgu/é😀',
  ...['true', 'false', 'null', 'nul', '"a"', '"a":', '\\u', '\\ud83d', '\\ude00', '\\"', '\\\\', '1.5', 'abcdefg'],
]
const tokens = (maxLength) => fc.array(fc.constantFrom(...TOKENS), { maxLength }).map((list) => list.join(''))
const value = fc.jsonValue({ stringUnit: 'binary' })
const json = fc.tuple(value, fc.constantFrom(0, 1, '\t')).map(([made, indent]) => JSON.stringify(made, null, indent))
const damaged = fc.tuple(json, fc.nat(), fc.nat(2), tokens(2)).map(([text, offset, removed, added]) => {
  const at = offset % (text.length + 1)
  return text.slice(0, at) + added + text.slice(at + removed)
})

holds('it agrees with JSON.parse on valid and damaged JSON', fc.property(fc.oneof(json, damaged), agrees), 5000)
holds('it agrees with JSON.parse on loose tokens', fc.property(tokens(5), agrees), 10_000)
holds(
  'it agrees with JSON.parse inside strings',
  fc.property(
    tokens(9).map((text) => `"${text}"`),
    agrees,
  ),
  10_000,
)

holds(
  'a change to one key leaves the others as they were',
  fc.property(fc.dictionary(fc.string({ unit: 'binary' }), value), fc.constantFrom(0, 2), (object, indent) => {
    const text = JSON.stringify({ gone: 1, ...object, model: 'old' }, null, indent)
    const { gone: _, ...expected } = { ...JSON.parse(text), model: 'new', added: true }
    const changed = new JsonBody(Buffer.from(text)).with({ gone: undefined, model: '"new"', added: 'true' })
    assert.deepEqual(JSON.parse(changed), expected)
  }),
  500,
)

holds(
  'removing marked objects leaves the rest of a list',
  fc.property(fc.array(fc.oneof(value, fc.constantFrom({ drop: 'MARK' }, { keep: 'MARK' }, 'MARK'))), (list) => {
    const text = JSON.stringify(list, null, 1)
    const changed = changeMarked(Buffer.from(text), 'MARK', (object) => (object.get('drop') ? undefined : object.bytes))
    assert.deepEqual(
      JSON.parse(changed),
      JSON.parse(text).filter((element) => !element?.drop),
    )
  }),
  500,
)
