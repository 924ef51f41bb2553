import type { PromptRequest } from '../building/prompt-request.js'
import type { ReplyOptions } from '../encoding/reply.js'
import type { JsonObject } from '../json.js'
import type { ProtocolName } from '../schema/events.js'
import type { Target } from '../target.js'
import type { Changes, JsonBody } from './json-body.js'
import type { Places } from './places.js'

/** The formats in which callers may ask. */
export type ApiName = 'native' | 'openai-chat' | 'openai-responses' | 'anthropic' | 'gemini'

export interface Incoming {
  api: ApiName
  /** It may be backed by a `SharedArrayBuffer`. */
  body: Buffer
  /** From `forwardedHeaders`. */
  headers: Record<string, string>
  /** Gemini has these in its URL. */
  path?: { model: string; stream: boolean }
  /** How many JSON values there is memory for. */
  maxValues?: number
}

export interface Summary {
  model: string
  stream: boolean
  /** The ids of the items of earlier translated replies that the request names. */
  references: string[]
  /** How many JSON values the body has. */
  values: number
  /** A field in which the request lists further models for the provider to choose from, if it has one. */
  modelListField: string | undefined
}

/** A caller's request, ready for one upstream. It is plain data. */
export interface Compiled {
  body: Buffer
  /** The caller's headers that go with it, and any that the builder needs. */
  headers: Record<string, string>
  passedThrough: boolean
  /** The output limit in `body`. */
  outputLimit: number | undefined
  /** The model's facts were not known and would matter: look them up, and compile again. */
  wantsFacts: boolean
  /** The settings and hosted tools that the upstream cannot take. The names are safe to put in a header. */
  leftOut: string[]
  reply: ReplyOptions
}

/** A caller's request in the form that builders take. It serves for every target. */
export interface Translated {
  request: PromptRequest
  /** What no other protocol can take, by the caller's names. */
  leftOut: string[]
  reply: ReplyOptions
  /** The request's `extra`, where that depends on the target. Throws a `Rejection`. */
  extraFor?(target: Target): JsonObject | undefined
}

/** How a request goes to an upstream of its own protocol. Its functions throw a `Rejection`. */
export interface Passing {
  protocol: ProtocolName
  /** The version, beta and session headers. */
  headers: string[]
  /** The top-level keys under which the output limit may stand. */
  limitKeys: string[]
  changes(body: JsonBody, model: string): Changes
  /** The changes for the endpoint that counts tokens. */
  countChanges?(body: JsonBody, model: string): Changes
}

/** Everything particular to the requests of one API. */
export interface RequestReader {
  places: Places
  /** Whether a body that does not say `stream` gets a stream. */
  streamsByDefault?: boolean
  /** Throws a `Rejection`. */
  read(body: JsonBody): Translated
  passing?: Passing
  /** For an API in which a request may name the items of earlier replies. */
  references?: {
    find(body: JsonBody): string[]
    /** The body with the JSON text of each item in the place of its reference. Throws if one is missing. */
    resolve(body: JsonBody, items: Record<string, string>): Buffer
  }
}
