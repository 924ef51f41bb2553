import { type Static, type TObject, type TSchema, type TUnsafe, Type } from '@sinclair/typebox'
import type { RawJson } from '../building/json-bytes.js'
import type { Text as RequestText } from '../building/text.js'
import { AnyObject, Nullish, OneOfTypes, Words } from '../schema/kit.js'
import { MediaUrl } from '../schema/messages.js'

// What the schemas of the providers' APIs share. Their objects are open, because clients send back whatever their
// SDK added to a message.

/** A string at one of the API's text `Places`. */
export const Text = Type.Unsafe<RequestText>({ type: 'string' })
/** An object at one of the API's raw `Places`. */
export const RawObject = Type.Unsafe<Buffer>({ type: 'object' })

/** An `https:` or `data:` URL at one of them. */
export const Url = Type.Unsafe<RequestText>(MediaUrl)

export const Name = Type.String({ minLength: 1 })
export const OptionalString = Nullish(Type.String())
export const OptionalBoolean = Nullish(Type.Boolean())
export const OptionalObject = Nullish(AnyObject())

export const CacheControl = Nullish(Type.Object({ ttl: Nullish(Words(['5m', '1h'])) }))
export const Verbosity = Nullish(Words(['low', 'medium', 'high']))
export const Penalty = Nullish(Type.Number())
/** At an exact place, a long integer is validated as a string. */
export const Seed = Type.Optional(Type.Unsafe<number | RawJson | null>({ type: ['number', 'string', 'null'] }))

export function Content<T extends TSchema>(part: T): TUnsafe<RequestText | Static<T>[]> {
  return OneOfTypes(Text, Type.Array(part))
}

/** One object for each of `types`, of which nothing else is read. */
export function OnlyTypes<const T extends readonly string[]>(types: T) {
  return types.map((type: T[number]) => Type.Object({ type: Type.Literal(type) }))
}

/** An object that follows `schema` if it matches `condition`, and `otherwise` if not. */
export function When<A extends TSchema, B extends TSchema>(
  condition: TObject,
  schema: A,
  otherwise: B,
): TUnsafe<Static<A> | Static<B>> {
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  return Type.Unsafe({ type: 'object', if: condition, then: schema, else: otherwise })
}
