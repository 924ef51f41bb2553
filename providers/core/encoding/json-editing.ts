import type { JudgedFrame } from '../decoding/decoding.js'
import { JsonSource } from '../decoding/json-source.js'
import type { JsonObject } from '../json.js'
import { framePieces } from './encoder.js'

/*
 * Helpers for editing JSON that is passed through. An object is opened one level at a time, and its members stay
 * `JsonSource`s, which `jsonPieces` writes as they came. So unknown fields and long numbers survive an edit.
 */

/** The members of an object. Anything else has none. */
export function fieldsOf(source: unknown): JsonObject {
  return source instanceof JsonSource && source.text.trimStart().startsWith('{')
    ? Object.fromEntries(source.entries())
    : {}
}

/** The members of an object that are not null, for an update in which null means no change. */
export function updatesOf(source: unknown): JsonObject {
  return Object.fromEntries(
    Object.entries(fieldsOf(source)).filter(([, value]) => (value as JsonSource).text !== 'null'),
  )
}

/** An object that later frames update. Without a prototype, `Object.assign` takes even `__proto__` as a member. */
export function updatable(): JsonObject {
  return Object.create(null)
}

/** The entries of a list. Anything else has none. */
export function entriesOf(source: unknown): JsonSource[] {
  return source instanceof JsonSource && source.text.startsWith('[')
    ? Array.from(source.entries(), ([, entry]) => entry)
    : []
}

export function parsed(source: unknown): unknown {
  return source instanceof JsonSource ? JSON.parse(source.text) : source
}

export function frameFields({ data }: Pick<JudgedFrame, 'data'>): JsonObject {
  return fieldsOf(new JsonSource(data))
}

/** A frame of lastword's making that goes on among the upstream's. */
export function madeFrame(fields: JsonObject, event: string): JudgedFrame {
  const text = [...framePieces(fields, event)].join('')
  const data = text.slice(text.indexOf('{'))
  return { bytes: Buffer.from(text), data, json: JSON.parse(data), hasCall: false }
}
