import type { JsonObject } from '../json.js'
import type { ProtocolName } from '../schema/events.js'
import type { Request } from '../schema/request.js'
import type { RawJson } from './json-bytes.js'
import type { Text } from './text.js'

/**
 * What request readers hand to builders. A native request is one as it is; the other fields are for what the provider
 * routes can say and `/v1/stream` cannot. Schemas and `extra` may hold slices and `RawJson` numbers at any depth.
 */
export interface PromptRequest extends Omit<Request, 'model' | 'messages' | 'tools' | 'stream'>, Sampling, Hints {
  messages: RequestMessage[]
  tools?: RequestTool[] | null
  /** What a caller said about `output_schema`. Without `strict`, it is on wherever the schema suits it. */
  output_format?: { name?: string | null; description?: Text | null; strict?: boolean | null }
  /** The caller does not want to read the reasoning, so no summary of it is asked for. */
  hides_reasoning?: boolean
  /** The answer must be a JSON object of any shape. */
  json_mode?: boolean
  /** Anthropic's top-level `cache_control`. It asks for what `cache` does, with a lifetime. */
  cache_control?: CacheMark | null
  /** Set by the provider routes. */
  translation?: Translation
}

/** Settings that change the answer. */
export interface Sampling {
  top_k?: number | null
  frequency_penalty?: number | null
  presence_penalty?: number | null
  verbosity?: 'low' | 'medium' | 'high' | null
}

/** Settings that do not change what is asked. A target that cannot take one does without it, in any mode. */
export interface Hints {
  /** It also asks for caching, as `cache` does. */
  prompt_cache_key?: string | null
  service_tier?: string | null
  safety_identifier?: string | null
  seed?: number | RawJson | null
}

/** A translated request has a large `max_tokens` clamped, and may hold answered calls with broken arguments. */
export interface Translation {
  /** A setting that the target cannot take is left out and named, not refused. */
  lenient: boolean
  /** The route's names for settings, by ours, for errors and for the list of what was left out. */
  names?: Readonly<Record<string, string>>
  /** Where a message, or a part of it, stood in the caller's body. It is called for errors alone. */
  locate?(message: number, part?: number): string
}

export interface CacheMark {
  ttl?: '5m' | '1h' | null
}

/** Whatever can end a prefix that is to be cached. */
export interface Cacheable {
  cache_control?: CacheMark | null
}

export interface RequestTool extends Cacheable {
  name: string
  description?: Text | null
  parameters: JsonObject
  strict?: boolean | null
}

/** The `parameters` of a tool that declares none. */
export const NO_PARAMETERS: JsonObject = { type: 'object', properties: {} }

export interface Replay {
  origin: string
  data: JsonObject
}

interface PartBase extends Cacheable {
  replay?: Replay | null
}

export interface RequestText extends PartBase {
  type: 'text'
  text: Text
}

export interface RequestMedia extends PartBase {
  type: 'image' | 'file'
  /** An `https:` or `data:` URL. */
  url: Text
  name?: string | null
  /** OpenAI's resolution of an image. */
  detail?: string | null
  /** The type of what an `https:` URL names, if the caller gave it. */
  mime?: string | null
}

export interface RequestCall extends PartBase {
  type: 'tool_call'
  id: string
  name: string
  /** JSON text. As a `RawJson` it is known to be an object, and is not checked again. */
  arguments: Text | RawJson
}

export type RequestInput = RequestText | RequestMedia

export type RequestPart =
  | RequestInput
  | RequestCall
  | (PartBase & { type: 'reasoning' | 'refusal'; text: Text })
  | (PartBase & { type: 'opaque'; kind: string })

interface MessageBase extends Cacheable {
  /** Chat's name of a participant. */
  name?: string | null
}

export type RequestMessage =
  | (MessageBase & { role: 'system'; content: Text | RequestText[] })
  | (MessageBase & { role: 'user'; content: Text | RequestInput[] })
  | (MessageBase & { role: 'assistant'; content: Text | RequestPart[] })
  | (MessageBase & { role: 'tool'; content: Text | RequestInput[]; tool_call_id: string; is_error?: boolean | null })

/** The origin of replay data that a client sent without lastword's tag. It goes to any upstream of its protocol. */
export function anyOrigin(protocol: ProtocolName): string {
  return `${protocol}@*`
}
