import type { Evidence, Layer } from '../../providers/core/schema/events.js'
import type { CapturedExchange } from '../../server/observe/capture/reader.js'
import { printable, table } from '../terminal.js'
import { verdictLine } from '../verdict-line.js'
import type { Inspection, NoVerdict, Outcome } from './inspection.js'
import type { Timeline } from './timeline.js'

const BODIES = {
  ended: 'ended cleanly',
  broken: 'broken: the connection failed first',
  open: 'still open when reading stopped',
}

const LAYERS: Record<Layer, string> = {
  transport: 'transport: the connection',
  sse: 'sse: a half frame, or no event stream',
  application: 'application: the terminal is missing, or the protocol was broken',
}

const WITHOUT_VERDICT: Record<NoVerdict['type'], string> = {
  running: 'The capture stops before this call ends. It is still open, or lastword was killed.',
  cancelled: 'The caller left before the call ended.',
  unknown: "Entries are missing from the capture. The daemon's log has the verdict.",
}

/** The widths are fixed, so that a row can be printed before the next is known. */
const LIST_WIDTHS = [8, 20, 10, 32]
export const LIST_HEADING = listLine(['ID', 'STARTED', 'TOOK', 'VERDICT', 'MODEL'])

export function listRow({ id, time, target, model }: CapturedExchange['request'], inspection: Inspection): string {
  const { outcome, timeline } = inspection
  const verdict = 'reason' in outcome ? `${outcome.type} / ${outcome.reason}` : outcome.type
  return listLine([id.slice(0, 8), time.replace(/\.\d+/, ''), seconds(timeline.ms), verdict, `${target.name}/${model}`])
}

function listLine(cells: string[]): string {
  const line = cells.map((cell, i) => cell.padEnd(LIST_WIDTHS[i] ?? 0)).join('  ')
  return `${printable(line.replace(/\s/g, ' '))}\n`
}

/** The timeline, the three boundaries, and the verdict, for a person to read. */
export function report(title: string, { timeline, outcome, notes }: Inspection): string {
  const { evidence } = outcome
  const stopWord = 'reason' in outcome ? ` (${outcome.provider_reason ?? outcome.reason})` : ''
  const { longestSilence: silence } = timeline
  const findings = [
    ...(silence ? [['Longest silence', `${seconds(silence.ms)}, before ${silence.before}`]] : []),
    ['Frame', evidence.frame_complete ? 'whole' : `cut: ${evidence.pending_bytes} bytes are not a whole frame`],
    ['Terminal', evidence.terminal ? `arrived${stopWord}` : 'missing'],
    ['Body', evidence.body ? `${BODIES[evidence.body]}, after ${evidence.bytes} bytes` : 'no response'],
    ['Accounting', accounting(outcome)],
    ['First problem', evidence.layer ? LAYERS[evidence.layer] : 'none in delivery'],
  ]
  const sections = [
    `${title}\n`,
    frames(timeline, evidence),
    table(findings),
    notes.map((note) => `  Note: ${note}\n`).join(''),
  ]
  const conclusion = 'reason' in outcome ? verdictLine(outcome) : `${outcome.type}: ${WITHOUT_VERDICT[outcome.type]}`
  return printable(`${sections.filter(Boolean).join('\n')}\n${conclusion}\n`)
}

function frames({ rows, longestSilence }: Timeline, { bytes, pending_bytes }: Evidence): string {
  const cells = rows.map(({ offset, ms, name, count }) => [
    String(offset),
    ms === undefined ? '' : seconds(ms),
    count > 1 ? `${name} (${count} frames)` : name,
  ])
  if (pending_bytes > 0) cells.push([String(bytes - pending_bytes), '', '(half a frame)'])
  if (cells.length === 0) return ''
  const all = [['BYTE', 'TIME', 'FRAME'], ...cells]
  return table(longestSilence ? all : all.map((row) => row.toSpliced(1, 1)))
}

function accounting({ usage, evidence }: Outcome): string {
  const { input_tokens: input, output_tokens: output } = usage
  if (input === null && output === null) return 'no usage was reported'
  const counts = `${input ?? 'unknown'} tokens in, ${output ?? 'unknown'} out`
  return evidence.accounting ? `final: ${counts}` : `not final: at least ${counts}`
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(3)} s`
}
