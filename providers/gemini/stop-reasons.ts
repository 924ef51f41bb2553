import { shortStopMeaning } from '../core/decoding/stop-words.js'
import type { ShortStop, StopReason } from '../core/encoding/encoder.js'
import { isOtherStop } from '../core/encoding/endings.js'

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

/** Replaces a word that a client would not read as the verdict's. Gemini's own, which are in capitals, are kept. */
export function finishReasonFor(word: unknown, stop: ShortStop | undefined): unknown {
  if (!stop || typeof word !== 'string') return word
  const isOwn = word === word.toUpperCase() && (shortStopMeaning(word) === stop || isOtherStop(word, stop))
  return isOwn ? word : FINISH_REASONS[stop]
}
