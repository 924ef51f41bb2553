import type { CallSummary } from '../../../calls/call-summary.js'
import { count, tokens } from '../words.js'
import { bodyOf, byId, element, row, setChildren } from './dom.js'

export const VERDICTS = ['completed', 'incomplete', 'failed', 'interrupted'] as const

export function showTotals(ended: CallSummary[]): void {
  showGroups('tokens', ended, 'caller', (calls) => [
    count(calls.length),
    tokenSum(calls, 'input_tokens'),
    tokenSum(calls, 'output_tokens'),
  ])
  showGroups('verdicts', ended, 'upstream', (calls) =>
    VERDICTS.map((verdict) => {
      const total = calls.filter((call) => call.verdict === verdict).length
      return element('span', total > 0 ? `tally ${verdict}` : 'none', count(total))
    }),
  )
}

function showGroups(
  id: string,
  calls: CallSummary[],
  field: 'caller' | 'upstream',
  cellsOf: (group: CallSummary[]) => (Node | string)[],
): void {
  const groups = new Map(calls.map((call) => [call[field], [] as CallSummary[]]))
  for (const call of calls) groups.get(call[field])?.push(call)
  const table = byId<HTMLTableElement>(id)
  const sorted = [...groups].sort(([a], [b]) => a.localeCompare(b))
  setChildren(
    bodyOf(table),
    sorted.map(([name, group]) => row(table, [name, ...cellsOf(group)])),
  )
}

function tokenSum(calls: CallSummary[], field: 'input_tokens' | 'output_tokens'): string {
  const known = calls.flatMap((call) => call.usage[field] ?? [])
  const isFinal = calls.every((call) => call.evidence.accounting || !call.may_have_been_billed)
  return tokens(known.length > 0 ? known.reduce((sum, value) => sum + value) : null, isFinal)
}
