import type { StopReason } from '../core/encoding/encoder.js'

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
