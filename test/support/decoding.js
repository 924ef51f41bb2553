import assert from 'node:assert/strict'
import { targetFor } from '#built/config/upstreams'
import { UNLIMITED_MEMORY } from '#built/providers/core/memory'
import { PROTOCOLS as DECODINGS } from '#built/providers/protocols'
import { ResponseReader } from '#built/providers/response-reader'
import { framesOf, WRITERS } from './streams.js'

export const PROTOCOLS = Object.keys(WRITERS)
export const CLEAN = { how: 'ended', framed: true }
export const BROKEN = { how: 'broken', cause: 'reset' }
export const UNFRAMED = { how: 'ended', framed: false }

export const target = (protocol, quirks, host = 'provider.test') => targetFor('up', protocol, `https://${host}`, quirks)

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

/** A reader whose request has been sent, with what its listener hears. */
export function openReader(protocol, { quirks, limits, secrets = [], ...options } = {}) {
  const heard = { deltas: [], ends: [], judged: [], verdicts: [], late: false }
  const beforeVerdict = (list) => (entry) => {
    assert.equal(heard.verdicts.length, 0, 'an event after the verdict')
    list.push(entry)
  }
  const reader = new ResponseReader(
    {
      id: 'id',
      target: target(protocol, quirks),
      model: 'm',
      failovers: [],
      limits: { frameBytes: 1e8, answerBytes: 1e8, ...limits },
      memory: UNLIMITED_MEMORY,
      now: () => 1e12,
      ...options,
    },
    {
      delta(delta) {
        assert.ok(!heard.ends.includes(delta.part), 'a delta after the end of its part')
        beforeVerdict(heard.deltas)(delta)
      },
      partEnd: beforeVerdict(heard.ends),
      judged: beforeVerdict(heard.judged),
      verdict(verdict) {
        heard.verdicts.push(verdict)
        heard.whenGiven = structuredClone(verdict)
      },
      lateContent() {
        heard.late = true
      },
    },
  )
  Object.assign(reader, { sent: true, secrets })
  return { reader, heard }
}

/** Reads chunks without a socket, and checks what holds for every stream. `ending: null` leaves the body open. */
export function read(protocol, chunks, { ending = CLEAN, status = 200, headers, ...options } = {}) {
  const { reader, heard } = openReader(protocol, options)
  reader.head(status, headers ?? { 'content-type': DECODINGS[protocol].framing.contentType })
  for (const chunk of [chunks].flat()) reader.push(Buffer.from(chunk))
  if (ending) reader.end(ending)
  assert.deepEqual(heard.verdicts, [heard.whenGiven], 'exactly one verdict, which never changes')
  const result = settle(heard.deltas, heard.verdicts[0])
  const ends = heard.ends.toSorted((a, b) => a - b)
  assert.deepEqual(ends, result.failure ? [...new Set(ends)] : [...result.content.keys()], 'each part ends once')
  return { ...result, late: heard.late }
}

/** Reads each row's `wire` whole, byte by byte, and split at every offset. Its other fields are options of `read`. */
export function testTable(t, protocol, rows) {
  for (const { name, wire, verdict, ...options } of rows) {
    t.doesNotThrow(() => {
      const bytes = Buffer.from(wire)
      const whole = read(protocol, [bytes], options)
      assertHas(whole, verdict, 'verdict')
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
