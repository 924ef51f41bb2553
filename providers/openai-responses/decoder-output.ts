import { index, optionalString, string, type Typed } from '../core/decoding/shape.js'
import { violation } from '../core/fault.js'
import { dig, type JsonObject } from '../core/json.js'
import { StreamedCallItem, WholeItem } from './decoder-calls.js'
import type { Item, ResponseState } from './decoder-item.js'
import { MessageItem, ReasoningItem } from './decoder-texts.js'

const ITEM_BYTES = 512

const KINDS = new Map<string, new (state: ResponseState, wire: Typed) => Item>([
  ['message', MessageItem],
  ['reasoning', ReasoningItem],
  ['function_call', StreamedCallItem],
  ['custom_tool_call', StreamedCallItem],
])

/** The items of one response, and which of them an event is about. */
export class OutputItems {
  readonly all: Item[] = []
  /** The item of the last `add` or `get`, or the terminal's items in its order. */
  lastNamed: readonly Item[] = []
  /** The index comes first, because Copilot changes an item's id between events. */
  readonly #byIndex = new Map<number, Item>()
  /** For events that leave the index out, or change it. Some relays give all items one id, which then names none. */
  readonly #byId = new Map<unknown, Item | 'several'>()

  constructor(private readonly state: ResponseState) {}

  add(event: JsonObject, wire: Typed): void {
    const key = keyOf(event)
    const earlier = typeof key === 'string' ? this.#byId.get(key) : this.#byIndex.get(key)
    if (earlier && (earlier === 'several' || !this.#mayShareIndex(earlier, wire))) {
      throw violation('An output item was added twice.')
    }
    this.lastNamed = [this.#open(key, wire)]
  }

  /** The item that an event names, if it is known. `wire` is the whole item, where the event has it. */
  find(event: JsonObject, type: string, wire?: Typed): Item | undefined {
    const key = keyOf(event)
    const atIndex = typeof key === 'number' ? this.#byIndex.get(key) : undefined
    if (atIndex?.type === type) return atIndex
    const namesake = this.#byId.get(wire ? idOf(wire) : event.item_id)
    if (namesake === 'several') {
      if (typeof key === 'string') throw violation('An event has no output_index, and its id names several items.')
      return atIndex
    }
    if (typeof key === 'string') return namesake
    if (atIndex) return namesake?.type === type ? namesake : atIndex
    const isItsEnd = wire && namesake?.type === type && namesake.callId === (wire.call_id || undefined)
    return isItsEnd && !namesake.isFinished ? namesake : undefined
  }

  /** The item that an event names, which need not have been added. */
  get(event: JsonObject, type: string, wire?: Typed): Item {
    const item = this.find(event, type, wire) ?? this.#open(keyOf(event), wire ?? { type, id: event.item_id })
    if (item.type !== type) throw violation('An event does not fit the type of its output item.')
    if (this.lastNamed[0] !== item) this.lastNamed = [item]
    return item
  }

  /** The terminal may leave items out or rename them, so each is matched by id, else by order within its type. */
  reconcile(output: Typed[]): void {
    const named = new Set(output.map(idOf))
    const byId = new Map<unknown, Item[]>()
    const byType = new Map<unknown, Item[]>()
    for (const item of this.all.toReversed()) {
      const id = item.id ?? item.callId
      const [groups, key] = id !== undefined && named.has(id) ? [byId, id] : [byType, item.type]
      if (!groups.get(key)?.push(item)) groups.set(key, [item])
    }
    this.lastNamed = output.map((wire) => {
      const item = byId.get(idOf(wire))?.pop() ?? byType.get(wire.type)?.pop() ?? this.#open(undefined, wire)
      if (item.type !== wire.type) throw violation('The terminal changes the type of an output item.')
      item.finish(wire)
      return item
    })
  }

  /** Ollama does not move its index on around a call: it gives a call the index of the text or call before it. */
  #mayShareIndex(earlier: Item, wire: Typed): boolean {
    if (idOf(wire) === undefined || this.#byId.has(idOf(wire))) return false
    if (earlier.type !== 'function_call') return wire.type === 'function_call'
    return earlier.isFinished && earlier.callId !== wire.call_id
  }

  #open(key: number | string | undefined, wire: Typed): Item {
    this.state.answer.charge(ITEM_BYTES + wire.type.length + optionalString(wire.id, 'An item id').length)
    const item = new (KINDS.get(wire.type) ?? WholeItem)(this.state, wire)
    this.all.push(item)
    if (typeof key === 'number') this.#byIndex.set(key, item)
    const id = typeof key === 'string' ? key : idOf(wire)
    if (id !== undefined) this.#byId.set(id, this.#byId.has(id) ? 'several' : item)
    return item
  }
}

/** llama.cpp gives a call no `id`, and names it by its `call_id`. */
function idOf(wire: unknown): unknown {
  return dig(wire, 'id') || dig(wire, 'call_id') || undefined
}

function keyOf(event: JsonObject): number | string {
  if (event.output_index != null) return index(event.output_index, 'output_index')
  return string(event.item_id ?? idOf(event.item), 'The id of an item without output_index')
}
