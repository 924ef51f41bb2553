import { isObject, type JsonObject } from '../json.js'

const SUBSCHEMA_MAPS = ['properties', '$defs', 'definitions']
const NOT_STRICT = ['allOf', 'oneOf', 'not', 'if', 'dependentRequired', 'dependentSchemas']

/** OpenAI enforces only an object's schema, in which all is typed, and every object is closed and requires all. */
export function suitsStrictMode(schema: JsonObject): boolean {
  return schema.type === 'object' && isStrict(schema)
}

function isStrict(schema: unknown): boolean {
  if (!isObject(schema) || NOT_STRICT.some((keyword) => keyword in schema)) return false
  if (!(schema.type ?? schema.$ref ?? schema.anyOf)) return false
  if ([schema.type].flat().includes('object')) {
    const required = new Set(Array.isArray(schema.required) ? schema.required : [])
    const names = Object.keys(schema.properties ?? {})
    if (schema.additionalProperties !== false || !names.every((name) => required.has(name))) return false
  }
  const mapped = SUBSCHEMA_MAPS.flatMap((keyword) => Object.values(schema[keyword] ?? {}))
  return [...mapped, ...[schema.items ?? [], schema.anyOf ?? []].flat()].every(isStrict)
}
