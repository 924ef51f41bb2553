/** One call's share of the memory that all bodies and answers have together. It is given back when the call ends. */
export interface MemoryAccount {
  /** Counts bytes of content that are now held. Throws a `Fault` with the reason `limit` once the budget is spent. */
  charge(bytes: number): void
  /** Gives back bytes that are no longer held. */
  refund(bytes: number): void
}

export const UNLIMITED_MEMORY: MemoryAccount = { charge() {}, refund() {} }
