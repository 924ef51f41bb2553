import type { JudgedFrame } from '../decoding/decoding.js'
import type { FrameEditor, StopReason } from './encoder.js'
import { shortStop } from './endings.js'
import type { Piece, ReplyContext } from './reply.js'

const LF = 10
const CR = 13
const LINE_FEED = Buffer.of(LF)
/** A frame that is kept has its bytes, its text and its parsed value in memory. */
const COPIES_OF_A_FRAME = 3
const FRAME_OVERHEAD_BYTES = 256

/**
 * Forwards one upstream's frames byte for byte. They wait while another target may yet be tried, and from the first
 * tool call or finish on they are held until the verdict.
 */
export class PassedStream {
  #waiting: JudgedFrame[] | undefined = []
  readonly #held: JudgedFrame[] = []
  #chargedBytes = 0
  #addedLineFeed = false
  /** The client's opening came from lastword or from an earlier target, so this upstream's would be a second one. */
  #hasOtherOpening: boolean

  constructor(
    private readonly editor: FrameEditor,
    private readonly context: Pick<ReplyContext, 'sink' | 'memory' | 'holdsCalls'>,
    public sentOpening: boolean,
  ) {
    this.#hasOtherOpening = sentOpening
  }

  take(judged: JudgedFrame): void {
    const frame = this.#withWholeLineEnd(judged)
    if (frame.bytes.length === 0) return
    if (this.#waiting) this.#waiting.push(this.#charged(frame))
    else this.#pass(frame, false)
  }

  /** Ends the waiting for another target. */
  commit(): void {
    const waiting = this.#waiting
    if (!waiting) return
    this.#waiting = undefined
    for (const frame of waiting) this.#pass(frame, true)
  }

  /** Sends the upstream's opening if it is waiting. Tells whether the client has one; if not, the caller makes one up. */
  open(): boolean {
    // What follows the opening goes on waiting: an empty block of this target would clash with the next one's first.
    const waiting = this.#waiting ?? []
    const at = this.sentOpening ? -1 : waiting.findIndex((frame) => this.#kindOf(frame) === 'opening')
    for (const frame of waiting.splice(0, at + 1)) this.#pass(frame, true)
    if (this.sentOpening) return true
    this.sentOpening = true
    this.#hasOtherOpening = true
    return false
  }

  /** Gives up what has not been sent, because another target is tried. */
  discard(): void {
    this.context.memory.refund(this.#chargedBytes)
  }

  /** The frames that were held, as far as the verdict allows them. Without `stop` an error follows. */
  end(stop: StopReason | undefined): Iterable<Piece> {
    const held = this.#held.flatMap((frame) => {
      if (!frame.json || !this.editor.isOpening(frame.json)) return frame
      this.sentOpening = true
      return this.#hasOtherOpening ? this.editor.replaceOpening(frame) : frame
    })
    const short = shortStop(stop)
    return stop && !short ? this.editor.whole(held) : this.editor.short(held, short)
  }

  /** `isCharged` is true for a frame that has waited. Charging it again could throw when the verdict is already given. */
  #pass(frame: JudgedFrame, isCharged: boolean): void {
    const kind = this.#kindOf(frame)
    if (kind === 'held' || this.#held.length > 0) {
      this.#held.push(isCharged ? frame : this.#charged(frame))
    } else if (kind === 'opening' && this.#hasOtherOpening) {
      for (const { bytes } of this.editor.replaceOpening(frame)) this.context.sink.write(bytes)
    } else {
      this.sentOpening ||= kind === 'opening'
      this.context.sink.write(frame.bytes)
    }
  }

  #kindOf({ json, hasCall }: JudgedFrame): 'held' | 'opening' | 'other' {
    if (hasCall && this.context.holdsCalls) return 'held'
    if (!json) return 'other'
    if (this.editor.isFinish(json)) return 'held'
    return this.editor.isOpening(json) ? 'opening' : 'other'
  }

  #charged(frame: JudgedFrame): JudgedFrame {
    const bytes = frame.bytes.length * COPIES_OF_A_FRAME + FRAME_OVERHEAD_BYTES
    this.context.memory.charge(bytes)
    this.#chargedBytes += bytes
    return frame
  }

  /**
   * A CRLF frame is whole at its last CR, but SDKs wait for the LF. That may come later or never, and a heartbeat must
   * not go before it. So it is added at once, and left out when it does come.
   */
  #withWholeLineEnd(frame: JudgedFrame): JudgedFrame {
    let { bytes } = frame
    if (this.#addedLineFeed && bytes[0] === LF) bytes = bytes.subarray(1)
    this.#addedLineFeed = bytes[bytes.length - 1] === CR && bytes[bytes.length - 2] === LF
    if (this.#addedLineFeed) bytes = Buffer.concat([bytes, LINE_FEED])
    return bytes === frame.bytes ? frame : { ...frame, bytes }
  }
}
