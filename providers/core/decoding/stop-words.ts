import type { ShortReason } from '../schema/events.js'

/** The words for stopping short, of all providers together, because relays pass on the word of whoever served them. */
const SHORT_STOPS: Record<ShortReason, string[]> = {
  length: ['length', 'max_tokens', 'max_output_tokens', 'model_length', 'model_context_window_exceeded'],
  refusal: ['refusal'],
  pause: ['pause_turn', 'continuation'],
  malformed_tool_call: ['malformed_function_call', 'malformed_tool_use'],
  content_filter: [
    'content_filter',
    'content_filtered',
    'guardrail_intervened',
    'sensitive',
    'safety',
    'recitation',
    'language',
    'blocklist',
    'prohibited_content',
    'spii',
    'model_armor',
    'image_safety',
    'image_prohibited_content',
    'image_recitation',
  ],
  other: [
    'other',
    'incomplete',
    'cancelled',
    'abort',
    'insufficient_system_resource',
    'max_messages',
    'steered',
    'reasoning_deadline_exceeded',
    'compaction',
    'server_timeout',
    'schema_enforcement_failed',
    'malformed_model_output',
    'malformed_response',
    'unexpected_tool_call',
    'too_many_tool_calls',
    'missing_thought_signature',
    'escalation',
    'pup_limited_disabled',
    'no_image',
    'image_other',
    'finish_reason_unspecified',
  ],
}

const MEANINGS = new Map(
  Object.entries(SHORT_STOPS).flatMap(([reason, words]) => words.map((word) => [word, reason as ShortReason] as const)),
)

/** What a word means, if it is known as a short stop. Gemini writes its words in capitals. */
export function shortStopMeaning(word: string): ShortReason | undefined {
  return MEANINGS.get(word.toLowerCase())
}
