import { SseParser } from '../../../sse/parser.js'
import type { JudgedFrame } from '../decoding/decoding.js'
import { isObject, tryParse } from '../json.js'
import type { Verdict } from '../schema/events.js'
import type { FrameEditor, StopReason } from './encoder.js'
import { shortStop } from './endings.js'
import type { Piece, ReplyContext } from './reply.js'

const LF = 10
const CR = 13
const LINE_FEED = Buffer.of(LF)
const BOM: JudgedFrame = { bytes: Buffer.from('\uFEFF'), data: '', json: undefined, hasCall: false }
/** A line that is neither blank, a comment nor a field. Some SDKs trim such a line, and then find a frame in it. */
const FOREIGN_LINE = /^(?![\w-]*(:|$))/m
/** What a kept frame costs beside its content. */
const FRAME_OVERHEAD_BYTES = 128

type FrameKind = 'opening' | 'finish' | 'other'

/**
 * Forwards one upstream's frames byte for byte. They wait while another target may yet be tried, and from the first
 * tool call or finish on they are held until the verdict.
 */
export class PassedStream {
  /** Unset once no other target will be tried. */
  #waiting: JudgedFrame[] | undefined = []
  #waitingBytes = 0
  /** The frames from the first call up to the finish. An agent's calls are long, so only their bytes are kept. */
  readonly #heldBytes: Buffer[] = []
  /** The frames from the finish on. */
  readonly #heldTail: JudgedFrame[] = []
  #addedLineFeed = false
  #isFirst = true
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
    const startsWithBom = this.#isFirst && BOM.bytes.equals(judged.bytes.subarray(0, BOM.bytes.length))
    this.#isFirst = false
    if (startsWithBom) this.#accept(BOM)
    const frame = startsWithBom ? { ...judged, bytes: judged.bytes.subarray(BOM.bytes.length) } : judged
    if (frame.json || !FOREIGN_LINE.test(frame.bytes.toString('latin1'))) this.#accept(this.#withWholeLineEnd(frame))
  }

  /** Ends the waiting for another target. It charges nothing, since it may follow the verdict. */
  commit(): void {
    const waiting = this.#waiting
    if (!waiting) return
    this.#waiting = undefined
    const heldBytes = waiting.reduce((sum, frame) => sum + this.#pass(frame), 0)
    this.context.memory.refund(this.#waitingBytes - heldBytes)
  }

  /** Sends the upstream's opening if it is waiting. Tells whether the client has one; if not, the caller makes one up. */
  open(): boolean {
    // What follows the opening goes on waiting: an empty block of this target would clash with the next one's first.
    const waiting = this.#waiting ?? []
    const at = this.sentOpening ? -1 : waiting.findIndex((frame) => this.#kindOf(frame) === 'opening')
    for (const frame of waiting.splice(0, at + 1)) this.#pass(frame)
    if (this.sentOpening) return true
    this.sentOpening = true
    this.#hasOtherOpening = true
    return false
  }

  /** Gives up what has not been sent, because another target is tried. */
  discard(): void {
    if (this.#waiting) this.context.memory.refund(this.#waitingBytes)
  }

  /** The frames that were held, as far as the verdict allows them. Without `stop` an error follows. */
  *end(verdict: Verdict, stop: StopReason | undefined): Generator<Piece> {
    // After a failure the calls may be of any size, and what text lies between them is not worth reading them again.
    if ('failure' in verdict && this.#heldBytes.length > 0) return
    const tail = this.#heldTail.flatMap((frame) => {
      if (!frame.json || !this.editor.isOpening(frame.json)) return frame
      this.sentOpening = true
      return this.#hasOtherOpening ? this.editor.replaceOpening(frame) : frame
    })
    if (verdict.type === 'completed') {
      yield* this.#heldBytes
      yield* this.editor.whole(tail)
    } else {
      yield* this.editor.short([...this.#heldBytes.map(readAgain), ...tail], shortStop(stop))
    }
  }

  #accept(frame: JudgedFrame): void {
    if (frame.bytes.length === 0) return
    if (this.#waiting) {
      this.context.memory.charge(wholeSize(frame))
      this.#waitingBytes += wholeSize(frame)
      this.#waiting.push(frame)
    } else {
      const heldBytes = this.#pass(frame)
      if (heldBytes > 0) this.context.memory.charge(heldBytes)
    }
  }

  /** Forwards or holds a frame, and tells how many bytes of memory that takes. */
  #pass(frame: JudgedFrame): number {
    // Anywhere but at the start of the client's stream, a BOM would spoil the line that follows it.
    if (frame === BOM && this.#hasOtherOpening) return 0
    const kind = this.#kindOf(frame)
    const isCall = frame.hasCall && this.context.holdsCalls
    if (kind === 'finish' || this.#heldTail.length > 0 || (isCall && kind === 'opening')) {
      this.#heldTail.push(frame)
      return wholeSize(frame)
    }
    if (isCall) {
      this.#heldBytes.push(frame.bytes)
      return frame.bytes.length + FRAME_OVERHEAD_BYTES
    }
    if (kind === 'opening' && this.#hasOtherOpening) {
      for (const { bytes } of this.editor.replaceOpening(frame)) this.context.sink.write(bytes)
    } else {
      this.sentOpening ||= kind === 'opening'
      this.context.sink.write(frame.bytes)
    }
    return 0
  }

  #kindOf({ json }: JudgedFrame): FrameKind {
    if (!json) return 'other'
    if (this.editor.isFinish(json)) return 'finish'
    return this.editor.isOpening(json) ? 'opening' : 'other'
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

/** A frame that is kept whole has its bytes, its text and its parsed value in memory. */
function wholeSize(frame: JudgedFrame): number {
  return frame.bytes.length * 3 + FRAME_OVERHEAD_BYTES
}

function readAgain(bytes: Buffer): JudgedFrame {
  let data = ''
  new SseParser((frame) => {
    data = frame.data
  }).push(bytes)
  const json = tryParse(data)
  return { bytes, data, json: isObject(json) ? json : undefined, hasCall: true }
}
