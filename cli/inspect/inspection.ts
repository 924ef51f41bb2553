import type { Delta, Verdict } from '../../providers/core/schema/events.js'
import { type ReaderOptions, type ResponseListener, ResponseReader } from '../../providers/response-reader.js'
import type { Frame } from '../../sse/parser.js'
import { jsonLine } from '../terminal.js'
import { report } from './report.js'
import { Timeline } from './timeline.js'

export interface View {
  json?: boolean
  all?: boolean
}

/** One exchange, read as the daemon reads it. Its text gathers in `output`. */
export class Inspection implements ResponseListener {
  readonly reading: ResponseReader
  readonly timeline: Timeline
  readonly notes: string[] = []
  output = ''
  /** Set at the verdict. */
  outcome: Verdict | undefined
  closed = false

  constructor(
    options: ReaderOptions,
    model: string,
    private readonly title: string,
    private readonly view: View,
  ) {
    const { id, target } = options
    this.reading = new ResponseReader(options, this)
    this.timeline = new Timeline(view.all === true)
    if (view.json)
      this.output = jsonLine({ type: 'start', id, upstream: target.name, protocol: target.protocol, model })
  }

  delta(delta: Delta): void {
    if (this.view.json) this.output += jsonLine(delta)
  }

  frame(frame: Frame, name: string): void {
    if (!this.view.json) this.timeline.addFrame(frame.offset, name, this.outcome !== undefined)
  }

  verdict(verdict: Verdict): void {
    this.outcome = verdict
    if (this.view.json) this.output += jsonLine(verdict)
  }

  lateContent(): void {
    this.notes.push('Content came after the terminal. If this server repeats its finish, set repeats_finish: true.')
  }

  /** Nothing more will be read. */
  close(): void {
    this.closed = true
    if (this.outcome && !this.view.json) this.output += report(this.title, this.timeline, this.outcome, this.notes)
  }
}
