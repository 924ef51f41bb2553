import type { CallSummary } from '../../../calls/call-summary.js'
import { duration, isStreaming, progress, target, tokens } from '../words.js'
import { element } from './dom.js'

/** Silences from this long on stand out. They are no failure: models think for minutes. */
const LONG_SILENCE_MS = 30_000
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })

export function openCells(call: CallSummary): (Node | string)[] {
  const isBusy = isStreaming(call)
  const mood = isBusy ? 'busy' : call.silent_ms < LONG_SILENCE_MS ? 'quiet' : 'silent'
  const cancel = button('cancel', call, 'Cancel')
  cancel.ariaLabel = `Cancel the call to ${target(call)}`
  return [
    element('span', `badge ${mood}`, isBusy ? 'streaming' : duration(call.silent_ms)),
    button('detail', call, target(call)),
    call.caller,
    progress(call),
    duration(call.elapsed_ms),
    cancel,
  ]
}

export function endedCells(call: CallSummary): (Node | string)[] {
  const { usage, evidence, failovers } = call
  const moves = failovers.length === 1 ? '1 failover' : `${failovers.length} failovers`
  const reason = call.reason === 'http' ? `http ${call.http_status}` : (call.reason ?? '')
  return [
    verdictBadge(call),
    button('detail', call, target(call)),
    call.caller,
    failovers.length > 0 ? `${reason}, after ${moves}` : reason,
    tokens(usage.input_tokens, evidence.accounting),
    tokens(usage.output_tokens, evidence.accounting),
    duration(call.elapsed_ms),
    CLOCK.format(new Date(call.started_at)),
  ]
}

export function verdictBadge({ verdict }: CallSummary): HTMLElement {
  return element('span', `badge ${verdict ?? 'quiet'}`, verdict ?? 'open')
}

/** The page has one click handler, which goes by a button's name and value. */
function button(name: 'cancel' | 'detail', call: CallSummary, label: string): HTMLButtonElement {
  return Object.assign(element('button', name, label), { type: 'button', name, value: call.id })
}
