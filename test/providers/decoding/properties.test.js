import assert from 'node:assert/strict'
import fc from 'fast-check'
import t from 'tap'
import { assertHas, BROKEN, CLEAN, PROTOCOLS, read, UNFRAMED } from '../../support/decoding.js'
import { chunked, cuts, streams, survivesDamage } from '../../support/generate.js'
import { framesOf } from '../../support/streams.js'

const holds = (name, property, numRuns) => t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns }), name)
const bytesOf = (frames) => Buffer.from(frames.map(({ text }) => text).join(''))

/** Checks one prefix against where the stop and the terminal are committed. */
function checkPrefix(protocol, frames, length, ending) {
  const stopAt = frames.findIndex(({ stop }) => stop)
  const upToStop = bytesOf(frames.slice(0, stopAt + 1)).length
  // Gemini's frames end in CRLF, whose CR commits.
  const terminal = { anthropic: bytesOf(frames).length, gemini: upToStop - 1 }[protocol] ?? upToStop
  // A finish before any content is provisional, and has a table of its own.
  if (length >= terminal && !frames.some(({ delta }) => delta)) return
  const excepted = protocol === 'anthropic' && length === upToStop && ending === CLEAN
  const { type, evidence } = read(protocol, [bytesOf(frames).subarray(0, length)], { ending })
  assert.equal(type === 'interrupted', length < terminal && !excepted, `${protocol} is ${type} at byte ${length}`)
  assert.equal(evidence.bytes, length)
}

holds(
  'a whole stream gives back its message',
  fc.property(streams, cuts, ({ protocol, parts, stop, frames }, offsets) => {
    const content = parts.map(({ type, id, name, deltas }) =>
      type === 'tool_call' ? { type, id, name, arguments: deltas.join('') } : { type, text: deltas.join('') },
    )
    const type = stop === 'finished' ? 'completed' : 'incomplete'
    assertHas(read(protocol, chunked(bytesOf(frames), offsets)), { type, content, evidence: { accounting: true } })
  }),
  1000,
)

holds(
  'no prefix before the terminal is completed or incomplete',
  fc.property(streams, fc.nat(), fc.constantFrom(CLEAN, BROKEN, UNFRAMED), ({ protocol, frames }, at, ending) =>
    checkPrefix(protocol, frames, at % (bytesOf(frames).length + 1), ending),
  ),
  1000,
)

holds('a damaged stream gets one verdict, never internal', survivesDamage, 2000)

for (const protocol of PROTOCOLS) {
  const frames = framesOf(protocol, [
    { type: 'text', deltas: ['é🙂'] },
    { type: 'tool_call', id: 'c', name: 'f', deltas: ['{}'] },
  ])
  t.doesNotThrow(() => {
    for (let length = bytesOf(frames).length; length >= 0; length--) {
      for (const ending of [CLEAN, BROKEN, UNFRAMED]) checkPrefix(protocol, frames, length, ending)
    }
  }, `${protocol} cut at every byte`)
}
