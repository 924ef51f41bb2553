import type { ShortStop } from '../core/encoding/encoder.js'

/** The fields of a response that say how it ended. Without `stop` it is whole. */
export function statusFields(stop: ShortStop | undefined): { status: string; incomplete_details: object | null } {
  if (!stop) return { status: 'completed', incomplete_details: null }
  const reason = stop === 'content_filter' ? stop : 'max_output_tokens'
  return { status: 'incomplete', incomplete_details: { reason } }
}
