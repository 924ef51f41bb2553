import { type TSchema, Type } from '@sinclair/typebox'
import { MessagesRequest } from '../../providers/anthropic/request-schema.js'
import { isObject, type JsonObject } from '../../providers/core/json.js'
import { REJECTION_STATUS } from '../../providers/core/rejection.js'
import { EVENTS, VERDICTS } from '../../providers/core/schema/events.js'
import { Tagged, Words } from '../../providers/core/schema/kit.js'
import { Answer, Message, Part } from '../../providers/core/schema/messages.js'
import { Request, Tool } from '../../providers/core/schema/request.js'
import { GeminiRequest } from '../../providers/gemini/request-schema.js'
import { ChatRequest } from '../../providers/openai-chat/request-schema.js'
import { ResponsesRequest } from '../../providers/openai-responses/request-schema.js'
import { CallSummary } from '../calls/call-summary.js'

const Event = Tagged('type', Object.values(EVENTS))
const { usage, evidence, failure, failovers, provider } = VERDICTS.failed.properties

/** What callers send. lastword refuses a field that its own request does not have. */
const SENT: Record<string, TSchema> = {
  Request,
  Message,
  ...variantsOf(Message, 'Message'),
  Tool,
  ChatRequest,
  ResponsesRequest,
  MessagesRequest,
  GeminiRequest,
}

/** What callers receive. These may gain fields, so that a generated client must not refuse unknown ones. */
const RECEIVED: Record<string, TSchema> = {
  Event,
  Verdict: Tagged('type', Object.values(VERDICTS)),
  ...variantsOf(Event, 'Event'),
  Answer,
  Part,
  ...variantsOf(Part, 'Part'),
  Usage: usage,
  Evidence: evidence,
  Failure: failure,
  Failover: failovers.items,
  Provider: provider,
  CallSummary,
  Rejection: Type.Object({
    error: Type.Object({ code: Words(Object.keys(REJECTION_STATUS)), message: Type.String() }),
  }),
}

/** By JSON text, because TypeBox copies a schema to make it optional. */
const NAMES = new Map(Object.entries({ ...SENT, ...RECEIVED }).map(([name, schema]) => [JSON.stringify(schema), name]))

export function ref(name: string): { $ref: string } {
  return { $ref: `#/components/schemas/${name}` }
}

/** The schemas that validate the API, in the forms that client generators understand. */
export function namedSchemas(): JsonObject {
  const entries = [
    ...Object.entries(SENT).map(([name, schema]) => [name, define(schema, false)]),
    ...Object.entries(RECEIVED).map(([name, schema]) => [name, define(schema, true)]),
  ]
  return Object.fromEntries(entries)
}

/** Names each variant of a tagged union after its tag: `tool_call` becomes `ToolCallPart`. */
function variantsOf(union: TSchema, suffix: string): Record<string, TSchema> {
  const entries = union.oneOf.map((variant: TSchema) => {
    const tag: string = variant.properties[union.discriminator.propertyName].const
    return [tag.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase()) + suffix, variant]
  })
  return Object.fromEntries(entries)
}

function define(schema: TSchema, mayGainFields: boolean): JsonObject {
  const refer = (inner: TSchema): JsonObject => {
    const name = NAMES.get(JSON.stringify(inner))
    return name ? ref(name) : define(inner, mayGainFields)
  }
  const { description, properties, items, additionalProperties, discriminator } = schema
  // `if` and an unnamed `discriminator` only serve the validator's messages, and generators read neither.
  if (schema.if) return { description, anyOf: [schema.then, schema.else].map(refer) }
  if (discriminator) return { description, oneOf: schema.oneOf.map(refer), discriminator: withMapping(schema) }

  const defined: JsonObject = Object.fromEntries(Object.entries(schema))
  for (const keyword of ['anyOf', 'oneOf', 'allOf']) if (schema[keyword]) defined[keyword] = schema[keyword].map(refer)
  if (items) defined.items = refer(items)
  if (properties) {
    defined.properties = Object.fromEntries(Object.keys(properties).map((key) => [key, refer(properties[key])]))
  }
  if (isObject(additionalProperties)) defined.additionalProperties = refer(schema.additionalProperties)
  // Generators take a bare `object` for an empty one.
  else if (!properties && [schema.type].flat().includes('object')) defined.additionalProperties = true
  else if (mayGainFields) defined.additionalProperties = undefined
  return defined
}

/** OpenAPI allows a discriminator only where every variant has a name. */
function withMapping({ discriminator: { propertyName }, oneOf }: TSchema): JsonObject | undefined {
  const mapping: Record<string, string> = {}
  for (const variant of oneOf) {
    const name = NAMES.get(JSON.stringify(variant))
    if (!name) return undefined
    mapping[variant.properties[propertyName].const] = ref(name).$ref
  }
  return { propertyName, mapping }
}
