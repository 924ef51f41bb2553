import type { Failover, Verdict } from '../../../../providers/core/schema/events.js'
import type { CallSummary } from '../../../calls/call-summary.js'
import { count, duration, progress, target, tokens } from '../words.js'
import { verdictBadge } from './cells.js'
import { byId, element, setChildren, setText } from './dom.js'

type Fact = [name: string, text: string, mark?: 'good' | 'bad' | undefined]

const REASONS: Record<string, string> = {
  stop: 'The provider said that it finished.',
  tool_calls: 'The provider said that it finished, with tool calls for the client to run.',
  length: 'The answer reached the token limit.',
  content_filter: "The provider's content filter stopped the answer.",
  refusal: 'The model refused.',
  pause: 'The provider paused, and expects to be asked to go on.',
  malformed_tool_call: 'A tool call is not whole, and must not be run.',
  other: 'The provider stopped short, for a reason of its own.',
  unreachable: 'The upstream could not be reached.',
  http: 'The upstream answered with an HTTP error.',
  provider: 'The provider sent an error inside the stream.',
  protocol: "The upstream's reply broke its protocol.",
  credentials: 'There were no usable credentials for the upstream.',
  limit: "The answer outgrew one of lastword's limits.",
  internal: 'A bug in lastword ended the call. Its log has the details.',
  eof: 'The stream ended before the provider said that it had finished.',
  transport: 'The connection broke before the provider said that it had finished.',
  shutdown: 'lastword was stopped while the call was open.',
  cancelled: 'The call was cancelled, or its caller left.',
} satisfies Record<Verdict['reason'], string>

/** Fills the dialog with one call, in plain words. */
export function showDetail(call: CallSummary): void {
  setText(byId('detail-title'), target(call))
  const summary = call.reason
    ? (REASONS[call.reason] ?? call.reason)
    : `Silent for ${duration(call.silent_ms)}: ${progress(call)}. lastword waits until the call ends or is cancelled.`
  setChildren(byId('detail-body'), [
    element('p', 'summary', verdictBadge(call), summary),
    ...section('Could a retry bill twice?', [billing(call)]),
    ...section('The three boundaries', [frame(call), terminal(call), body(call)]),
    ...section('Failovers', call.failovers.map(failover)),
    ...section('The call', facts(call)),
  ])
}

function section(title: string, facts: Fact[]): Node[] {
  const entries = facts.flatMap(([name, text, mark]) => [element('dt', mark ?? '', name), element('dd', '', text)])
  return facts.length > 0 ? [element('h3', '', title), element('dl', '', ...entries)] : []
}

function billing({ verdict, evidence, may_have_been_billed }: CallSummary): Fact {
  if (!evidence.request_sent) return ['No', 'The provider has not seen the request.', 'good']
  if (!may_have_been_billed) return ['No', 'The provider refused the request before it generated anything.', 'good']
  if (verdict === null) return ['Yes', 'The provider has the request, and may be working on it.']
  if (verdict === 'completed' || verdict === 'incomplete') return ['Yes', 'This answer was generated.']
  return ['Yes', 'The provider had the request, and may have charged for it.', 'bad']
}

function frame({ verdict, evidence }: CallSummary): Fact {
  const whole = `Whole frames: ${count(evidence.frames)}.`
  if (!verdict || (evidence.frames === 0 && evidence.frame_complete)) return ['Frame', whole]
  if (evidence.frame_complete) return ['Frame', `Reading stopped between frames. ${whole}`, 'good']
  return ['Frame', `Cut inside a frame, ${count(evidence.pending_bytes)} bytes into it. ${whole}`, 'bad']
}

function terminal({ verdict, reason, evidence }: CallSummary): Fact {
  if (evidence.terminal) return ['Terminal', 'The provider said how the answer ended.', 'good']
  if (!verdict) return ['Terminal', 'The provider has not yet said how the answer ends.']
  if (reason === 'http' || !evidence.request_sent) return ['Terminal', 'No answer had begun.']
  return ['Terminal', 'The provider never said how the answer ended.', 'bad']
}

function body({ verdict, evidence }: CallSummary): Fact {
  const bytes = `${count(evidence.bytes)} bytes`
  switch (evidence.body) {
    case null:
      return ['Body', verdict ? 'There was no HTTP response.' : 'There is no HTTP response yet.']
    case 'ended':
      return ['Body', `The HTTP body ended cleanly, after ${bytes}.`, 'good']
    case 'broken':
      return ['Body', `The connection broke, after ${bytes}.`, 'bad']
    case 'open':
      return ['Body', verdict ? `Still open when lastword stopped reading, after ${bytes}.` : `Open, ${bytes} so far.`]
  }
}

function failover(failed: Failover, index: number): Fact {
  const reported = codes(failed) && ` (${codes(failed)})`
  return [`Try ${index + 1}`, `${target(failed)}${reported}. ${REASONS[failed.reason]} Nothing was generated.`, 'bad']
}

function codes({ http_status, provider_code }: Pick<CallSummary, 'http_status' | 'provider_code'>): string {
  return [http_status && `HTTP ${http_status}`, provider_code].filter(Boolean).join(', ')
}

function facts(call: CallSummary): Fact[] {
  const used = (value: number | null): string => (value === null ? 'unknown' : tokens(value, call.evidence.accounting))
  const all: Fact[] = [
    ['Id', call.id],
    ['Caller', `${call.caller}, on ${call.route}`],
    ['Started', new Date(call.started_at).toLocaleString()],
    [call.verdict ? 'Took' : 'Open for', duration(call.elapsed_ms)],
    ['Tokens', `${used(call.usage.input_tokens)} in, ${used(call.usage.output_tokens)} out`],
    ['Response', codes(call)],
    ["Provider's id", call.request_id ?? ''],
  ]
  return all.filter(([, text]) => text !== '')
}
