import type { Caller } from '../../config/callers.js'
import type { Limits } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'
import { CallMemory, MemoryBudget } from './memory-budget.js'

/** A request is in memory as it came and as it is sent. It is parsed only for a moment, one request at a time. */
const COPIES_OF_A_REQUEST = 2

/** Decides whether there is room for a call: in the daemon, in its caller's share, and in memory. */
export class Admission {
  draining = false
  openCalls = 0
  readonly budget: MemoryBudget
  readonly #openByCaller = new Map<string, number>()
  #limits: Limits

  constructor(limits: Limits) {
    this.#limits = limits
    this.budget = new MemoryBudget(limits.memoryBytes)
  }

  setLimits(limits: Limits): void {
    this.#limits = limits
    this.budget.limit = limits.memoryBytes
  }

  /** Counts one more open call, or throws a `Rejection`. */
  enter({ name, openCalls: share }: Caller): void {
    if (this.draining) throw new Rejection('draining', 'lastword is shutting down, and takes no new calls')
    const own = this.#openByCaller.get(name) ?? 0
    if (own >= share) {
      throw new Rejection('too_many_calls', `The caller "${name}" has ${own} open calls, which is its open_calls`)
    }
    if (this.openCalls >= this.#limits.openCalls) {
      throw new Rejection('overloaded', `${this.openCalls} calls are open in lastword, which is limits.open_calls`)
    }
    this.#count(name, 1)
  }

  leave({ name }: Caller): void {
    this.#count(name, -1)
  }

  #count(caller: string, change: number): void {
    this.openCalls += change
    this.#openByCaller.set(caller, (this.#openByCaller.get(caller) ?? 0) + change)
  }
}

/** What one request has been granted, from its head on: memory, and a place among the open calls. */
export class Ticket {
  readonly memory: CallMemory
  #hasPlace = false
  #requestBytes = 0

  constructor(
    private readonly admission: Admission,
    readonly caller: Caller,
  ) {
    this.memory = new CallMemory(admission.budget)
  }

  /** Throws a `Rejection`. */
  takePlace(): void {
    if (!this.#hasPlace) this.admission.enter(this.caller)
    this.#hasPlace = true
  }

  releasePlace(): void {
    if (this.#hasPlace) this.admission.leave(this.caller)
    this.#hasPlace = false
  }

  /** Makes room for more of the request's body, or throws a `Rejection`. */
  reserveRequest(bytes: number): void {
    if (!this.memory.tryCharge(bytes * COPIES_OF_A_REQUEST)) {
      throw new Rejection('overloaded', 'lastword has no memory left for a request of this size (limits.memory_mib)')
    }
    this.#requestBytes += bytes * COPIES_OF_A_REQUEST
  }

  releaseRequest(): void {
    this.memory.refund(this.#requestBytes)
    this.#requestBytes = 0
  }

  /** For a request that did not become a call. */
  release(): void {
    this.releasePlace()
    this.memory.release()
  }
}
