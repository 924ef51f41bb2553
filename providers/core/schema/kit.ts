import { type Static, type TObject, type TProperties, type TSchema, type TUnsafe, Type } from '@sinclair/typebox'

// Shorthands that yield plainer JSON Schema than TypeBox's `anyOf`, so that an error can name one cause.

export function Closed<T extends TProperties>(properties: T, description?: string): TObject<T> {
  return Type.Object(properties, { additionalProperties: false, description })
}

export function Words<const T extends readonly string[]>(words: T, description?: string): TUnsafe<T[number]> {
  return Type.Unsafe({ type: 'string', enum: words, description })
}

export function Dictionary<T extends TSchema>(values: T, description?: string): TUnsafe<Record<string, Static<T>>> {
  return Type.Unsafe({ type: 'object', additionalProperties: values, description })
}

export function AnyObject(description?: string): TUnsafe<Record<string, unknown>> {
  return Type.Unsafe({ type: 'object', description })
}

/** One of two schemas whose JSON types differ. */
export function OneOfTypes<A extends TSchema, B extends TSchema>(a: A, b: B): TUnsafe<Static<A> | Static<B>> {
  const type = [a.type, b.type].flat()
  const description = a.description ?? b.description
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  return Type.Unsafe({ type, description, if: { type: a.type }, then: a, else: b })
}

export function Nullable<T extends TSchema>(schema: T): TUnsafe<Static<T> | null> {
  if (schema.if) return OneOfTypes(Type.Null(), schema)
  const words = schema.enum && { enum: [...schema.enum, null] }
  return Type.Unsafe({ ...schema, ...words, type: [schema.type, 'null'].flat() })
}

/** Optional, with `null` meaning absent. */
export function Nullish<T extends TSchema>(schema: T) {
  return Type.Optional(Nullable(schema))
}

/** A union of objects, told apart by the constant under `tag`. */
export function Tagged<T extends TObject[]>(tag: string, variants: [...T]): TUnsafe<Static<T[number]>> {
  return Type.Unsafe({ type: 'object', required: [tag], discriminator: { propertyName: tag }, oneOf: variants })
}
