import { type Static, Type } from '@sinclair/typebox'
import { Words } from './kit.js'
import { Effort } from './request.js'

/** The ways in which servers of one protocol differ. A dialect sets them, and an upstream may override any. */
export const Quirks = Type.Object({
  /** The header that carries the key. `authorization` adds "Bearer". */
  auth_header: Type.String({ pattern: '^[\\w-]+$', description: 'a header name' }),
  /** The server stamps a finish on every frame, so only the last one counts. Chat and Gemini. */
  repeats_finish: Type.Boolean(),
  /** Stop words that mean "finished", besides the protocol's own. */
  finish_synonyms: Type.Array(Type.String()),
  /** Which tool call ids the server takes: up to 40 or 64 word characters, or exactly nine alphanumerics. */
  call_ids: Words(['max40', 'max64', 'nine']),
  /** The server parses the arguments of earlier calls, so broken ones are wrapped in an object. */
  parses_arguments: Type.Boolean(),
  /** Settings and fields that the server refuses or ignores. Bookkeeping is left out, and the rest refused. */
  rejected_fields: Type.Array(Type.String()),
  /** Which choices the server obeys: any, all but a named tool, or none. */
  tool_choice: Words(['any', 'unnamed', 'ignored']),
  /** The effort levels that the server takes. Another is sent as the nearest. */
  efforts: Type.Array(Effort),
  max_stops: Type.Integer({ minimum: 0 }),
  /** A schema binds at once only with reasoning off, so it is switched off unless the request asks for it. */
  schema_skips_reasoning: Type.Boolean(),
  /** Models that can think do so unasked, and the others refuse to be asked. Only gpt-oss has levels. */
  thinks_unasked: Type.Boolean(),
  /** The server refuses an output limit that does not fit into the context beside the prompt. */
  limit_needs_room: Type.Boolean(),
  /** Whether later system messages stay in place or join the first. `auto` follows the model. Not on Gemini. */
  system_messages: Words(['auto', 'in_place', 'first']),
  /** Responses: the role of instructions. Ollama drops `developer` unseen, and Codex refuses `system`. */
  system_role: Words(['system', 'developer']),
  /** Responses: ask for summaries of the reasoning, which OpenAI refuses to unverified organisations. */
  reasoning_summary: Type.Boolean(),
  /** Chat: the part that carries a file. */
  file_part: Words(['file', 'document_url']),
  /** Anthropic: the server fetches media by URL. */
  media_urls: Type.Boolean(),
  /** Gemini: the server takes tool call ids that it did not issue. */
  foreign_call_ids: Type.Boolean(),
  /** Chat: ask for the usage frame, and read on after the finish. */
  include_usage: Type.Boolean(),
  /** Chat: the name of the output limit. */
  limit_field: Words(['max_tokens', 'max_completion_tokens']),
  /** Chat: how a request spells its reasoning settings. */
  reasoning_style: Words(['effort', 'object', 'toggle', 'thinking', 'template']),
  /** Chat: whether earlier reasoning goes back. `always` sends `reasoning_content` even where there was none. */
  reasoning_echo: Words(['never', 'as_received', 'always']),
  /** Chat: a user message may follow a tool result. If not, a short assistant message is put between them. */
  user_after_tool: Type.Boolean(),
  /** Chat: caching needs `cache_control` marks. */
  cache_marks: Type.Boolean(),
  /** Anthropic and Gemini: whether effort is sent as a level or as a token budget. `auto` follows the model. */
  thinking: Words(['auto', 'level', 'budget']),
  anthropic_version: Type.String({ pattern: '^[\\w.-]+$', description: 'a version such as 2023-06-01' }),
})

export type Quirks = Static<typeof Quirks>

export const DEFAULT_QUIRKS: Quirks = {
  auth_header: 'authorization',
  repeats_finish: false,
  finish_synonyms: [],
  call_ids: 'max64',
  parses_arguments: true,
  rejected_fields: [],
  tool_choice: 'any',
  efforts: Effort.enum,
  max_stops: Number.MAX_SAFE_INTEGER,
  schema_skips_reasoning: false,
  thinks_unasked: false,
  limit_needs_room: false,
  system_messages: 'auto',
  system_role: 'system',
  reasoning_summary: true,
  file_part: 'file',
  media_urls: true,
  foreign_call_ids: true,
  include_usage: true,
  limit_field: 'max_tokens',
  reasoning_style: 'effort',
  reasoning_echo: 'as_received',
  user_after_tool: true,
  cache_marks: false,
  thinking: 'auto',
  anthropic_version: '2023-06-01',
}
