import type { JsonObject } from '../json.js'
import { isPlainObject, jsonBytes } from './json-bytes.js'

// Providers each take a subset of JSON Schema. What one refuses moves into the description, where the model still
// reads it, as Anthropic's own SDK does. A schema that needs no change is sent with its keys in their order.

/** The keywords whose values are schemas by name. */
export const SCHEMA_MAPS = ['properties', '$defs', 'definitions']
const COMBINATORS = ['anyOf', 'oneOf', 'allOf']
const NOT_AT_ROOT = [...COMBINATORS, 'not', 'enum', '$ref']
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid']
/** A lookaround or a backreference, which no grammar can enforce. */
const IRREGULAR = /\(\?<?[=!]|(?<!\\)\\[1-9]/

/** Neither OpenAI's strict mode nor Claude's structured output has these. */
const UNENFORCED = [
  ...['not', 'if', 'then', 'else', 'dependentRequired', 'dependentSchemas', 'unevaluatedProperties'],
  ...['patternProperties', 'propertyNames', 'minProperties', 'maxProperties'],
  ...['uniqueItems', 'contains', 'minContains', 'maxContains', 'unevaluatedItems'],
]
const BOUNDS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'maxItems', 'prefixItems'],
]

/** OpenAI refuses a tool's schema that lacks either. */
export function withProperties(schema: JsonObject): JsonObject {
  if (schema.type && schema.properties) return schema
  return { ...schema, type: schema.type ?? 'object', properties: schema.properties ?? {} }
}

/** A tool's schema with a plain object at its root, which has the properties of all the variants that stood there. */
export function objectRoot(schema: JsonObject): JsonObject {
  if (!NOT_AT_ROOT.some((keyword) => keyword in schema)) return withProperties(schema)
  // Each definition is read once, however many variants name it.
  const resolved = (keywords: string[]): Set<JsonObject> =>
    new Set(keywords.flatMap((keyword) => listOf(schema[keyword])).map((one) => definitionOf(one, schema) ?? one))
  const always = [schema, definitionOf(schema, schema) ?? {}, ...resolved(['allOf'])]
  const forms = new Map<string, Map<string, unknown>>()
  for (const { properties } of [...always, ...resolved(['anyOf', 'oneOf'])]) {
    for (const [name, form] of Object.entries(properties ?? {})) {
      forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form))
    }
  }
  const properties = [...forms].map(([name, [...distinct]]) => {
    const anyOf = distinct.map(([, form]) => form)
    return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }]
  })
  const required = new Set(always.flatMap((part) => (Array.isArray(part.required) ? part.required : [])))
  return {
    ...described(schema, NOT_AT_ROOT),
    type: 'object',
    properties: Object.fromEntries(properties),
    ...(required.size > 0 && { required: [...required] }),
  }
}

/** The subset that Claude and Bedrock enforce. A free-form object stays open: closed, it could only be empty. */
export function closedSchema(schema: JsonObject): JsonObject {
  return rewrite(schema, ({ oneOf, ...node }) => {
    const moved = [...unenforcedIn(node, [...FORMATS, 'uri']), ...BOUNDS]
    if (typeof node.minItems === 'number' && node.minItems > 1) moved.push('minItems')
    // Claude refuses an enum beside a list of types, and the enum alone says as much.
    if (node.enum && Array.isArray(node.type)) node.type = undefined
    return {
      ...described(node, moved),
      ...(oneOf !== undefined && { anyOf: oneOf }),
      ...(node.properties !== undefined &&
        !isPlainObject(node.additionalProperties) && { additionalProperties: false }),
    }
  })
}

/** The schema without the keywords that OpenAI's strict mode refuses. */
export function withoutUnenforced(schema: JsonObject): JsonObject {
  return rewrite(schema, (node) => {
    const plain = described(node, unenforcedIn(node, FORMATS))
    if (!hasRefWithSiblings(plain)) return plain
    const { $ref, ...siblings } = plain
    return { ...siblings, anyOf: [{ $ref }] }
  })
}

