import { StreamedText } from '../core/decoding/streamed-text.js'
import type { BodyAssembler, ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields, parsed } from '../core/encoding/source-json.js'
import { dig, type JsonObject } from '../core/json.js'
import type { MemoryAccount } from '../core/memory.js'
import { isTerminal, shortResponse } from './pass-frames.js'

/** Where a streamed text belongs: in a field of its item, or of an entry in one of the item's lists. */
interface TextPlace {
  itemType: string
  field: string
  entry?: { list: string; type: string }
}

const TEXT_EVENT = /^response\.(\w+)\.(delta|done)$/
const TEXT_PLACES = new Map<unknown, TextPlace>([
  ['output_text', { itemType: 'message', field: 'text', entry: { list: 'content', type: 'output_text' } }],
  ['refusal', { itemType: 'message', field: 'refusal', entry: { list: 'content', type: 'refusal' } }],
  ['reasoning_text', { itemType: 'reasoning', field: 'text', entry: { list: 'content', type: 'reasoning_text' } }],
  [
    'reasoning_summary_text',
    { itemType: 'reasoning', field: 'text', entry: { list: 'summary', type: 'summary_text' } },
  ],
  ['function_call_arguments', { itemType: 'function_call', field: 'arguments' }],
  ['custom_tool_call_input', { itemType: 'custom_tool_call', field: 'input' }],
])

interface StreamedItem {
  fields: JsonObject
  /** Needed only while the item has not come whole, which from some servers it never does. */
  texts: Map<string, { place: TextPlace; text: StreamedText }>
}

/** Puts a Responses stream together. The terminal has the response, but may leave out items, as Codex's backend does. */
export class ResponseAssembler implements BodyAssembler {
  #response: JsonObject = {}
  readonly #items = new Map<unknown, StreamedItem>()

  constructor(private readonly memory: MemoryAccount) {}

  take(json: JsonObject, data: string): void {
    const key = json.output_index ?? json.item_id ?? dig(json.item, 'id')
    const [, name, phase] = TEXT_EVENT.exec(String(json.type)) ?? []
    const place = TEXT_PLACES.get(name)
    if (place) {
      const { text } = this.#textFor(key, place, json)
      const piece = phase === 'delta' ? json.delta : String(json[place.field] ?? '').slice(text.text.length)
      if (typeof piece === 'string') text.append(piece)
    } else if (isTerminal(json) || json.type === 'response.created') {
      this.memory.charge(data.length)
      this.#response = { ...this.#response, ...fieldsOf(frameFields({ data }).response) }
    } else if (json.type === 'response.output_item.added' || json.type === 'response.output_item.done') {
      this.memory.charge(data.length)
      const texts = (phase !== 'done' && this.#items.get(key)?.texts) || new Map()
      this.#items.set(key, { fields: fieldsOf(frameFields({ data }).item), texts })
    }
  }

  body(stop: ShortStop | undefined): object {
    const output = merge([...this.#items.values()].map(wholeItem), entriesOf(this.#response.output).map(fieldsOf))
    return stop ? shortResponse(this.#response, output, stop) : { ...this.#response, output, status: 'completed' }
  }

  #textFor(key: unknown, place: TextPlace, json: JsonObject): { text: StreamedText } {
    const role = place.itemType === 'message' ? 'assistant' : undefined
    const item = this.#items.get(key) ?? { fields: { id: json.item_id, type: place.itemType, role }, texts: new Map() }
    const name = `${place.entry?.type} ${json.summary_index ?? json.content_index ?? 0}`
    const known = item.texts.get(name) ?? { place, text: new StreamedText((piece) => this.memory.charge(piece.length)) }
    this.#items.set(key, item)
    item.texts.set(name, known)
    return known
  }
}

function wholeItem({ fields, texts }: StreamedItem): JsonObject {
  const item = { ...fields }
  const lists: Record<string, object[]> = {}
  for (const { place, text } of texts.values()) {
    const { entry, field } = place
    if (!entry) {
      item[field] = text.text
      continue
    }
    const annotations = entry.type === 'output_text' ? [] : undefined
    lists[entry.list] ??= []
    lists[entry.list]?.push({ type: entry.type, [field]: text.text, annotations })
  }
  return { ...item, ...lists }
}

/** The terminal's items, and the streamed ones that it left out. It may rename items, so those pair up by type. */
function merge(streamed: JsonObject[], final: JsonObject[]): JsonObject[] {
  const streamedIds = new Set(streamed.map(({ id }) => parsed(id)))
  const finalIds = new Set(final.map(({ id }) => parsed(id)))
  const keyOf = (item: JsonObject): string => {
    const id = parsed(item.id)
    return `${parsed(item.type)} ${streamedIds.has(id) && finalIds.has(id) ? id : ''}`
  }
  const unpaired = new Map<string, JsonObject[]>()
  for (const item of final.toReversed()) {
    if (!unpaired.get(keyOf(item))?.push(item)) unpaired.set(keyOf(item), [item])
  }
  const pairs = streamed.map((item) => ({ item, last: unpaired.get(keyOf(item))?.pop() }))
  const merged = new Map(pairs.map(({ item, last }) => [last ?? item, { ...item, ...last }]))
  const order = pairs.every(({ last }) => last) ? final : new Set([...merged.keys(), ...final])
  return [...order].map((item) => merged.get(item) ?? item)
}
