import { isObject, type JsonObject } from '../json.js'
import type { ShortReason } from '../schema/events.js'
import type { Quirks } from '../schema/quirks.js'
import { shortStopMeaning } from './stop-words.js'
import { UsageReport } from './usage-report.js'

/** The provider's statement of why it stopped. */
export interface Stop {
  readonly word: string | null
  readonly meaning: ShortReason | 'finished'
  /** The word says that the answer has a tool call. */
  readonly announcesCall?: boolean | undefined
}

/** A short stop that a relay passed on from the provider behind it. */
export interface NativeStop {
  readonly word: string
  readonly meaning: ShortReason
}

/** One protocol's words for a normal finish: without a tool call, and with one. */
export interface FinishWords {
  finished: readonly string[]
  calling?: readonly string[]
}

/**
 * How far a stop counts as terminal evidence.
 * - `final`: it does, and nothing more is read.
 * - `awaiting-usage`: it does, but usage or an error may follow.
 * - `provisional`: it may be a relay's stamp, so it counts only if nothing follows it.
 * - `needs-clean-end`: it counts only if the body now ends cleanly.
 * - `announced`: it does not count yet.
 */
export type Finality = 'final' | 'awaiting-usage' | 'provisional' | 'needs-clean-end' | 'announced'

/** Something in a stream that speaks against a normal finish. Once it is noted, nothing takes it back. */
export type Objection = 'refusal' | 'cut-call' | 'cut-message' | 'turn-goes-on'

/** What a decoder saw besides content. It draws no conclusion: `decide` does. */
export class StreamFacts {
  readonly usage = new UsageReport()
  #id: string | null = null
  #model: string | null = null
  #details: JsonObject | undefined
  #stop: Stop | null = null
  #finality: Finality | null = null
  #nativeStop: NativeStop | null = null
  #objections: readonly Objection[] = []
  #hasContent = false
  #repeatsFinish: boolean

  constructor(private readonly quirks: Quirks) {
    this.#repeatsFinish = quirks.repeats_finish
  }

  get id(): string | null {
    return this.#id
  }

  get model(): string | null {
    return this.#model
  }

  /** What else the provider said about the ending. */
  get details(): JsonObject | undefined {
    return this.#details
  }

  get stop(): Stop | null {
    return this.#stop
  }

  get finality(): Finality | null {
    return this.#finality
  }

  get nativeStop(): NativeStop | null {
    return this.#nativeStop
  }

  /** Whether the stop, and the usage beside it, may be a stamp that the server puts on every frame. */
  get mayBeStamped(): boolean {
    return this.#repeatsFinish || this.#finality === 'provisional'
  }

  /** Whether a frame with content has passed `frameEnded`. */
  get hasContent(): boolean {
    return this.#hasContent
  }

  has(objection: Objection): boolean {
    return this.#objections.includes(objection)
  }

  note(objection: Objection): void {
    if (!this.has(objection)) this.#objections = [...this.#objections, objection]
  }

  /** The first id and the first model count. */
  identify(id: unknown, model: unknown): void {
    if (this.#id === null && typeof id === 'string' && id !== '') this.#id = id
    if (this.#model === null && typeof model === 'string' && model !== '') this.#model = model
  }

  /** Another model has taken the answer over. */
  changeModel(model: unknown): void {
    if (typeof model === 'string' && model !== '') this.#model = model
  }

  addDetail(name: string, value: unknown): void {
    if (isObject(value) || (typeof value === 'string' && value !== '')) {
      this.#details = { ...this.#details, [name]: value }
    }
  }

  count(usage: unknown, isFinal: boolean): void {
    if (usage != null) this.usage.add(usage, isFinal)
  }

  readStop(word: string, { finished, calling }: FinishWords): Stop {
    if (calling?.includes(word)) return { word, meaning: 'finished', announcesCall: true }
    const isFinish = finished.includes(word) || this.quirks.finish_synonyms.includes(word)
    return { word, meaning: isFinish ? 'finished' : (shortStopMeaning(word) ?? 'other') }
  }

  /** A stop can only get worse: a later word takes back neither a short stop nor the promise of a tool call. */
  stopped(stop: Stop, finality: Finality): void {
    const earlier = this.#stop
    const isWorse = stop.meaning !== 'finished' || stop.announcesCall
    if (earlier === null || (earlier.meaning === 'finished' && isWorse)) this.#stop = stop
    this.#finality = finality
  }

  stoppedNatively(word: string): void {
    const meaning = shortStopMeaning(word)
    if (meaning) this.#nativeStop ??= { word, meaning }
  }

  /** Changes how far the stop counts, if there is one. */
  confirm(finality: Finality): void {
    if (this.#stop) this.#finality = finality
  }

  /**
   * Takes each frame of a protocol whose relays may stamp a finish on all of them. `trusted` is how far a stop counts
   * when nothing suggests that it is such a stamp.
   */
  frameEnded(hasContent: boolean, stop: Stop | undefined, trusted: Finality): void {
    const isEarly = !this.#hasContent || this.#finality === 'provisional'
    if (hasContent) this.#contentCame()
    if (!stop) return
    this.stopped(stop, trusted)
    if (this.#repeatsFinish) this.#finality = 'needs-clean-end'
    else if (isEarly && this.#stop?.meaning === 'finished' && !this.#nativeStop) this.#finality = 'provisional'
  }

  /** No stop or usage before this content was the last. */
  #contentCame(): void {
    this.#repeatsFinish ||= this.#finality === 'provisional'
    this.#hasContent = true
    this.#stop = null
    this.#finality = null
    this.usage.reopen()
  }
}
