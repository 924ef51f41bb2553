import type { ShortStop, StopReason } from '../core/encoding/encoder.js'
import { isOtherStop } from '../core/encoding/endings.js'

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

const OWN_SHORT_STOPS = ['max_tokens', 'model_context_window_exceeded', 'pause_turn', 'refusal']

/** What replaces a word that a client would not read as the verdict's. Anthropic's own and unknown ones are kept. */
export function shortStopFields(word: unknown, stop: ShortStop | undefined): object | undefined {
  const isKept = !stop || typeof word !== 'string' || !word || OWN_SHORT_STOPS.includes(word) || isOtherStop(word, stop)
  return isKept ? undefined : { stop_reason: STOP_REASONS[stop], stop_sequence: null }
}
