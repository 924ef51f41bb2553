import type { Prompt } from './building/prompt.js'
import type { Decoding } from './decoding/decoding.js'
import type { JsonObject } from './json.js'
import type { ProtocolName } from './schema/events.js'
import type { Quirks } from './schema/quirks.js'

/** What builders and decoders know about an upstream. */
export interface Target {
  name: string
  protocol: ProtocolName
  /** Protocol, host and port: where replay data may return. */
  origin: string
  quirks: Quirks
}

/** What the capability preflight learnt about a model. */
export interface ModelFacts {
  maxTokens?: number
  thinking?: 'level' | 'budget'
}

/** Everything particular to one wire format. Nothing in it touches sockets, clocks or the environment. */
export interface Protocol extends Decoding {
  /** The API version, which a base URL may leave out. */
  version: string
  quirks: Partial<Quirks>
  headers?(quirks: Quirks): Record<string, string>
  path(model: string): string
  /** Throws a `Rejection` for what the protocol cannot express, whatever the facts. */
  build(prompt: Prompt, facts: ModelFacts): object
  preflight?: {
    path(model: string): string
    needed(prompt: Prompt): boolean
    read(body: JsonObject): ModelFacts
  }
  /** Where the server lists its models, if it does. */
  catalogue?: { path: string; read(body: unknown): string[] }
}
