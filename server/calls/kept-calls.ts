import { Rejection } from '../../providers/core/rejection.js'
import { eventsUpTo } from '../../providers/native/encoder.js'
import type { Telemetry } from '../observe/telemetry.js'
import { type Deliveries, type Delivery, keyName, type RequestIdentity } from './delivery.js'
import type { KeptStore } from './kept-store.js'
import type { Subscriber } from './subscriber.js'

/** Finds the call that a request repeats: by its key, or else by its body if that call has just lost its caller. */
export class KeptCalls implements Deliveries {
  beingRead = 0
  readonly keyed = new Map<string, Delivery>()
  readonly awaitingRejoin = new Set<Delivery>()
  readonly awaitingRetry = new Set<Delivery>()

  constructor(
    readonly store: KeptStore,
    readonly telemetry: Telemetry,
  ) {}

  /** Whether a request could turn out to be a join, from what its head shows. */
  mayJoin(caller: string, key: string | undefined): boolean {
    return key === undefined ? this.#retryOf(caller) !== undefined : this.keyed.has(keyName(caller, key))
  }

  /** Gives false for a request that is new. Throws a `Rejection` for one that must not be generated again. */
  join(request: RequestIdentity, lastEventId: string | undefined, subscriber: Subscriber): boolean {
    const delivery = this.#find(request)
    if (!delivery && lastEventId === undefined) return false
    if (delivery && delivery.identity.digest !== request.digest) {
      throw new Rejection('key_reused', 'This Idempotency-Key was sent before with another path or body')
    }
    if (delivery && !delivery.output) {
      const message = `The reply of call ${delivery.id} had to make room (limits.kept_mib). A new key generates it again`
      throw new Rejection('gone', message)
    }
    const from = lastEventId === undefined ? 0 : delivery && eventsUpTo(lastEventId, delivery.id)
    if (!delivery?.output || from === undefined || (Number.isFinite(from) && from > delivery.output.length)) {
      throw new Rejection('gone', 'Last-Event-ID is not of a call that lastword keeps under this Idempotency-Key')
    }
    delivery.subscribe(subscriber, from)
    return true
  }

  /** Gives up on the callers that left before `time`, and tells how many others may still come back. */
  stopWaitingForCallers(time: number): number {
    for (const delivery of [...this.awaitingRejoin, ...this.awaitingRetry]) {
      if (delivery.desertedAt <= time) delivery.stopWaiting()
    }
    return this.awaitingRejoin.size + this.awaitingRetry.size
  }

  #find({ caller, key, digest }: RequestIdentity): Delivery | undefined {
    if (key !== undefined) return this.keyed.get(keyName(caller, key))
    return digest === undefined ? undefined : this.#retryOf(caller, digest)
  }

  #retryOf(caller: string, digest?: string): Delivery | undefined {
    for (const delivery of this.awaitingRetry) {
      const { identity } = delivery
      if (identity.caller === caller && (digest === undefined || identity.digest === digest)) return delivery
    }
    return undefined
  }
}
