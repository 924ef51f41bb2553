import type { TSchema } from '@sinclair/typebox'
import { Ajv, type ValidateFunction } from 'ajv'

// The bundle has generated code in place of this module, so that the daemon neither loads Ajv nor compiles at start.

export const AJV_OPTIONS = { discriminator: true, verbose: true, strict: false, meta: false, validateSchema: false }

/** Every schema that has a validator. The build generates code for each. */
export const SCHEMAS: TSchema[] = []

const ajv = new Ajv(AJV_OPTIONS)

/** Returns a function that compiles the schema, for its first use. */
export function declareSchema(schema: TSchema): () => ValidateFunction {
  SCHEMAS.push(schema)
  return () => ajv.compile(schema)
}
