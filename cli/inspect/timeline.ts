/** Repeats of one frame name past this many are folded into one row. */
const REPEATS_SHOWN = 3

export interface Row {
  offset: number
  ms: number | undefined
  name: string
  /** How many frames the row stands for. */
  count: number
}

/** Where and when the frames came. A raw body has no times. */
export class Timeline {
  readonly rows: Row[] = []
  longestSilence: { ms: number; before: string } | undefined
  #now: number | undefined
  #repeats = 0

  constructor(private readonly all: boolean) {}

  /** The time of the latest arrival. */
  get ms(): number {
    return this.#now ?? 0
  }

  /** Something arrived, `ms` after the request. */
  advance(ms: number, what: string): void {
    const silence = ms - this.ms
    if (silence >= (this.longestSilence?.ms ?? 0)) this.longestSilence = { ms: silence, before: what }
    this.#now = ms
  }

  addFrame(offset: number, frameName: string, afterVerdict: boolean): void {
    const name = `${frameName.slice(0, 64).replace(/\s/g, ' ')}${afterVerdict ? ' (after the verdict)' : ''}`
    const last = this.rows.at(-1)
    this.#repeats = last?.name === name ? this.#repeats + 1 : 0
    if (last && !this.all && this.#repeats > REPEATS_SHOWN + 1) {
      // The last of the repeats keeps a row of its own, since that is where a cut shows.
      const folded = this.rows.at(-2) as Row
      folded.count++
      Object.assign(last, { offset, ms: this.#now })
    } else {
      this.rows.push({ offset, ms: this.#now, name, count: 1 })
    }
  }
}
