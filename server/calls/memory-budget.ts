import { Fault } from '../../providers/core/fault.js'
import type { MemoryAccount } from '../../providers/core/memory.js'

const SMALL_CALL_BYTES = 1 << 20
/** How full each kind may make the budget. Answers are being paid for, and a few huge calls must not shut out the rest. */
const SHARES = {
  request: { large: 3 / 4, small: 15 / 16 },
  answer: { large: 7 / 8, small: 1 },
}

/** The bytes that all requests, answers and kept replies hold together. */
export class MemoryBudget {
  used = 0

  constructor(public limit: number) {}

  /** The most that a request could get, with nothing else in memory. */
  get largestRequest(): number {
    return this.limit * SHARES.request.large
  }
}

/** One call's part of the budget. */
export class CallMemory implements MemoryAccount {
  #held = 0
  #phase: 'growing' | 'ending' | 'released' = 'growing'

  constructor(private readonly budget: MemoryBudget) {}

  /** Tells whether the bytes fit, and counts them if so. */
  tryCharge(bytes: number, kind: keyof typeof SHARES): boolean {
    const { used, limit } = this.budget
    const allowed = limit * (this.#held + bytes > SMALL_CALL_BYTES ? SHARES[kind].large : SHARES[kind].small)
    if (this.#phase === 'growing' && used + bytes > allowed) return false
    this.add(bytes)
    return true
  }

  charge(bytes: number): void {
    if (this.tryCharge(bytes, 'answer')) return
    throw new Fault('limit', 'lastword has no memory left for this answer (limits.memory_mib).')
  }

  refund(bytes: number): void {
    this.add(-Math.min(bytes, this.#held))
  }

  /** From now on charges are counted but never refused, because a verdict must always be written. */
  allowOverdraft(): void {
    if (this.#phase === 'growing') this.#phase = 'ending'
  }

  shrinkTo(bytes: number): void {
    this.add(bytes - this.#held)
  }

  release(): void {
    this.shrinkTo(0)
    this.#phase = 'released'
  }

  /** Counts bytes whether or not they fit. */
  add(bytes: number): void {
    if (this.#phase === 'released') return
    this.#held += bytes
    this.budget.used += bytes
  }
}
