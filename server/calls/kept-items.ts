import type { Kept, KeptStore } from './kept-store.js'
import { CallMemory, type MemoryBudget } from './memory-budget.js'

const ITEM_OVERHEAD_BYTES = 768

/** The output items of translated replies, for callers that name them by `item_reference` on their next turn. */
export class KeptItems {
  readonly #items = new Map<string, Kept & { json: string; expiry: NodeJS.Timeout }>()

  constructor(
    private readonly store: KeptStore,
    private readonly budget: MemoryBudget,
  ) {}

  keep(caller: string, id: string, json: string, keepMs: number): void {
    const name = `${caller} ${id}`
    this.#items.get(name)?.evict()
    const memory = new CallMemory(this.budget)
    const evict = (): void => {
      clearTimeout(item.expiry)
      memory.release()
      this.store.delete(item)
      this.#items.delete(name)
    }
    const item = { json, bytes: json.length + ITEM_OVERHEAD_BYTES, evict, expiry: setTimeout(evict, keepMs).unref() }
    memory.add(item.bytes)
    this.#items.set(name, item)
    this.store.addContent(item)
  }

  /** The JSON of those that are still kept, by id, and what they add to the request. A conversation that goes on keeps its items. */
  find(caller: string, ids: readonly string[]): { found: Record<string, string>; bytes: number } {
    const found: Record<string, string> = {}
    let bytes = 0
    for (const id of ids) {
      const item = this.#items.get(`${caller} ${id}`)
      if (!item) continue
      found[id] = item.json
      bytes += item.json.length
      item.expiry.refresh()
      this.store.delete(item)
      this.store.addContent(item)
    }
    return { found, bytes }
  }
}
