import type { Evidence, Layer, Verdict } from '../../providers/core/schema/events.js'
import { printable, table } from '../terminal.js'
import { verdictLine } from '../verdict-line.js'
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

/** The timeline, the three boundaries, and the verdict, for a person to read. */
export function report(title: string, timeline: Timeline, verdict: Verdict, notes: string[]): string {
  const { evidence } = verdict
  const { longestSilence: silence } = timeline
  const findings = [
    ...(silence ? [['Longest silence', `${seconds(silence.ms)}, before ${silence.before}`]] : []),
    ['Frame', evidence.frame_complete ? 'whole' : `cut: ${evidence.pending_bytes} bytes have no closing blank line`],
    ['Terminal', evidence.terminal ? `arrived (${verdict.provider_reason ?? verdict.reason})` : 'missing'],
    ['Body', evidence.body ? `${BODIES[evidence.body]}, after ${evidence.bytes} bytes` : 'no response'],
    ['Accounting', accounting(verdict)],
    ['First problem', evidence.layer ? LAYERS[evidence.layer] : 'none in delivery'],
  ]
  const sections = [
    `${title}\n`,
    frames(timeline, evidence),
    table(findings),
    notes.map((note) => `  Note: ${note}\n`).join(''),
  ]
  return printable(`${sections.filter(Boolean).join('\n')}\n${verdictLine(verdict)}\n`)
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

function accounting({ usage, evidence }: Verdict): string {
  const { input_tokens: input, output_tokens: output } = usage
  if (input === null && output === null) return 'no usage was reported'
  const counts = `${input ?? 'unknown'} tokens in, ${output ?? 'unknown'} out`
  return evidence.accounting ? `final: ${counts}` : `not final: at least ${counts}`
}

function seconds(ms: number): string {
  return `${(ms / 1000).toFixed(3)} s`
}
