import type { Caller } from '../../config/callers.js'
import type { Limits } from '../../config/limits.js'
import { Rejection } from '../../providers/core/rejection.js'
import { CallMemory, MemoryBudget } from './memory-budget.js'

/** A request is in memory as it came and as it is sent. It is parsed only for a moment, one request at a time. */
const COPIES_OF_A_REQUEST = 2
/** How many uploads beyond its share a caller may have that could turn out to join a call. */
const SPARE_JOINS = 8
/** An upload that has been silent for this long gives way to a request that needs its memory. */
const STALLED_UPLOAD_MS = 5000

/** A request body that has memory reserved, and is still arriving. */
export interface Upload {
  /** On the `performance.now` clock. */
  lastByteAt: number
  /** Refuses the request, and gives its memory back. */
  drop(error: unknown): void
}

/** Decides whether there is room for a call: in the daemon, in its caller's share, and in memory. */
export class Admission {
  draining = false
  openCalls = 0
  readonly budget: MemoryBudget
  readonly uploads = new Set<Upload>()
  readonly #byCaller = new Map<string, { open: number; joining: number }>()

  constructor(private limits: Limits) {
    this.budget = new MemoryBudget(limits.memoryBytes)
  }

  /** The largest body that could be taken, with nothing else in memory. */
  get largestBody(): number {
    return Math.min(this.limits.requestBytes, Math.floor(this.budget.largestRequest / COPIES_OF_A_REQUEST))
  }

  /** Throws a `Rejection` if a body of this size could never be taken. */
  checkSize(bytes: number): void {
    const { largestBody } = this
    if (bytes <= largestBody) return
    const limit = largestBody === this.limits.requestBytes ? 'request_mib' : 'memory_mib allows'
    throw new Rejection('too_large', `The body is larger than lastword's limits.${limit} (${largestBody} bytes)`)
  }

  setLimits(limits: Limits): void {
    this.limits = limits
    this.budget.limit = limits.memoryBytes
  }

  countsOf({ name }: Caller): { open: number; joining: number } {
    const counts = this.#byCaller.get(name) ?? { open: 0, joining: 0 }
    this.#byCaller.set(name, counts)
    return counts
  }

  /** Throws a `Rejection` unless the caller may open one more call. */
  checkRoom(caller: Caller): void {
    if (this.draining) throw new Rejection('draining', 'lastword is shutting down, and takes no new calls')
    const { open } = this.countsOf(caller)
    if (open >= caller.openCalls) {
      throw new Rejection(
        'too_many_calls',
        `The caller "${caller.name}" has ${open} open calls, which is its open_calls`,
      )
    }
    if (this.openCalls >= this.limits.openCalls) {
      throw new Rejection('overloaded', `${this.openCalls} calls are open in lastword, which is limits.open_calls`)
    }
  }

  dropStalledUploads(): void {
    for (const upload of this.uploads) {
      if (performance.now() - upload.lastByteAt < STALLED_UPLOAD_MS) continue
      upload.drop(new Rejection('overloaded', 'The body stopped arriving, and lastword needed its memory'))
    }
  }
}

/** What one request has been granted, from its head on: memory, and a place among the open calls. */
export class Ticket {
  readonly memory: CallMemory
  /** Which of its caller's counts it is in. */
  #counted: 'open' | 'joining' | undefined
  #requestBytes = 0

  constructor(
    readonly admission: Admission,
    public caller: Caller,
  ) {
    this.memory = new CallMemory(admission.budget)
  }

  /** Throws a `Rejection`. */
  takePlace(): void {
    if (this.#counted === 'open') return
    this.admission.checkRoom(this.caller)
    this.#countAs('open')
  }

  /** Lets the request in without a place, since joining is no new call. Throws a `Rejection`. */
  enterToJoin(): void {
    if (this.admission.countsOf(this.caller).joining < this.caller.openCalls + SPARE_JOINS) this.#countAs('joining')
    else this.takePlace()
  }

  releasePlace(): void {
    this.#countAs(undefined)
  }

  /** Makes room for more of the request, or throws a `Rejection`. */
  reserveRequest(bytes: number): void {
    const charge = bytes * COPIES_OF_A_REQUEST
    if (!this.memory.tryCharge(charge, 'request')) {
      this.admission.dropStalledUploads()
      if (!this.memory.tryCharge(charge, 'request')) {
        throw new Rejection('overloaded', 'lastword has no memory left for a request of this size (limits.memory_mib)')
      }
    }
    this.#requestBytes += charge
  }

  releaseRequest(): void {
    this.memory.refund(this.#requestBytes)
    this.#requestBytes = 0
  }

  release(): void {
    this.releasePlace()
    this.memory.release()
  }

  #countAs(count: 'open' | 'joining' | undefined): void {
    const counts = this.admission.countsOf(this.caller)
    const { open } = counts
    if (this.#counted) counts[this.#counted]--
    if (count) counts[count]++
    this.#counted = count
    this.admission.openCalls += counts.open - open
  }
}
