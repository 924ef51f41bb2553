import type { CallSummary } from '../../calls/call-summary.js'

// The wording that the page and `lastword calls` share. It runs in browsers too, so it imports only types.

/** Such as "0.4 s", "12 s", "3 min 05 s" or "2 h 10 min". */
export function duration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`
  const seconds = Math.round(ms / 1000)
  if (seconds < 60) return `${seconds} s`
  const minutes = Math.floor(seconds / 60)
  if (minutes < 60) return `${minutes} min ${twoDigits(seconds % 60)} s`
  return `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} min`
}

function twoDigits(value: number): string {
  return String(value).padStart(2, '0')
}

/** A count that the provider did not report is shown as a dash, never as 0. */
export function count(value: number | null): string {
  return value === null ? '–' : String(value).replace(/\B(?=(\d{3})+$)/g, ',')
}

/** Without the provider's final usage, a count is only a lower bound. */
export function tokens(value: number | null, isFinal: boolean): string {
  return value === null || isFinal ? count(value) : `≥ ${count(value)}`
}

export function target({ upstream, model }: { upstream: string; model: string }): string {
  return `${upstream}/${model}`
}

export function isStreaming(call: CallSummary): boolean {
  return call.silent_ms < 1000 && call.evidence.frames > 0
}

/** How far an open call has come. */
export function progress({ evidence }: CallSummary): string {
  if (!evidence.request_sent) return 'not sent yet'
  if (evidence.body === null) return 'sent, no reply yet'
  if (evidence.frames === 0) return 'accepted, no output yet'
  return `${count(evidence.frames)} ${evidence.frames === 1 ? 'frame' : 'frames'} so far`
}

/** The open calls, longest silence first. Those that are streaming go by age, so that they keep their order. */
export function openCalls(calls: CallSummary[]): CallSummary[] {
  const silence = (call: CallSummary): number => (isStreaming(call) ? 0 : call.silent_ms)
  return calls.filter((call) => !call.verdict).sort((a, b) => silence(b) - silence(a) || b.elapsed_ms - a.elapsed_ms)
}

/** The ended calls, the last to end first. */
export function endedCalls(calls: CallSummary[]): CallSummary[] {
  return calls
    .filter((call) => call.verdict)
    .map((call) => ({ call, endedAt: Date.parse(call.started_at) + call.elapsed_ms }))
    .sort((a, b) => b.endedAt - a.endedAt)
    .map(({ call }) => call)
}