/** OpenAI enforces only an object's schema, in which all is typed, and every object is closed and requires all. */
export function suitsStrictMode(schema: JsonObject): boolean {
  return schema.type === 'object' && !schema.anyOf && isStrict(schema)
}

function isStrict(schema: unknown): boolean {
  if (!isPlainObject(schema) || !(schema.type ?? schema.$ref ?? schema.anyOf) || hasRefWithSiblings(schema))
    return false
  if (schema.allOf || schema.oneOf || unenforcedIn(schema, FORMATS).length > 0) return false
  const types = [schema.type].flat()
  if (types.includes('array') && !isPlainObject(schema.items)) return false
  if (types.includes('object')) {
    const required = new Set(Array.isArray(schema.required) ? schema.required : [])
    const requiresAll = isPlainObject(schema.properties) && Object.keys(schema.properties).every((n) => required.has(n))
    if (schema.additionalProperties !== false || !requiresAll) return false
  }
  const mapped = SCHEMA_MAPS.flatMap((keyword) => Object.values(schema[keyword] ?? {}))
  return [...mapped, ...[schema.items ?? [], schema.anyOf ?? []].flat()].every(isStrict)
}

/** The keywords of one schema that a provider which knows these `formats` refuses to enforce. */
function unenforcedIn(node: JsonObject, formats: string[]): string[] {
  const keywords = UNENFORCED.filter((keyword) => keyword in node)
  if (node.format !== undefined && !formats.includes(node.format as string)) keywords.push('format')
  if (typeof node.pattern === 'string' && IRREGULAR.test(node.pattern)) keywords.push('pattern')
  return keywords
}

/** How many of the schemas within a schema allow several types. */
export function countUnions(schema: JsonObject): number {
  let count = 0
  rewrite(schema, (node) => {
    if (node.anyOf || node.oneOf || Array.isArray(node.type)) count++
    return node
  })
  return count
}

function hasRefWithSiblings(schema: JsonObject): boolean {
  return '$ref' in schema && Object.keys(schema).length > 1
}

/** Applies `change` to every schema within a schema, the innermost first. */
function rewrite(schema: JsonObject, change: (node: JsonObject) => JsonObject): JsonObject {
  const visit = (node: unknown): unknown => (isPlainObject(node) ? rewrite(node, change) : node)
  const entries = Object.entries(schema).map(([keyword, value]) => {
    if (SCHEMA_MAPS.includes(keyword) && isPlainObject(value)) {
      return [keyword, Object.fromEntries(Object.entries(value).map(([name, node]) => [name, visit(node)]))]
    }
    if (keyword !== 'items' && !COMBINATORS.includes(keyword)) return [keyword, value]
    return [keyword, Array.isArray(value) ? value.map(visit) : visit(value)]
  })
  return change(Object.fromEntries(entries))
}

function described(schema: JsonObject, keywords: string[]): JsonObject {
  const entries = Object.entries(schema)
  const moved = entries.filter(([keyword]) => keywords.includes(keyword))
  if (moved.length === 0) return schema
  const rules = `Must satisfy: ${jsonBytes(Object.fromEntries(moved))}`
  return {
    ...Object.fromEntries(entries.filter(([keyword]) => !keywords.includes(keyword))),
    description:
      typeof schema.description === 'string' && schema.description ? `${schema.description}\n\n${rules}` : rules,
  }
}

function listOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isPlainObject) : []
}

function definitionOf({ $ref }: JsonObject, root: JsonObject): JsonObject | undefined {
  const [, map = '', name = ''] = /^#\/(\$defs|definitions)\/(.+)$/.exec(typeof $ref === 'string' ? $ref : '') ?? []
  const found = isPlainObject(root[map]) ? root[map][name] : undefined
  return isPlainObject(found) ? found : undefined
}
