import type { Findings } from './findings.js'
import { redact } from './redact.js'
import type { Failure } from './schema/events.js'

const MAX_DETAIL = 512
/** Room for a line of `MAX_DETAIL` characters with much white space, and for the whole of a long token in it. */
const MAX_READ = 16_384

/** What a caller is told about a call that is `failed` or `interrupted`. */
export function failureOf(findings: Findings): Failure {
  const { code, status, retryAfterMs, quote } = (findings.fault ?? findings.bareError)?.facts ?? {}
  // An error that follows a refusal may repeat it.
  const detail = findings.facts.has('refusal') ? explain(findings) : `${explain(findings)} ${quote ?? ''}`
  return {
    http_status: status ?? findings.status,
    provider_code: code ? safeLine(code, findings.secrets) : null,
    retry_after_ms: retryAfterMs ?? null,
    detail: safeLine(detail, findings.secrets),
  }
}

function explain({ fault, bareError, ending, facts, sent, position, call }: Findings): string {
  const upstream = `upstream "${call.upstream}"`
  if (fault?.reason === 'protocol') return `lastword cannot trust the reply of ${upstream}. ${fault.message}`
  if (fault) return fault.message
  if (bareError) return `The stream from ${upstream} broke off with an error.`
  if (ending.how === 'shutdown') return 'lastword was shut down before the call ended.'
  if (ending.how === 'cancelled') return 'The call was cancelled before it ended.'
  if (ending.how === 'unseen') return ending.cause
  if (ending.how === 'broken') {
    return `${sent ? `The connection to ${upstream} broke` : `Could not connect to ${upstream}`}: ${ending.cause}`
  }
  if (position.pending_bytes > 0) return `The stream from ${upstream} ended inside a frame, so the answer is cut short.`
  if (facts.finality === 'needs-clean-end') {
    return `The connection to ${upstream} closed, and its reply has no length or chunks to prove the answer whole.`
  }
  return `The stream from ${upstream} stopped before it said that the answer was finished.`
}

/** Redacts before it shortens, so that no key is left half visible. */
function safeLine(text: string, secrets: readonly string[]): string {
  const line = redact(text.slice(0, MAX_READ), secrets)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  return line.length > MAX_DETAIL ? `${line.slice(0, MAX_DETAIL - 1).replace(/\p{Cs}$/u, '')}…` : line
}
