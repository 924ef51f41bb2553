import type { Prompt } from './building/prompt.js'
import type { Decoding } from './decoding/decoding.js'
import type { JsonObject } from './json.js'
import type { ProtocolName } from './schema/events.js'
import type { Quirks } from './schema/quirks.js'
import type { ModelFacts } from './target.js'

/** A server that lastword knows by name. */
export interface Dialect {
  protocol: ProtocolName
  url: string
  /** The variable that holds the address, where every customer has their own. `url` then only shows the path. */
  urlVariable?: string
  keyVariable?: string
  /** Runs on the user's machine: the key is optional, and it is dialled only when asked for. */
  local?: boolean
  quirks?: Partial<Quirks>
  /** What replaces some of `quirks` when the server is spoken to in another of its protocols. */
  quirksOn?: Partial<Record<ProtocolName, Partial<Quirks>>>
}

/** Everything particular to one wire format. Nothing in it touches sockets, clocks or the environment. */
export interface Protocol extends Decoding {
  /** The API version, which a base URL may leave out. */
  version: string
  /** Whether the provider's own SDK would use a base URL's path as it is, without adding the version. */
  isWholeBasePath(path: string): boolean
  quirks: Partial<Quirks>
  /** It has one server, which takes a subscription's stored login in place of a key. */
  usesLogin?: boolean
  /** The headers of every request. */
  headers?(quirks: Quirks): Record<string, string>
  /** The further headers that a built body needs. */
  headersFor?(body: JsonObject): Record<string, string> | undefined
  path(model: string): string
  /** Where the server counts the tokens of a request in its own format, if it does. */
  countPath?(model: string): string
  /** Where the server takes OpenAI's embeddings requests, if it does. */
  embeddingsPath?: string
  /** Where replay data may return, if that is narrower than the upstream's origin. */
  replayOrigin?(origin: string, model: string): string
  /** Throws a `Rejection` for what cannot be expressed. With empty facts, only for what no facts would change. */
  build(prompt: Prompt, facts: ModelFacts): object
  lookUp?: {
    path(model: string): string
    needed(prompt: Prompt): boolean
    read(body: JsonObject): ModelFacts
  }
  /** Where the server lists its models, if it does. */
  catalogue?: { path: string; read(body: unknown): string[] }
}
