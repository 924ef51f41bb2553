import type { CallSummary } from '../server/calls/call-summary.js'
import { count, duration, endedCalls, openCalls, progress, target, tokens } from '../server/http/page/words.js'
import { callPath, DaemonClient } from './daemon-client.js'
import { exitOnBrokenPipe } from './exit.js'
import { jsonLine, printable, table } from './terminal.js'

/** A daemon lists up to 1,000 ended calls, which would scroll the open ones away. */
const ENDED_ROWS = 20
/** Callers choose the names of models, and one long name would widen every row. */
const MAX_CELL = 60

export interface CallsFlags {
  url?: string
  failed?: boolean
  all?: boolean
  json?: boolean
}

export async function listCalls(flags: CallsFlags): Promise<void> {
  exitOnBrokenPipe()
  const { calls } = await DaemonClient.at(flags.url).json<{ calls: CallSummary[] }>('GET', '/v1/calls', 'calls')
  const open = flags.failed ? [] : openCalls(calls)
  const ended = endedCalls(calls).filter((call) => !flags.failed || call.verdict !== 'completed')
  if (flags.json) return void process.stdout.write([...open, ...ended].map(jsonLine).join(''))

  const shown = [...open, ...(flags.all ? ended : ended.slice(0, ENDED_ROWS))]
  if (shown.length === 0) return console.error(flags.failed ? 'No listed call has ended badly.' : 'No calls yet.')
  const head = ['ID', 'CALLER', 'MODEL', 'ELAPSED', 'SILENT', 'IN', 'OUT', 'STATE']
  process.stdout.write(table([head, ...shown.map((call) => cellsOf(call).map(fitCell))], ''))
  const hidden = open.length + ended.length - shown.length
  if (hidden > 0) console.error(`${count(hidden)} more ended earlier. --all shows them.`)
}

export async function cancelCall(id: string, flags: CallsFlags): Promise<void> {
  const call = await DaemonClient.at(flags.url).json<CallSummary>('DELETE', callPath(id), 'id')
  const outcome = call.verdict && call.reason !== 'cancelled' ? `had already ended: ${stateOf(call)}` : 'is cancelled'
  process.stdout.write(flags.json ? jsonLine(call) : printable(`The call ${call.id} to ${target(call)} ${outcome}\n`))
}

function cellsOf(call: CallSummary): string[] {
  return [
    call.id,
    call.caller,
    target(call),
    duration(call.elapsed_ms),
    call.verdict ? '' : duration(call.silent_ms),
    tokens(call.usage.input_tokens, call.evidence.accounting),
    tokens(call.usage.output_tokens, call.evidence.accounting),
    stateOf(call),
  ]
}

function stateOf(call: CallSummary): string {
  if (!call.verdict) return `open: ${progress(call)}`
  return `${call.verdict} / ${call.reason}${call.reason === 'http' ? ` ${call.http_status}` : ''}`
}

function fitCell(text: string): string {
  const line = printable(text).replace(/\s/g, ' ')
  return line.length > MAX_CELL ? `${line.slice(0, MAX_CELL - 1)}…` : line
}
