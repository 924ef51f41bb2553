import type { TSchema } from '@sinclair/typebox'
import { isPlainObject } from '../core/building/json-bytes.js'
import { SCHEMA_MAPS } from '../core/building/schemas.js'
import { isObject, type JsonObject } from '../core/json.js'

/**
 * Google's parser also takes a field's name in snake_case, and one object in place of a list, and its own examples use
 * both. This respells what `schema` describes, and leaves alone the keys that are the caller's own.
 */
export function normalize(value: unknown, schema: TSchema): unknown {
  if (schema.items) {
    if (isObject(value)) return [normalize(value, schema.items)]
    if (Array.isArray(value)) for (let at = 0; at < value.length; at++) value[at] = normalize(value[at], schema.items)
  } else if (schema.properties && isObject(value)) {
    for (const key in value) {
      const name = camelCase(key)
      const given = value[key]
      if ((name === key && typeof given !== 'object') || !Object.hasOwn(schema.properties, name)) continue
      value[name] = normalize(given, schema.properties[name])
      if (name !== key) value[key] = undefined
    }
  }
  return value
}

export function camelCase(key: string): string {
  return key.includes('_') ? key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase()) : key
}

const SUBSCHEMAS = new Set(['items', 'prefixItems', 'anyOf', 'oneOf', 'allOf', 'additionalProperties', 'not'])
const NOT_KEYWORDS = new Set(['nullable', 'propertyOrdering'])
const COUNT = /^(?:min|max)(?:Items|Length|Properties)$/

/**
 * Gemini's subset of OpenAPI as JSON Schema. Gemini CLI also writes upper-case types in the fields that are meant for
 * JSON Schema, so those come here too.
 */
export function toJsonSchema(schema: JsonObject): JsonObject {
  const converted: JsonObject = {}
  for (const key in schema) {
    const keyword = camelCase(key)
    if (!NOT_KEYWORDS.has(keyword)) converted[keyword] = convert(keyword, schema[key])
  }
  if (converted.type === 'type_unspecified') converted.type = undefined
  if (converted.format === 'enum') converted.format = undefined
  // OpenAPI's enums are strings here, whatever the type.
  if (Array.isArray(converted.enum) && (converted.type === 'integer' || converted.type === 'number')) {
    converted.enum = converted.enum.map((choice) => (typeof choice === 'string' ? Number(choice) : choice))
  }
  return schema.nullable === true ? orNull(converted) : converted
}

function convert(keyword: string, value: unknown): unknown {
  if (keyword === 'type') return eachOf(value, (type) => (typeof type === 'string' ? type.toLowerCase() : type))
  if (SUBSCHEMAS.has(keyword)) return eachOf(value, subschema)
  if (SCHEMA_MAPS.includes(keyword) && isPlainObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, schema]) => [name, subschema(schema)]))
  }
  // Google writes 64-bit integers as strings.
  return typeof value === 'string' && COUNT.test(keyword) ? Number(value) : value
}

function subschema(value: unknown): unknown {
  return isPlainObject(value) ? toJsonSchema(value) : value
}

function eachOf(value: unknown, change: (one: unknown) => unknown): unknown {
  return Array.isArray(value) ? value.map(change) : change(value)
}

function orNull(schema: JsonObject): JsonObject {
  if (Array.isArray(schema.anyOf)) return { ...schema, anyOf: [...schema.anyOf, { type: 'null' }] }
  if (typeof schema.type !== 'string') return schema
  return { ...schema, type: [schema.type, 'null'], ...(Array.isArray(schema.enum) && { enum: [...schema.enum, null] }) }
}
