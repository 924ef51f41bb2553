import { countedText } from '../core/decoding/counted-text.js'
import type { JudgedFrame } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import type { BodyAssembler, ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields } from '../core/encoding/json-editing.js'
import type { JsonObject } from '../core/json.js'
import type { MemoryAccount } from '../core/memory.js'
import { isTerminal, shortResponse } from './pass-frames.js'
import { CHANNELS, TEXT_EVENTS, type TextKind } from './text-events.js'

const TEXT_FIELDS = ['content', 'summary', 'arguments', 'input']

interface AssembledItem {
  /** What the item was opened with, or what its first text event tells of it. */
  opening: JsonObject
  /** Its streamed texts, for servers that never send it whole. */
  texts: Map<string, { kind: TextKind; text: StreamedText }>
  /** The item as `output_item.done` and then the terminal had it. */
  finals: JsonObject[]
}

/**
 * Puts a Responses stream together. The terminal has the response, but may leave out items, as Codex's backend does.
 * Servers name items in many ways, so the decoder says which of them a frame is about.
 */
export class ResponseAssembler implements BodyAssembler {
  #response: JsonObject = {}
  readonly #items = new Map<unknown, AssembledItem>()
  #terminalItems: AssembledItem[] = []

  constructor(private readonly memory: MemoryAccount) {}

  take(json: JsonObject, { data, items = [] }: JudgedFrame): void {
    const kind = TEXT_EVENTS.get(json.type)
    if (kind) {
      const text = this.#textOf(this.#item(items[0]), kind, json)
      const final = json[kind.field]
      if (kind.isDelta) text.append(String(json.delta))
      else if (typeof final === 'string' && final.startsWith(text.text)) text.append(final.slice(text.text.length))
    } else if (json.type === 'response.output_item.added') {
      this.#item(items[0]).opening = this.#kept(data, 'item')
    } else if (json.type === 'response.output_item.done') {
      this.#item(items[0]).finals.push(this.#kept(data, 'item'))
    } else if (json.type === 'response.created') {
      this.#response = this.#kept(data, 'response')
    } else if (isTerminal(json)) {
      const response = this.#kept(data, 'response')
      const output = entriesOf(response.output)
      this.#response = { ...this.#response, ...response }
      this.#terminalItems = items.map((key) => this.#item(key))
      for (const [at, item] of this.#terminalItems.entries()) item.finals.push(fieldsOf(output[at]))
    }
  }

  body(stop: ShortStop | undefined): object {
    const items = this.#terminalItems.length === this.#items.size ? this.#terminalItems : [...this.#items.values()]
    const output = items.map(wholeItem)
    return stop ? shortResponse(this.#response, output, stop) : { ...this.#response, output, status: 'completed' }
  }

  #kept(data: string, field: string): JsonObject {
    this.memory.charge(data.length)
    return fieldsOf(frameFields({ data })[field])
  }

  #item(key: unknown): AssembledItem {
    const item = this.#items.get(key) ?? { opening: {}, texts: new Map(), finals: [] }
    this.#items.set(key, item)
    return item
  }

  #textOf(item: AssembledItem, kind: TextKind, json: JsonObject): StreamedText {
    const type = CHANNELS[kind.channel]
    const role = type === 'message' ? 'assistant' : undefined
    if (!item.opening.type) item.opening = { id: json.item_id, type, role }
    const name = `${kind.list && kind.channel} ${json.summary_index ?? json.content_index ?? 0}`
    const known = item.texts.get(name) ?? { kind, text: countedText(this.memory) }
    item.texts.set(name, known)
    return known.text
  }
}

/** The last version of an item counts, but a text that it leaves blank is taken from an earlier one. */
function wholeItem({ opening, texts, finals }: AssembledItem): JsonObject {
  const versions = [opening, streamedFields(texts), ...finals]
  const item = Object.fromEntries(versions.flatMap((version) => Object.entries(version)))
  for (const name of TEXT_FIELDS) {
    item[name] = versions.findLast((version) => !isUnset(version[name]))?.[name] ?? item[name]
  }
  return item
}

function isUnset(value: unknown): boolean {
  if (!(value instanceof JsonSource)) return !value
  if (value.text.startsWith('[')) return entriesOf(value).every((entry) => entry.at('text')?.text === '""')
  return value.text === 'null' || value.text === '""'
}

function streamedFields(texts: AssembledItem['texts']): JsonObject {
  const fields: JsonObject = {}
  const lists: Record<string, object[]> = {}
  for (const { kind, text } of texts.values()) {
    const { channel, field, list } = kind
    if (list) {
      const annotations = channel === 'output_text' ? [] : undefined
      lists[list] ??= []
      lists[list]?.push({ type: channel, [field]: text.text, annotations })
    } else if (text.text) {
      fields[field] = text.text
    }
  }
  return { ...fields, ...lists }
}
