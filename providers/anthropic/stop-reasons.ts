import type { StopReason } from '../core/encoding/encoder.js'

/** The `stop_reason` that a Messages client gets. */
export const STOP_REASONS: Record<StopReason, string> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  content_filter: 'refusal',
  refusal: 'refusal',
  pause: 'pause_turn',
  other: 'max_tokens',
}
