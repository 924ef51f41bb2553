import type { CallSummary } from '../../../calls/call-summary.js'
import { count, endedCalls, openCalls } from '../words.js'
import { CallTable } from './call-table.js'
import { endedCells, openCells } from './cells.js'
import { showDetail } from './detail.js'
import { byId, setChildren, setText } from './dom.js'
import { showTotals, VERDICTS } from './totals.js'

const FILTERS = ['verdict', 'caller', 'upstream'] as const
/** The open calls stand still for this long after the pointer moves over them, so that Cancel hits the call aimed at. */
const AIMING_MS = 1500

/** Everything that is drawn from the list of calls. */
export class View {
  readonly #open = new CallTable('open', openCells)
  readonly #ended = new CallTable('ended', endedCells)
  readonly #dialog = byId<HTMLDialogElement>('detail')
  #calls: CallSummary[] = []
  #detailId = ''
  #aimingUntil = 0

  constructor() {
    byId('filters').addEventListener('change', () => this.show(this.#calls))
    this.#open.element.addEventListener('pointermove', () => {
      this.#aimingUntil = performance.now() + AIMING_MS
    })
    this.#open.element.addEventListener('click', () => {
      this.#aimingUntil = 0
    })
  }

  show(calls: CallSummary[]): void {
    this.#calls = calls
    const open = openCalls(calls)
    const ended = endedCalls(calls)
    document.title = open.length > 0 ? `(${count(open.length)}) lastword` : 'lastword'
    byId('demo').hidden = calls.some((call) => call.upstream !== 'demo')
    setText(byId('demo-title'), calls.length > 0 ? 'Try another ending' : 'No calls yet')
    byId('lists').hidden = calls.length === 0
    setText(byId('open-count'), count(open.length))
    if (performance.now() >= this.#aimingUntil) this.#open.show(open)
    this.#showEnded(ended)
    showTotals(ended)
    if (this.#dialog.open) this.openDetail(this.#detailId)
  }

  openDetail(id: string): void {
    const call = this.#calls.find((candidate) => candidate.id === id)
    if (!call) return
    this.#detailId = id
    showDetail(call)
    if (!this.#dialog.open) this.#dialog.showModal()
  }

  /** Removes what a token has shown. */
  clear(): void {
    this.#aimingUntil = 0
    this.#dialog.close()
    this.show([])
  }

  #showEnded(ended: CallSummary[]): void {
    let matching = ended
    for (const field of FILTERS) {
      const choices = field === 'verdict' ? VERDICTS : ended.map((call) => call[field]).sort()
      const chosen = offer(byId<HTMLSelectElement>(field), choices)
      if (chosen) matching = matching.filter((call) => call[field] === chosen)
    }
    const total = count(ended.length)
    setText(byId('ended-count'), matching === ended ? total : `${count(matching.length)} of ${total}`)
    setText(byId('ended-empty'), ended.length > 0 ? 'No ended call matches these filters.' : 'No call has ended yet.')
    this.#ended.show(matching)
  }
}

/** Gives a filter its choices, and returns the chosen one. That one stays on offer when its calls have left the list. */
function offer(select: HTMLSelectElement, choices: readonly string[]): string {
  const chosen = select.value
  setChildren(
    select,
    [...new Set(['', ...choices, chosen])].map((value) => new Option(value || 'all', value)),
  )
  if (select.value !== chosen) select.value = chosen
  return chosen
}
