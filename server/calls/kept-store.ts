/** Something that is kept for a caller who may come back. */
export interface Kept {
  readonly bytes: number
  /** Drops it, because newer things need its room. */
  evict(): void
}

/** Bounds all that is kept by `limits.kept_mib`, oldest out first. */
export class KeptStore {
  readonly #contents = new Shelf()
  /** The keys of evicted replies. Forgetting one lets a retry generate again, so they go last. */
  readonly #goneKeys = new Shelf()

  constructor(public limit: number) {}

  addContent(kept: Kept): void {
    // What can never fit must not push everything else out first.
    if (kept.bytes > this.limit) kept.evict()
    else this.#contents.add(kept)
    while (this.#contents.bytes > 0 && this.#contents.bytes + this.#goneKeys.bytes > this.limit) {
      this.#contents.evictOldest()
    }
  }

  addGoneKey(kept: Kept): void {
    this.#goneKeys.add(kept)
    while (this.#goneKeys.bytes > this.limit / 2) this.#goneKeys.evictOldest()
  }

  delete(kept: Kept): void {
    this.#contents.delete(kept)
    this.#goneKeys.delete(kept)
  }
}

class Shelf {
  bytes = 0
  /** With the size that each had when it was added. */
  readonly #entries = new Map<Kept, number>()

  add(kept: Kept): void {
    this.#entries.set(kept, kept.bytes)
    this.bytes += kept.bytes
  }

  delete(kept: Kept): void {
    this.bytes -= this.#entries.get(kept) ?? 0
    this.#entries.delete(kept)
  }

  evictOldest(): void {
    const [oldest] = this.#entries.keys()
    if (!oldest) return
    this.delete(oldest)
    oldest.evict()
  }
}
