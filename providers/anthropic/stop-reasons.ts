import type { ShortStop, StopReason } from '../core/encoding/encoder.js'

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

/** What replaces a normal finish that the verdict contradicts. The upstream's own word for stopping short is kept. */
export function shortStopFields(word: unknown, stop: ShortStop | undefined): object | undefined {
  const isNormal = word === 'end_turn' || word === 'tool_use' || word === 'stop_sequence'
  return stop && isNormal ? { stop_reason: STOP_REASONS[stop], stop_sequence: null } : undefined
}
