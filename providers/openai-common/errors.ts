import type { ReplyError } from '../core/encoding/encoder.js'
import type { Verdict } from '../core/schema/events.js'

/** The error body that Chat and Responses share. */
export function openaiErrorBody({ status, code, message, verdict }: ReplyError): object {
  if (!verdict) {
    return { error: { type: status < 500 ? 'invalid_request_error' : 'server_error', code, message, param: null } }
  }
  const ownCode = 'failure' in verdict ? verdict.failure.provider_code : null
  return {
    error: { type: verdict.type, code: ownCode ?? verdict.reason, message, param: null },
    lastword: verdictSummary(verdict),
  }
}

export function verdictSummary({ type, reason, evidence }: Verdict): object {
  return { type, reason, evidence }
}
