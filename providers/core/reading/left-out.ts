import type { TObject } from '@sinclair/typebox'
import { invalid } from '../rejection.js'

const MAX_NAMES = 32
const MAX_NAME_LENGTH = 64

/** The fields of `value` that `schema` does not describe, and that therefore are not translated. */
export function untranslated(value: object | null | undefined, schema: TObject, prefix = ''): string[] {
  const fields = Object.entries(value ?? {}).filter(([key]) => !Object.hasOwn(schema.properties, key))
  return fields.filter(([, setting]) => !isEmpty(setting)).map(([key]) => prefix + key)
}

function isEmpty(setting: unknown): boolean {
  return setting === null || setting === undefined || setting === false || (Array.isArray(setting) && !setting.length)
}

/** Refuses the first of `fields` that stands for a part of the conversation which only the API's own provider has. */
export function refuseStored(fields: string[], stored: readonly string[]): void {
  const field = fields.find((name) => stored.includes(name))
  if (field)
    throw invalid(`${field} cannot be translated: it names what another provider keeps, so send the content itself`)
}

/** The names are the caller's text, and go into a header. */
export function headerNames(names: string[]): string[] {
  if (names.length === 0) return names
  const distinct = [...new Set(names)]
  const safe = distinct.slice(0, MAX_NAMES).map((name) => name.slice(0, MAX_NAME_LENGTH).replace(/[^\w.[\]-]/g, '_'))
  return distinct.length > MAX_NAMES ? [...safe, `and-${distinct.length - MAX_NAMES}-more`] : safe
}
