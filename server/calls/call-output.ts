import type { Piece, ReplyEnd, ReplySink } from '../../providers/core/encoding/reply.js'
import type { CallMemory } from './memory-budget.js'
import type { ReplyHead, Subscriber } from './subscriber.js'

/** The most that one subscriber is handed in one turn of the event loop, so that a huge reply stalls nobody. */
const BATCH_BYTES = 256 << 10
/** This much is sent without waiting for other calls, so that a caller's lag is noticed before more is read. */
const EAGER_BYTES = 16 << 10
/** What a kept piece costs beside its bytes. */
const PIECE_OVERHEAD_BYTES = 128

/** The running call that fills an output. */
export interface OutputSource {
  head(): ReplyHead
  /** Something has been handed to the subscribers. */
  flushed(): void
  pause(): void
  resume(): void
}

export interface OutputWatcher {
  /** The last piece is in the log, which has `bytes` if it is kept. */
  complete(bytes: number): void
  /** The last subscriber has left, after reading for `stayedMs`. */
  deserted(delivered: boolean, stayedMs: number): void
  bug(error: unknown): void
}

interface Cursor {
  subscriber: Subscriber
  /** The number of the next piece to send. */
  next: number
  state: 'ready' | 'full' | 'ended'
}

/**
 * One log of a call's reply, with a cursor for each subscriber. A kept log holds every piece and never pauses its
 * source. Any other has one subscriber, drops what that has been sent, and pauses its source while that lags.
 */
export class CallOutput implements ReplySink {
  static #due: CallOutput[] = []
  source: OutputSource | undefined
  #head: ReplyHead | undefined
  #pieces: Piece[] = []
  #keptBytes = 0
  #cursors: Cursor[] = []
  /** The reply's ending, until it has been pulled into the log. */
  #ending: Iterator<Piece> | undefined
  #state: 'open' | 'ending' | 'complete' | 'broken' = 'open'
  #flushIsDue = false
  #bytesSinceFlush = 0

  constructor(
    readonly isKept: boolean,
    private readonly memory: CallMemory,
    private readonly watcher: OutputWatcher,
  ) {}

  /** How many pieces a kept log has. */
  get length(): number {
    return this.#pieces.length
  }

  /** The reply's head is settled. */
  get isOpen(): boolean {
    return this.#head !== undefined
  }

