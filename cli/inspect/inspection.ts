import { UNLIMITED_MEMORY } from '../../providers/core/memory.js'
import type { Delta, Evidence, Usage, Verdict } from '../../providers/core/schema/events.js'
import { type ReaderOptions, type ResponseListener, ResponseReader } from '../../providers/response-reader.js'
import type { Frame } from '../../sse/framing.js'
import { jsonLine } from '../terminal.js'
import { Timeline } from './timeline.js'

export interface View {
  json?: boolean
  all?: boolean
}

/** How an attempt stood where the capture shows no verdict: still running, left by its caller, or with entries lost. */
export interface NoVerdict {
  type: 'running' | 'cancelled' | 'unknown'
  id: string
  usage: Usage
  evidence: Evidence
}

export type Outcome = Verdict | NoVerdict

/** One response, read as the daemon reads it. */
export class Inspection implements ResponseListener {
  readonly reader: ResponseReader
  readonly timeline: Timeline
  readonly notes: string[] = []
  #events = ''
  #outcome: Outcome | undefined

  constructor(
    options: Omit<ReaderOptions, 'memory' | 'keepsBytes'>,
    private readonly view: View,
  ) {
    const { id, target, model } = options
    this.reader = new ResponseReader({ ...options, memory: UNLIMITED_MEMORY, keepsBytes: false }, this)
    this.timeline = new Timeline(view.all === true)
    this.#addEvent({ type: 'start', id, upstream: target.name, protocol: target.protocol, model })
  }

  /** To be asked once reading has stopped. */
  get outcome(): Outcome {
    if (!this.#outcome) throw new Error('The response is still being read')
    return this.#outcome
  }

  /** The events since the last time, as JSON lines. There are none without `--json`. */
  takeEvents(): string {
    const events = this.#events
    this.#events = ''
    return events
  }

  /** A verdict that the bytes have already given stands. */
  stopWithoutVerdict(type: NoVerdict['type']): void {
    if (this.#outcome) return
    const { id, usage, evidence } = this.reader.outline()
    this.#outcome = { type, id, usage, evidence }
    this.#addEvent(this.#outcome)
  }

  delta(delta: Delta): void {
    this.#addEvent(delta)
  }

  frame(frame: Frame, name: string): void {
    if (!this.view.json) this.timeline.addFrame(frame.offset, name, this.#outcome !== undefined)
  }

  verdict(verdict: Verdict): void {
    this.#outcome = verdict
    this.#addEvent(verdict)
  }

  lateContent(): void {
    this.notes.push('Content came after the terminal. If this server repeats its finish, set repeats_finish: true.')
  }

  #addEvent(event: object): void {
    if (this.view.json) this.#events += jsonLine(event)
  }
}
