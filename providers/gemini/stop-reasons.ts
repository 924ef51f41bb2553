import type { ShortStop, StopReason } from '../core/encoding/encoder.js'

/** The `finishReason` that a Gemini client gets. `CONTINUATION` would need a token that only Gemini can make. */
export const FINISH_REASONS: Record<StopReason, string> = {
  stop: 'STOP',
  tool_calls: 'STOP',
  length: 'MAX_TOKENS',
  content_filter: 'SAFETY',
  refusal: 'MAX_TOKENS',
  pause: 'MAX_TOKENS',
  other: 'MAX_TOKENS',
}

/** Replaces a normal finish that the verdict contradicts. The upstream's own word for stopping short is kept. */
export function finishReasonFor(word: unknown, stop: ShortStop | undefined): unknown {
  return stop && word === 'STOP' ? FINISH_REASONS[stop] : word
}
