import { isObject } from '../json.js'

const SUBSCHEMA_MAPS = ['properties', '$defs', 'definitions']
const NOT_STRICT = ['allOf', 'oneOf', 'not', 'if', 'dependentRequired', 'dependentSchemas']

/** OpenAI enforces a schema only if every object in it is closed and requires all of its properties. */
export function suitsStrictMode(schema: unknown): boolean {
  if (!isObject(schema) || NOT_STRICT.some((keyword) => keyword in schema)) return false
  if ([schema.type].flat().includes('object')) {
    const required = new Set(Array.isArray(schema.required) ? schema.required : [])
    const names = Object.keys(schema.properties ?? {})
    if (schema.additionalProperties !== false || !names.every((name) => required.has(name))) return false
  }
  const mapped = SUBSCHEMA_MAPS.flatMap((keyword) => Object.values(schema[keyword] ?? {}))
  return [...mapped, ...[schema.items ?? [], schema.anyOf ?? []].flat()].every(suitsStrictMode)
}
