import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { Stencils } from '#built/providers/core/decoding/stencils'
import { quote, tryParse } from '#built/providers/core/json'

const holds = (name, property) => t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }), name)

/** Cuts a stencil from each text in turn, and reads each as `JSON.parse` does, key order included. */
function checkInTurn(texts) {
  const stencils = new Stencils(1)
  for (const text of [...texts, ...texts]) {
    const [actual, expected] = [stencils.parse(text), tryParse(text)]
    assert.deepEqual(actual, expected, text)
    assert.equal(JSON.stringify(actual), JSON.stringify(expected))
  }
}

const ROWS = {
  'other values': ['{"a":"x","n":[1,true,null]}', '{"a":"","n":[-0,true,null]}', '{"a":"é🙂","n":[1.5e300,true,null]}'],
  'another type': ['{"type":"a.b"}', '{"type":"a-b"}', '{"type":1}'],
  'numbers that JSON forbids': ['[1]', '[01]', '[1.]', '[+1]', '[.5]', '[1e]', '[-]'],
  'strings that JSON forbids': ['["a"]', '["\n"]', '["\0"]', '["a"b"]', '["\\x"]', '["\\"]'],
  escapes: ['["a"]', '["\\n"]', '["\\u00e9"]', '{"\\u005f_proto__":{"a":1}}'],
  'a string that holds the next field': ['{"a":"x","b":"y"}', '{"a":"x\\",\\"b\\":\\"y"}'],
  'text around the frame': ['{"a":1}', '{"a":1}\n', '{"a":1}x', 'x{"a":1}', '{"a":1}\n{"a":1}', '{"a":1'],
  'keys that look like patterns or code': [`{".*":1,"(a|b)+$":2,"\${x}\`":3,"//":4,"\u2028":5}`, '{"xx":1,"a":2}'],
  'special and repeated keys': ['{"__proto__":{"a":1}}', '{"a":1,"b":2,"a":3}', '{"b":1,"1":2,"constructor":3}'],
  spacing: ['{ "a" :\t"x" ,\r\n"type" : "t" }', '{"a":"x","type":"t"}'],
  'values that are not objects': ['1', '"a"', 'null', '\n[]', ''],
}
for (const [name, texts] of Object.entries(ROWS)) t.doesNotThrow(() => checkInTurn(texts), name)

t.test('a frame that fits is read without JSON.parse, into objects of its own', async (t) => {
  const stencils = new Stencils(1)
  stencils.parse('{"usage":{"n":1}}')
  const parses = t.capture(JSON, 'parse', JSON.parse)
  const [first, second] = [stencils.parse('{"usage":{"n":2}}'), stencils.parse('{"usage":{"n":3}}')]
  t.strictSame([first, second, parses()], [{ usage: { n: 2 } }, { usage: { n: 3 } }, []])
})

const edit = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\{}[],: \n0123456789.-+eEx'))
holds(
  'a stencil agrees with JSON.parse on whatever is near its frame',
  fc.property(fc.json({ maxDepth: 3 }), fc.array(edit, { maxLength: 12 }), (text, edits) =>
    checkInTurn([text, ...edits.map(([at, cut, put]) => [...text].toSpliced(at % text.length, cut, put).join(''))]),
  ),
)

const anyCodeUnit = fc.oneof(fc.nat(0x7f), fc.nat(0xffff)).map((code) => String.fromCharCode(code))
holds(
  'quote agrees with JSON.stringify',
  fc.property(fc.string({ unit: anyCodeUnit, maxLength: 3 }), (text) => quote(text) === JSON.stringify(text)),
)
