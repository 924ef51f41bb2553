import type { Settings } from '../../config/settings.js'
import { mayHaveBeenBilled } from '../../providers/core/billing.js'
import type { Verdict } from '../../providers/core/schema/events.js'
import { CALLER_LEFT, type Ending } from '../../providers/core/verdict.js'
import { CallOutput, type OutputWatcher, type Subscriber } from './call-output.js'
import type { Kept, KeptStore } from './kept-store.js'
import type { CallMemory } from './memory-budget.js'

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
  bug(error: unknown, id: string): void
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
  /** Until its verdict. */
  call: { stop(ending: Ending): void } | undefined
  bytes = 0
  desertedAt = 0
  #hasSubscribers = false
  /** A repeat of the request could still ask for the reply. */
  #isWanted: boolean
  #expiry: NodeJS.Timeout | undefined

  constructor(
    readonly id: string,
    readonly identity: RequestIdentity,
    private readonly memory: CallMemory,
    private readonly settings: Pick<Settings, 'keepMs' | 'takeoverMs' | 'heartbeatMs'>,
    private readonly all: Deliveries,
  ) {
    const { caller, key } = identity
    this.#isWanted = key !== undefined
    this.output = new CallOutput(this.#isWanted, memory, this)
    if (key !== undefined) all.keyed.set(keyName(caller, key), this)
  }

  subscribe(output: CallOutput, subscriber: Subscriber, from: number): void {
    clearTimeout(this.#expiry)
    this.#awaiting().delete(this)
    this.#isWanted &&= output.isKept
    if (!this.#hasSubscribers) this.all.beingRead++
    this.#hasSubscribers = true
    output.subscribe(subscriber, from)
  }

  /** What was not billed is not kept, so that a retry tries again. */
  callEnded(verdict: Verdict): void {
    this.call = undefined
    this.memory.allowOverdraft()
    if (this.#isWanted && !mayHaveBeenBilled(verdict)) this.forget()
    else this.#releaseIfUnused()
  }

  complete(bytes: number): void {
    if (!this.#isWanted || !this.output?.isKept) return
    this.bytes = bytes + this.#keyBytes()
    this.memory.shrinkTo(this.bytes)
    this.all.store.addContent(this)
  }

  deserted(delivered: boolean, stayedMs: number): void {
    const { keepMs, takeoverMs, heartbeatMs } = this.settings
    const { key, digest } = this.identity
    const timedOut = this.call !== undefined && digest !== undefined && stayedMs > heartbeatMs
    this.#hasSubscribers = false
    this.all.beingRead--
    if (key === undefined) this.#isWanted = timedOut && takeoverMs > 0
    if (!this.#isWanted) {
      this.forget()
      return
    }
    this.desertedAt = performance.now()
    if (!delivered) this.#awaiting().add(this)
    this.#expiry = setTimeout(() => this.forget(), key === undefined ? takeoverMs : keepMs).unref()
    this.#releaseIfUnused()
  }

  /** First the reply makes room and its key stays, to say that it is gone. Then the key makes room too. */
  evict(): void {
    if (!this.output) {
      this.forget()
      return
    }
    this.output = undefined
    this.bytes = this.#keyBytes()
    this.#awaiting().delete(this)
    this.all.store.addGoneKey(this)
    this.#releaseIfUnused()
  }

  /** Nobody can come back to it any more, so a call that nobody reads is stopped. */
  forget(): void {
    const { caller, key } = this.identity
    if (key !== undefined && this.#isWanted) {
      this.all.keyed.delete(keyName(caller, key))
      this.all.store.delete(this)
    }
    this.#isWanted = false
    clearTimeout(this.#expiry)
    this.#awaiting().delete(this)
    if (!this.#hasSubscribers) this.call?.stop(CALLER_LEFT)
    this.#releaseIfUnused()
  }

  bug(error: unknown): void {
    this.all.bug(error, this.id)
  }

  #awaiting(): Set<Delivery> {
    return this.identity.key === undefined ? this.all.awaitingRetry : this.all.awaitingRejoin
  }

  #keyBytes(): number {
    return KEY_OVERHEAD_BYTES + (this.identity.key?.length ?? 0)
  }

  #releaseIfUnused(): void {
    if (!this.call && !this.#hasSubscribers && !(this.#isWanted && this.output)) this.memory.release()
  }
}
