import type { CallSummary } from '../../../calls/call-summary.js'
import { count } from '../words.js'
import { bodyOf, byId, row, setChildren, setText } from './dom.js'

/** Drawing thousands of rows every second would cost more than anyone could read. */
const FIRST_ROWS = 15
const MORE_ROWS = 100

/** A table of calls. A call keeps its row, and a cell its content until that changes, so the keyboard's focus stays. */
export class CallTable {
  readonly element: HTMLTableElement
  readonly #empty: HTMLElement
  readonly #more: HTMLElement
  #rows = new Map<string, HTMLTableRowElement>()
  #calls: CallSummary[] = []
  #limit = FIRST_ROWS

  constructor(
    id: string,
    private readonly cellsOf: (call: CallSummary) => (Node | string)[],
  ) {
    this.element = byId(id)
    this.#empty = byId(`${id}-empty`)
    this.#more = byId(`${id}-more`)
    this.#more.addEventListener('click', () => {
      this.#limit += MORE_ROWS
      this.show(this.#calls)
    })
  }

  show(calls: CallSummary[]): void {
    this.#calls = calls
    const rows = new Map(calls.slice(0, this.#limit).map((call) => [call.id, this.#rowFor(call)]))
    for (const [id, old] of this.#rows) if (!rows.has(id)) old.remove()
    this.#rows = rows
    this.#arrange()
    this.element.hidden = calls.length === 0
    this.#empty.hidden = calls.length > 0
    this.#more.hidden = calls.length === rows.size
    setText(this.#more, `Show more (${count(calls.length - rows.size)} not shown)`)
  }

  #rowFor(call: CallSummary): HTMLTableRowElement {
    const fresh = row(this.element, this.cellsOf(call))
    const kept = this.#rows.get(call.id)
    if (!kept) return fresh
    for (const [i, cell] of [...kept.cells].entries()) setChildren(cell, [...(fresh.cells[i]?.childNodes ?? [])])
    return kept
  }

  /** A browser drops the focus of an element that is moved, so it is given back. */
  #arrange(): void {
    const body = bodyOf(this.element)
    const focused = document.activeElement
    let next = body.firstElementChild
    for (const wanted of this.#rows.values()) {
      if (wanted === next) next = wanted.nextElementSibling
      else body.insertBefore(wanted, next)
    }
    if (focused instanceof HTMLElement && body.contains(focused)) focused.focus({ preventScroll: true })
  }
}
