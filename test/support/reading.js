import assert from 'node:assert/strict'
import { targetFor } from '#built/config/upstreams'
import { ResponseReader } from '#built/providers/response-reader'
import { WIRE_FORMATS } from '#built/server/demo/wire/index'

export const PROTOCOLS = Object.keys(WIRE_FORMATS)
export const CLEAN = { how: 'ended', framed: true }
export const BROKEN = { how: 'broken', cause: 'reset' }
export const UNFRAMED = { how: 'ended', framed: false }

export const target = (protocol, quirks, host = 'provider.test') => targetFor('up', protocol, `https://${host}`, quirks)

export const framesOf = (protocol, parts, stop = 'finished') =>
  WIRE_FORMATS[protocol].frames({ model: 'm', parts, stop })
export const wireOf = (...args) =>
  framesOf(...args)
    .map(({ text }) => text)
    .join('')
export const saying = (...deltas) => [{ type: 'text', deltas }]

/** Asserts that `actual` has every field of `expected`. Lists must match in length, and patterns match strings. */
export function assertHas(actual, expected, path = 'value') {
  if (expected instanceof RegExp) return assert.match(actual, expected, `${path}: ${actual}`)
  if (typeof expected !== 'object' || expected === null) {
    return assert.equal(actual, expected, `${path}: got ${JSON.stringify(actual)}, want ${JSON.stringify(expected)}`)
  }
  assert.ok(actual, `${path} is missing`)
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, `${path}: ${JSON.stringify(actual)}`)
  for (const [key, value] of Object.entries(expected)) assertHas(actual[key], value, `${path}.${key}`)
}

/** The verdict with its `content` and `deltas`, after checking that the two agree. */
export function settle(deltas, verdict) {
  assert.equal('message' in verdict, verdict.type === 'completed')
  const { content } = verdict.message ?? verdict.partial
  const joined = content.map(() => '')
  for (const delta of deltas.filter(({ type }) => type !== 'tool_call')) {
    assert.ok(delta.text)
    joined[delta.part] += delta.text
  }
  assert.deepEqual(
    joined,
    content.map((part) => part.arguments ?? part.text ?? ''),
  )
  return { ...verdict, content, deltas }
}

/** Reads chunks without a socket. `ending: null` leaves the body open. */
export function read(protocol, chunks, { ending = CLEAN, quirks, limits, status = 200, headers, secrets = [] } = {}) {
  const deltas = []
  const verdicts = []
  let late = false
  const reading = new ResponseReader(
    {
      id: 'id',
      target: target(protocol, quirks),
      limits: { frameBytes: 1e8, answerBytes: 1e8, ...limits },
      now: () => 1e12,
    },
    {
      delta: (delta) => {
        assert.equal(verdicts.length, 0, 'a delta after the verdict')
        deltas.push(delta)
      },
      verdict: (verdict) => verdicts.push(structuredClone(verdict)),
      lateContent: () => {
        late = true
      },
    },
  )
  Object.assign(reading, { sent: true, secrets })
  reading.head(status, headers ?? { 'content-type': 'text/event-stream' })
  for (const chunk of [chunks].flat()) reading.push(Buffer.from(chunk))
  if (ending) reading.end(ending)
  assert.equal(verdicts.length, 1, 'exactly one verdict')
  return { ...settle(deltas, verdicts[0]), late }
}

/** Each row is `[wire, expected, options]`, and is read whole, byte by byte, and split at every offset. */
export function testTable(t, protocol, rows) {
  for (const [name, [wire, expected, options]] of Object.entries(rows)) {
    t.doesNotThrow(() => {
      const bytes = Buffer.from(wire)
      const whole = read(protocol, [bytes], options)
      assertHas(whole, expected, 'verdict')
      const splits = [...bytes.keys()].map((at) => [bytes.subarray(0, at), bytes.subarray(at)])
      for (const chunks of [[...bytes].map((byte) => Buffer.of(byte)), ...splits]) {
        assert.deepEqual(comparable(read(protocol, chunks, options)), comparable(whole))
      }
    }, name)
  }
}

/** How much had been read past an early verdict depends on the chunks. Nothing else may. */
export const comparable = (result) => ({ ...result, evidence: { ...result.evidence, bytes: 0 } })

export const completed = (content, more) => ({ type: 'completed', ...(content && { content }), ...more })
export const incomplete = (reason, more) => ({ type: 'incomplete', reason, ...more })
export const interrupted = (more) => ({ type: 'interrupted', ...more })
export const failed = (reason, more) => ({ type: 'failed', reason, ...more })
export const VIOLATION = failed('protocol', { evidence: { layer: 'application' } })
export const text = (text, more) => ({ type: 'text', text, ...more })
export const call = (args, more) => ({ type: 'tool_call', arguments: args, ...more })
