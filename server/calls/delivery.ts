import type { Settings } from '../../config/settings.js'
import { mayHaveBeenBilled } from '../../providers/core/billing.js'
import { CALLER_LEFT, type Ending } from '../../providers/core/findings.js'
import type { Verdict } from '../../providers/core/schema/events.js'
import type { Telemetry } from '../observe/telemetry.js'
import type { Ticket } from './admission.js'
import type { CallOutput, OutputWatcher } from './call-output.js'
import type { Kept, KeptStore } from './kept-store.js'
import type { Subscriber } from './subscriber.js'

/** What remembering a key costs, beside the key's own length. */
const KEY_OVERHEAD_BYTES = 1024

/** How a repeat of a request is recognised. */
export interface RequestIdentity {
  caller: string
  key: string | undefined
  /** Absent for a stream without a key, which is never joined. */
  digest: string | undefined
}

/** What all deliveries share. */
export interface Deliveries {
  store: KeptStore
  /** How many have a subscriber. */
  beingRead: number
  /** Those with a key, by `keyName`. */
  keyed: Map<string, Delivery>
  /** Those with a key whose last subscriber left before the end of the reply. */
  awaitingRejoin: Set<Delivery>
  /** Those without a key whose caller timed out. */
  awaitingRetry: Set<Delivery>
  telemetry: Telemetry
}

export function keyName(caller: string, key: string): string {
  return `${caller} ${key}`
}

/**
 * Gets one call's reply to its caller, and decides what happens when that caller leaves: a call with a key is kept,
 * a long one without streaming waits a moment for the SDK's retry, and any other is stopped.
 */
export class Delivery implements OutputWatcher, Kept {
  /** Gone once it has been evicted. */
  output: CallOutput | undefined
  bytes = 0
  desertedAt = 0
  /** Until its verdict. */
  #call: { stop(ending: Ending): void } | undefined
  #hasSubscribers = false
  /** How a repeat of the request would find the reply, if it could. */
  #foundBy: 'key' | 'body' | undefined
  #expiry: NodeJS.Timeout | undefined

  constructor(
    readonly id: string,
    readonly identity: RequestIdentity,
    private readonly ticket: Ticket,
    private readonly settings: Pick<Settings, 'keepMs' | 'takeoverMs' | 'heartbeatMs'>,
    private readonly all: Deliveries,
  ) {}

  begin(call: { stop(ending: Ending): void }, output: CallOutput): void {
    const { caller, key } = this.identity
    this.#call = call
    this.output = output
    if (key === undefined) return
    this.#foundBy = 'key'
    this.all.keyed.set(keyName(caller, key), this)
  }

  /** `from` is the number of events to skip. */
  subscribe(subscriber: Subscriber, from: number): void {
    clearTimeout(this.#expiry)
    this.#stopAwaiting()
    // A takeover happens once. It can happen again only if this caller times out too.
    if (this.#foundBy === 'body') this.#foundBy = undefined
    if (!this.#hasSubscribers) this.all.beingRead++
    this.#hasSubscribers = true
    this.output?.subscribe(subscriber, from)
  }

  /** What was not billed is not kept, so that a retry tries again. */
  callEnded(verdict: Verdict): void {
    this.#call = undefined
    this.ticket.memory.allowOverdraft()
    if (this.#foundBy && !mayHaveBeenBilled(verdict)) this.#forget()
    else this.#releaseUnused()
  }

  complete(bytes: number): void {
    if (this.#foundBy !== 'key') return
    this.bytes = bytes + this.#keyBytes()
    this.ticket.memory.shrinkTo(this.bytes)
    this.all.store.addContent(this)
  }

  deserted(delivered: boolean, stayedMs: number): void {
    const { keepMs, takeoverMs, heartbeatMs } = this.settings
    const { key, digest } = this.identity
    this.#hasSubscribers = false
    this.all.beingRead--
    const timedOut = key === undefined && digest !== undefined && this.#call && stayedMs > heartbeatMs
    if (timedOut && takeoverMs > 0) this.#foundBy = 'body'
    if (!this.#foundBy) {
      this.#forget()
      return
    }
    const isKeyed = this.#foundBy === 'key'
    this.desertedAt = performance.now()
    if (!delivered) (isKeyed ? this.all.awaitingRejoin : this.all.awaitingRetry).add(this)
    this.#expiry = setTimeout(() => this.#forget(), isKeyed ? keepMs : takeoverMs).unref()
    this.#releaseUnused()
  }

  /** For draining. A call that is still running is cancelled, and an answer stays for as long as the daemon does. */
  stopWaiting(): void {
    if (this.#call || this.#foundBy === 'body') this.#forget()
    else this.#stopAwaiting()
  }

  /** First the reply makes room and its key stays, to say that it is gone. Then the key makes room too. */
  evict(): void {
    if (!this.output) {
      this.#forget()
      return
    }
    this.output = undefined
    this.bytes = this.#keyBytes()
    this.#stopAwaiting()
    this.all.store.addGoneKey(this)
    this.#releaseUnused()
  }

  bug(error: unknown): void {
    this.all.telemetry.bug(error, this.id)
  }

  /** Nobody can come back to it any more, so a call that nobody reads is stopped. */
  #forget(): void {
    const { caller, key = '' } = this.identity
    if (this.#foundBy === 'key') {
      this.all.keyed.delete(keyName(caller, key))
      this.all.store.delete(this)
    }
    this.#foundBy = undefined
    clearTimeout(this.#expiry)
    this.#stopAwaiting()
    if (!this.#hasSubscribers) this.#call?.stop(CALLER_LEFT)
    this.#releaseUnused()
  }

  #stopAwaiting(): void {
    this.all.awaitingRejoin.delete(this)
    this.all.awaitingRetry.delete(this)
  }

  #keyBytes(): number {
    return KEY_OVERHEAD_BYTES + (this.identity.key?.length ?? 0)
  }

  /** A reply that is not kept holds its place until it has been read, so unread ones count against a caller's share. */
  #releaseUnused(): void {
    if (this.#call) return
    const isKept = this.#foundBy !== undefined && this.output !== undefined
    if (isKept) this.ticket.releasePlace()
    else if (!this.#hasSubscribers) this.ticket.release()
  }
}
