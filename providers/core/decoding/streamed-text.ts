import { violation } from '../fault.js'

const PIECES_PER_JOIN = 32

/** Text that arrives as deltas, and perhaps again as a whole. */
export class StreamedText {
  /** The whole text has been announced, so nothing may be added. */
  settled = false
  #joined = ''
  #pieces: string[] = []

  constructor(private readonly onText: (text: string) => void) {}

  get text(): string {
    this.#join()
    return this.#joined
  }

  append(delta: string): void {
    if (this.settled) throw violation('A delta came after the final text of its part.')
    if (delta === '') return
    this.onText(delta)
    // A string grown by `+=` keeps a node per delta, many times the size of a short one.
    if (this.#pieces.push(delta) === PIECES_PER_JOIN) this.#join()
  }

  /** Takes the provider's whole text, which adds only the suffix that was not streamed. */
  settle(final: string): void {
    const { text } = this
    if (final !== text) {
      if (this.settled || !final.startsWith(text)) throw violation('A final text conflicts with what was streamed.')
      this.append(final.slice(text.length))
    }
    this.settled = true
  }

  #join(): void {
    if (this.#pieces.length === 0) return
    this.#joined += this.#pieces.join('')
    this.#pieces = []
  }
}
