import type { MemoryAccount } from '../memory.js'
import { StreamedText } from './streamed-text.js'

/** Streamed text that is kept without being sent as deltas, and so is only counted against a limit. */
export function countedText(account: Pick<MemoryAccount, 'charge'>): StreamedText {
  return new StreamedText((piece) => account.charge(piece.length))
}
