import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { JsonSlice, jsonBytes } from '#built/providers/core/building/json-bytes'
import { isBlank, joinTexts } from '#built/providers/core/building/text'

const holds = (name, property) => t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1000 }), name)
const repeated = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(300)).map(([text, times]) => text.repeat(times))

holds(
  'it writes what JSON.stringify writes, across chunks',
  fc.property(fc.array(fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), repeated, fc.constant(undefined))), (list) => {
    const value = { list, absent: undefined, ...list }
    assert.equal(String(jsonBytes(value)), JSON.stringify(value))
  }),
)

const spaces = fc.string({ unit: fc.constantFrom(...' \n\t\v\u00a0\u3000 n"\\中'), minLength: 1, maxLength: 3 })
holds(
  'joined slices are their text, and as blank',
  fc.property(fc.array(spaces, { minLength: 1, maxLength: 3 }), (texts) => {
    const joined = joinTexts(texts.map(JsonSlice.from))
    assert.equal(JSON.parse(jsonBytes(joined)), texts.join(''))
    assert.equal(isBlank(joined), texts.join('').trim() === '')
  }),
)
