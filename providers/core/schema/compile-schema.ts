import type { TSchema } from '@sinclair/typebox'
import { Ajv, type SchemaObject, type ValidateFunction } from 'ajv'

// The bundle has generated code in place of this module, so that the daemon neither loads Ajv nor compiles at start.

export const AJV_OPTIONS = {
  discriminator: true,
  verbose: true,
  strict: false,
  meta: false,
  validateSchema: false,
  inlineRefs: false,
}

/** Every schema that has a validator. The build generates code for each. */
export const SCHEMAS: TSchema[] = []

const ajv = new Ajv(AJV_OPTIONS)

/** Returns a function that compiles the schema, for its first use. */
export function declareSchema(schema: TSchema): () => ValidateFunction {
  SCHEMAS.push(schema)
  return () => ajv.compile(withUnionsApart(schema))
}

/**
 * Moves each tagged union into `$defs`, so that Ajv writes one function for it. A request's validator would otherwise
 * be one function of 400 KB, which is slow to load and too large for V8 to optimise.
 */
export function withUnionsApart(schema: TSchema): SchemaObject {
  const unions: string[] = []
  const root = JSON.parse(JSON.stringify(schema), (_key, value) => {
    if (!value?.discriminator?.propertyName) return value
    const union = JSON.stringify(value)
    if (!unions.includes(union)) unions.push(union)
    return { $ref: `#/$defs/${unions.indexOf(union)}` }
  })
  return { ...root, $defs: { ...unions.map((union) => JSON.parse(union)) } }
}