  /** `from` is the number of pieces to skip. */
  subscribe(subscriber: Subscriber, from: number): void {
    const cursor: Cursor = { subscriber, next: from, state: 'ready' }
    const since = performance.now()
    this.#cursors.push(cursor)
    this.#flushSoon()
    subscriber.attach({
      drained: () => {
        if (cursor.state !== 'full') return
        cursor.state = 'ready'
        // A socket may take each write at once, and flushing straight away would then never yield.
        this.#flushSoon()
        if (!this.isKept) this.source?.resume()
      },
      leave: (delivered) => {
        this.#cursors = this.#cursors.filter((other) => other !== cursor)
        if (this.#cursors.length === 0) this.watcher.deserted(delivered, performance.now() - since)
      },
    })
  }

  open(): void {
    this.#head ??= this.source?.head()
    this.#flushSoon()
  }

  write(piece: Piece): void {
    this.open()
    this.#append(piece)
    const wasSmall = this.#bytesSinceFlush < EAGER_BYTES
    this.#bytesSinceFlush += piece.length
    if (wasSmall && this.#bytesSinceFlush >= EAGER_BYTES) process.nextTick(() => this.#flush())
  }

  /** Throws a `Fault` if a kept log has outgrown the memory budget. */
  checkBudget(): void {
    if (this.isKept) this.memory.charge(0)
  }

  /** Heartbeats stay out of the log, and reach only the subscribers that have been sent all of it. */
  heartbeat(text: string): void {
    this.open()
    this.#flush()
    for (const cursor of this.#cursors) {
      if (this.#head && cursor.state === 'ready' && cursor.next === this.#pieces.length) this.#send(cursor, text)
    }
  }

  end({ head, pieces }: ReplyEnd): void {
    this.open()
    if (this.#head && head) this.#head.whole = head
    this.source = undefined
    this.#ending = pieces[Symbol.iterator]()
    this.#state = 'ending'
  }

  /** The reply cannot be finished. A broken connection tells its callers that they have no verdict. */
  break(error: unknown): void {
    this.open()
    this.source = undefined
    this.#ending = undefined
    this.#state = 'broken'
    this.watcher.bug(error)
    this.watcher.complete(this.#keptBytes)
    this.#flushSoon()
  }

  #append(piece: Piece): void {
    if (!this.isKept) {
      this.#pieces.push(piece)
      return
    }
    // The copy lives outside the heap, and lets go of the network chunk that the piece was cut from.
    const copy = Buffer.from(piece)
    // The ending repeats the answer, which is counted already and is let go once the ending is in the log.
    if (this.#state === 'open') this.memory.add(copy.length + PIECE_OVERHEAD_BYTES)
    this.#keptBytes += copy.length + PIECE_OVERHEAD_BYTES
    this.#pieces.push(copy)
  }

  /**
   * All calls write together, after every socket that was ready has been read. Waking a caller's process is much of a
   * write's cost, and it is then woken once.
   */
  #flushSoon(): void {
    if (this.#flushIsDue) return
    this.#flushIsDue = true
    if (CallOutput.#due.push(this) === 1) setImmediate(CallOutput.#flushDue)
  }

  static #flushDue(): void {
    for (const output of CallOutput.#due.splice(0)) {
      output.#flushIsDue = false
      output.#flush()
    }
  }

  #flush(): void {
    this.#bytesSinceFlush = 0
    if (!this.#head) return
    let hasMore = this.#pullEnding()
    for (const cursor of this.#cursors) hasMore = this.#advance(cursor) || hasMore
    this.source?.flushed()
    // Asked at every flush, since an attempt may be new, or may have declined to pause while a timer ran.
    if (!this.isKept && this.#cursors[0]?.state === 'full') this.source?.pause()
    if (hasMore) this.#flushSoon()
  }

  /** Moves one batch of the ending into the log, and tells whether more can follow at once. */
  #pullEnding(): boolean {
    const ending = this.#ending
    if (!ending || !(this.isKept || this.#cursors[0]?.state === 'ready')) return false
    try {
      for (let size = 0; size < BATCH_BYTES; ) {
        const { done, value } = ending.next()
        if (done) {
          this.#ending = undefined
          this.#state = 'complete'
          this.watcher.complete(this.#keptBytes)
          return false
        }
        this.#append(value)
        size += value.length
      }
      return true
    } catch (error) {
      this.break(error)
      return false
    }
  }

  /** Sends a subscriber its next batch, and tells whether it can take more at once. */
  #advance(cursor: Cursor): boolean {
    if (cursor.state !== 'ready' || !this.#head) return false
    const batch = this.isKept ? this.#keptBatch(cursor) : this.#pieces
    if (!this.isKept) this.#pieces = []
    const isCaughtUp = cursor.next >= this.#pieces.length
    if (this.#state === 'broken') {
      cursor.state = 'ended'
      cursor.subscriber.destroy()
    } else if (isCaughtUp && this.#state === 'complete') {
      cursor.state = 'ended'
      cursor.subscriber.end(this.#head, joined(batch))
    } else {
      this.#send(cursor, joined(batch))
    }
    return cursor.state === 'ready' && !isCaughtUp
  }

  #keptBatch(cursor: Cursor): Piece[] {
    const start = cursor.next
    for (let size = 0; size < BATCH_BYTES && cursor.next < this.#pieces.length; cursor.next++) {
      size += this.#pieces[cursor.next]?.length ?? 0
    }
    return this.#pieces.slice(start, cursor.next)
  }

  #send(cursor: Cursor, data: Piece): void {
    if (this.#head && !cursor.subscriber.write(this.#head, data)) cursor.state = 'full'
  }
}

function joined(pieces: Piece[]): Piece {
  if (pieces.length <= 1) return pieces[0] ?? ''
  if (pieces.every((piece) => typeof piece === 'string')) return pieces.join('')
  return Buffer.concat(pieces.map((piece) => (typeof piece === 'string' ? Buffer.from(piece) : piece)))
}
