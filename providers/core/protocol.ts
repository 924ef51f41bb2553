import type { Prompt } from './building/prompt.js'
import type { AnswerBuilder } from './decoding/answer-builder.js'
import type { StreamFacts } from './decoding/stream-facts.js'
import type { JsonObject } from './json.js'
import type { ProtocolName, Usage } from './schema/events.js'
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

export interface Decoder {
  /** Takes a frame's JSON, and its text for the values whose digits must survive. Throws a `Fault`. */
  decode(json: JsonObject, text: string): void
  /** Takes `data: [DONE]`. */
  done?(): void
}

/** Everything particular to one wire format. Nothing in it touches sockets, clocks or the environment. */
export interface Protocol {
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

  /** The event names that must be repeated in a frame's JSON `type`. Absent where frames have no types. */
  typedEvents?: RegExp
  mayOmitContentType?: boolean
  decoder(draft: AnswerBuilder, report: StreamFacts, quirks: Quirks): Decoder
  usage(reported: JsonObject): Usage
}
