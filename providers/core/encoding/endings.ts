import { mayHaveBeenBilled } from '../billing.js'
import type { UpstreamError } from '../decoding/error-body.js'
import type { Verdict } from '../schema/events.js'
import type { Part } from '../schema/messages.js'
import type { ReplyError, ShortStop, StopReason } from './encoder.js'
import { jsonPieces } from './json-pieces.js'
import type { ReplyEnd } from './reply.js'

const BAD_GATEWAY = 502
/** For a call that may have been billed. SDKs repeat a 5xx unseen, and leave this status alone. */
const FAILED_DEPENDENCY = 424
const FINISH_WORD = /^(stop|end_turn|stop_sequence|tool_use|tool_calls|function_call|eos|completed?)$/i
const JSON_TYPE = 'application/json; charset=utf-8'

export function contentOf(verdict: Verdict): Part[] {
  return (verdict.type === 'completed' ? verdict.message : verdict.partial).content
}

/** The finish that a client may see, or `undefined` if it must get an error. */
export function stopFor(verdict: Verdict, raisesOnCall: boolean): StopReason | undefined {
  if (verdict.type === 'completed') return verdict.reason
  if (verdict.type !== 'incomplete' || verdict.reason === 'malformed_tool_call') return undefined
  return raisesOnCall && contentOf(verdict).some((part) => part.type === 'tool_call') ? undefined : verdict.reason
}

export function shortStop(stop: StopReason | undefined): ShortStop | undefined {
  return stop === 'stop' || stop === 'tool_calls' ? undefined : stop
}

/** Whether a word that is passed through stands for `other`, and is none that a client could take for a finish. */
export function isOtherStop(word: string, stop: ShortStop): boolean {
  return stop === 'other' && !FINISH_WORD.test(word)
}

/** Whether the error has a status of its own even when a stream was asked for. Any other goes inside a 200. */
export function keepsStatus(verdict: Verdict): boolean {
  return verdict.reason === 'http' || !mayHaveBeenBilled(verdict)
}

export function errorFor(verdict: Verdict, upstream: string): ReplyError {
  const isFromProvider = verdict.type === 'failed' && (verdict.reason === 'http' || verdict.reason === 'provider')
  const code = isFromProvider ? verdict.failure.provider_code : null
  return {
    status: upstreamStatus(verdict) ?? (keepsStatus(verdict) ? BAD_GATEWAY : FAILED_DEPENDENCY),
    // An error event that has no code is known only by its own type.
    code: code === 'error' ? null : code,
    message: `lastword: call ${verdict.id} to the upstream "${upstream}" ${outcomeOf(verdict)}`,
    verdict,
  }
}

export function jsonEnd(status: number, body: object, headers?: Record<string, string>): ReplyEnd {
  return { head: { status, headers: { 'content-type': JSON_TYPE, ...headers } }, pieces: jsonPieces(body) }
}

/** The upstream's own error reply, if it has a status and a body to pass on. */
export function passedErrorEnd(verdict: Verdict, error: UpstreamError | undefined): ReplyEnd | undefined {
  const status = upstreamStatus(verdict)
  if (!status || !error?.body.length) return undefined
  const headers = { 'content-type': error.contentType ?? JSON_TYPE, ...retryHeaders(verdict) }
  return { head: { status, headers }, pieces: [error.body] }
}

export function retryHeaders(verdict: Verdict): Record<string, string> {
  const waitMs = 'failure' in verdict ? verdict.failure.retry_after_ms : null
  return {
    ...(waitMs !== null && { 'retry-after': String(Math.ceil(waitMs / 1000)), 'retry-after-ms': String(waitMs) }),
    ...(mayHaveBeenBilled(verdict) && { 'x-should-retry': 'false' }),
  }
}

/** A redirect is not passed on, since the client would follow it. */
function upstreamStatus(verdict: Verdict): number | undefined {
  const status = verdict.type === 'failed' && verdict.reason === 'http' ? (verdict.failure.http_status ?? 0) : 0
  return status >= 400 && status < 600 ? status : undefined
}

/** Some agents ask again when a message has words such as "ended without" or "timeout", so these avoid them. */
function outcomeOf(verdict: Verdict): string {
  if (verdict.type === 'failed') return `failed (${verdict.reason}). ${verdict.failure.detail}`
  if (verdict.type === 'interrupted') return `was interrupted (${verdict.reason}). ${verdict.failure.detail}`
  const advice = verdict.reason === 'length' ? ' Raise the limit on output tokens.' : ''
  return `is incomplete (${verdict.reason}). The answer has no tool call that is safe to run.${advice}`
}
