import { violation } from '../fault.js'
import { isObject, type JsonObject } from '../json.js'

// Checks for the fields that decoders read. `what` names the field, and the value is never quoted: it may be content.

export function object(value: unknown, what: string): JsonObject {
  if (isObject(value)) return value
  throw violation(`${what} is not an object.`)
}

export function string(value: unknown, what: string): string {
  if (typeof value === 'string') return value
  throw violation(`${what} is not a string.`)
}

export function index(value: unknown, what: string): number {
  if (Number.isInteger(value) && (value as number) >= 0) return value as number
  throw violation(`${what} is not an index.`)
}

const NO_FIELDS: JsonObject = Object.freeze({})
const NO_ENTRIES: readonly JsonObject[] = []

export function optionalObject(value: unknown, what: string): JsonObject {
  return value == null ? NO_FIELDS : object(value, what)
}

export function optionalString(value: unknown, what: string): string {
  return value == null ? '' : string(value, what)
}

/** An id or a name, of which a blank one is absent. */
export function optionalName(value: unknown, what: string): string {
  const name = optionalString(value, what)
  return name.trim() === '' ? '' : name
}

export function optionalObjects(value: unknown, what: string): readonly JsonObject[] {
  if (value == null) return NO_ENTRIES
  if (Array.isArray(value) && value.every(isObject)) return value
  throw violation(`${what} is not a list of objects.`)
}

/** The one choice or candidate, if the frame has any. lastword never asks for more. */
export function onlyChoice(value: unknown, what: string): JsonObject | undefined {
  const choices = optionalObjects(value, what)
  if (choices.length > 1 || choices[0]?.index) throw violation(`${what} holds a second answer.`)
  return choices[0]
}

export type Typed = JsonObject & { type: string }

export function typed(value: unknown, what: string): Typed {
  if (isObject(value) && typeof value.type === 'string') return value as Typed
  throw violation(`${what} is not an object with a type.`)
}

export function typedList(value: unknown, what: string): Typed[] {
  if (Array.isArray(value)) return value.map((entry) => typed(entry, `An entry of ${what}`))
  throw violation(`${what} is not a list.`)
}
