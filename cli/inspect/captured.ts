import { Fault } from '../../providers/core/fault.js'
import { DEFAULT_QUIRKS } from '../../providers/core/schema/quirks.js'
import type { CapturedEnding, CaptureLine } from '../../server/observe/capture/format.js'
import { Inspection, type View } from './inspection.js'

const INCOMPLETE = 'The capture stops short of the end of this call.'

/** Feeds one captured exchange to an inspection, as the transport fed it to the daemon. */
export class CapturedCall {
  readonly inspection: Inspection
  #ms = 0
  #bytes = 0
  #answered = false

  constructor(request: CaptureLine & { type: 'request' }, view: View) {
    const { id, limits, model, time } = request
    const target = { ...request.target, quirks: { ...DEFAULT_QUIRKS, ...request.target.quirks } }
    const title = `Call ${id} to ${target.name}/${model} (${target.protocol}) at ${time}`
    const now = (): number => Date.parse(time) + this.#ms
    this.inspection = new Inspection({ id, target, limits, now }, model, title, view)
  }

  take(line: Exclude<CaptureLine, { type: 'request' }>): void {
    const { reading, timeline, closed } = this.inspection
    if (closed) return
    this.#ms = line.ms
    switch (line.type) {
      case 'sent':
        reading.sent = true
        break
      case 'response':
        timeline.advance(line.ms, 'the response headers')
        this.#answered = reading.sent = true
        reading.head(line.status, line.headers)
        break
      case 'chunk':
        // Reading on past a lost chunk could make a whole answer of one that is not.
        if (this.#answered && line.offset === this.#bytes) this.#push(Buffer.from(line.base64, 'base64'))
        else this.giveUp()
        break
      case 'end':
        timeline.advance(line.ms, 'the end')
        if (line.bytes !== this.#bytes) this.giveUp()
        else this.#end(line.ending)
    }
  }

  /** Entries are missing, so what the daemon saw after this point is unknown. */
  giveUp(): void {
    const { inspection } = this
    if (inspection.closed) return
    if (!inspection.outcome)
      inspection.notes.push("Entries are missing from the capture. The daemon's log has its verdict.")
    this.#end({ how: 'unseen', cause: INCOMPLETE })
  }

  #end(ending: CapturedEnding): void {
    const { reading } = this.inspection
    if (ending.how === 'failed') reading.fail(new Fault(ending.reason, ending.message, { layer: ending.layer }))
    else reading.end(ending)
    this.inspection.close()
  }

  #push(chunk: Buffer): void {
    this.inspection.timeline.advance(this.#ms, `byte ${this.#bytes}`)
    this.#bytes += chunk.length
    this.inspection.reading.push(chunk)
  }
}
