import type { Stop, StreamFacts } from './decoding/stream-facts.js'
import type { Fault } from './fault.js'
import { isObjectText } from './json.js'
import type { Evidence, Failure, Layer, Usage, Verdict } from './schema/events.js'
import type { Answer } from './schema/messages.js'

const MAX_DETAIL = 512

/** Why reading stopped. */
export type Ending =
  /** The terminal arrived, or a fault: lastword needed no more. */
  | { how: 'enough' }
  | { how: 'shutdown' }
  /** Nobody watched it end: the caller left, or a capture stops short. */
  | { how: 'unseen'; cause: string }
  /** `framed` is false for a body that only a closed connection delimits, where a reset looks the same. */
  | { how: 'ended'; framed: boolean }
  | { how: 'broken'; cause: string }

export const CALLER_LEFT: Ending = { how: 'unseen', cause: 'The caller left before the call ended.' }

/** All that was observed about one call. */
export interface Findings {
  id: string
  answer: Answer
  report: StreamFacts
  fault: Fault | null
  ending: Ending
  sent: boolean
  status: number | null
  usage: Usage
  provider: Verdict['provider']
  position: Pick<Evidence, 'bytes' | 'frames' | 'pending_bytes' | 'last_event'>
  /** Keys that the provider may have echoed. */
  secrets: readonly string[]
}

/** The provider's stop, if it counts as terminal evidence given how reading ended. */
export function standingStop(stop: Stop | null, ending: Ending, pendingBytes: number): Stop | null {
  if (stop?.standing === 'final' || stop?.standing === 'tail') return stop
  const clean = ending.how === 'ended' && ending.framed && pendingBytes === 0
  return stop?.standing === 'if-clean' && clean ? stop : null
}

/** The one place where a verdict is drawn. `completed` is reached only after every other outcome is ruled out. */
export function decide(findings: Findings): Verdict {
  const { id, answer, report, fault, ending, usage, provider } = findings
  const stop = standingStop(report.stop, ending, findings.position.pending_bytes)
  const provider_reason = report.stop?.word ?? null
  const evidence = evidenceOf(findings, stop !== null || fault?.reason === 'provider')
  const facts = { provider_reason, usage, provider, evidence }

  if (fault) {
    return { type: 'failed', id, reason: fault.reason, partial: answer, failure: failureOf(findings), ...facts }
  }
  if (!findings.sent && ending.how === 'broken') {
    return { type: 'failed', id, reason: 'unreachable', partial: answer, failure: failureOf(findings), ...facts }
  }
  if (!stop) {
    const reason = ending.how === 'shutdown' ? 'shutdown' : ending.how === 'ended' ? 'eof' : 'transport'
    return { type: 'interrupted', id, reason, partial: answer, failure: failureOf(findings), ...facts }
  }
  if (report.refused) return { type: 'incomplete', id, reason: 'refusal', partial: answer, ...facts }
  if (stop.meaning !== 'finished') return { type: 'incomplete', id, reason: stop.meaning, partial: answer, ...facts }

  const calls = answer.content.filter((part) => part.type === 'tool_call')
  if (report.cutCall || !calls.every((call) => isObjectText(call.arguments))) {
    return { type: 'incomplete', id, reason: 'malformed_tool_call', partial: answer, ...facts }
  }
  return { type: 'completed', id, reason: calls.length > 0 ? 'tool_calls' : 'stop', message: answer, ...facts }
}

function evidenceOf(findings: Findings, terminal: boolean): Evidence {
  const { ending, position } = findings
  const body = ending.how === 'ended' || ending.how === 'broken' ? ending.how : 'open'
  return {
    request_sent: findings.sent,
    frame_complete: position.pending_bytes === 0,
    terminal,
    accounting: findings.report.accounting,
    body: findings.status === null ? null : body,
    layer: layerOf(findings, terminal),
    bytes: position.bytes,
    frames: position.frames,
    pending_bytes: position.pending_bytes,
    last_event: position.last_event,
  }
}

function layerOf({ ending, fault, position }: Findings, terminal: boolean): Layer | null {
  if (ending.how === 'broken') return 'transport'
  if (fault) return fault.facts.layer ?? null
  if (ending.how !== 'ended') return null
  if (position.pending_bytes > 0) return 'sse'
  return terminal ? null : 'application'
}

function failureOf(findings: Findings): Failure {
  const { code, status, retryAfterMs } = findings.fault?.facts ?? {}
  return {
    http_status: status ?? findings.status,
    provider_code: code ? safeLine(code, findings.secrets) : null,
    retry_after_ms: retryAfterMs ?? null,
    detail: safeLine(explain(findings), findings.secrets),
  }
}

function explain({ fault, ending, report, sent, position }: Findings): string {
  // An error that follows a refusal may repeat it.
  if (fault) return report.refused ? fault.message : `${fault.message} ${fault.facts.quote ?? ''}`
  if (ending.how === 'shutdown') return 'lastword was shut down before the call ended.'
  if (ending.how === 'unseen') return ending.cause
  if (ending.how === 'broken') return `${sent ? 'The connection broke' : 'Could not connect'}: ${ending.cause}`
  if (position.pending_bytes > 0) return 'The body ended inside a frame.'
  if (report.stop?.standing === 'if-clean')
    return 'The connection closed, and the body has no framing to prove it whole.'
  return 'The body ended before the terminal.'
}

/** Redacts before it shortens, so that no key is left half visible. */
function safeLine(text: string, secrets: readonly string[]): string {
  const redacted = secrets.reduce((line, secret) => line.replaceAll(secret, '[redacted]'), text)
  const line = redacted
    .slice(0, MAX_DETAIL * 8)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
  return line.length > MAX_DETAIL ? `${line.slice(0, MAX_DETAIL - 1).replace(/\p{Cs}$/u, '')}…` : line
}
