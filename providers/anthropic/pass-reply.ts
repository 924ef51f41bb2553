import { countedText } from '../core/decoding/counted-text.js'
import type { JudgedFrame } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import type { BodyAssembler, ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields, parsed, updatable, updatesOf } from '../core/encoding/json-editing.js'
import { dig, isObject, isObjectText, type JsonObject } from '../core/json.js'
import type { MemoryAccount } from '../core/memory.js'
import { shortStopFields } from './stop-reasons.js'

interface StreamedBlock {
  fields: JsonObject
  /** By the field of the delta, which is also that of the block. */
  texts: Map<string, StreamedText>
  citations: unknown[]
}

/** Puts a Messages stream together as one message. */
export class MessageAssembler implements BodyAssembler {
  readonly #message = updatable()
  readonly #usage = updatable()
  /** The blocks that `message_start` had whole. */
  #openingBlocks: StreamedBlock[] = []
  /** A `fallback` block takes the index of one that was cut off, which is then no part of the message. */
  readonly #byIndex = new Map<unknown, StreamedBlock>()

  constructor(private readonly memory: MemoryAccount) {}

  take(json: JsonObject, { data }: JudgedFrame): void {
    if (json.type === 'content_block_delta') {
      const block = this.#byIndex.get(json.index)
      if (block && isObject(json.delta)) this.#extend(block, json.delta, data)
    } else if (json.type === 'content_block_start') {
      this.#byIndex.set(json.index, toBlock(this.#kept(data).content_block))
      const block = json.content_block
      if (dig(block, 'type') === 'fallback') this.#message.model = dig(block, 'to', 'model') ?? this.#message.model
    } else if (json.type === 'message_start') {
      Object.assign(this.#message, fieldsOf(this.#kept(data).message))
      Object.assign(this.#usage, fieldsOf(this.#message.usage))
      this.#openingBlocks = entriesOf(this.#message.content).map(toBlock)
    } else if (json.type === 'message_delta') {
      const { type: _, delta, usage, ...others } = this.#kept(data)
      for (const [name, value] of Object.entries(fieldsOf(delta))) this.#message[name] ??= value
      Object.assign(this.#message, updatesOf(delta), others)
      Object.assign(this.#usage, updatesOf(usage))
    }
  }

  body(stop: ShortStop | undefined): object {
    const all = [...this.#openingBlocks, ...this.#byIndex.values()]
    const blocks = stop ? all.filter(({ fields }) => parsed(fields.type) !== 'tool_use') : all
    const rewritten = shortStopFields(parsed(this.#message.stop_reason), stop)
    return { ...this.#message, content: blocks.map(wholeBlock), usage: this.#usage, ...rewritten }
  }

  #kept(data: string): JsonObject {
    this.memory.charge(data.length)
    return frameFields({ data })
  }

  /** A delta of any type extends the text fields that it names, and sets its other fields. */
  #extend(block: StreamedBlock, delta: JsonObject, data: string): void {
    let sources: JsonObject | undefined
    for (const [name, value] of Object.entries(delta)) {
      if (name === 'type' || value === null) continue
      if (typeof value === 'string') {
        const text = block.texts.get(name) ?? countedText(this.memory)
        block.texts.set(name, text)
        text.append(value)
        continue
      }
      sources ??= fieldsOf(this.#kept(data).delta)
      if (name === 'citation') block.citations.push(sources.citation)
      else block.fields[name] = sources[name]
    }
  }
}

function toBlock(source: unknown): StreamedBlock {
  return { fields: fieldsOf(source), texts: new Map(), citations: [] }
}

function wholeBlock({ fields, texts, citations }: StreamedBlock): JsonObject {
  const block = { ...fields }
  for (const [name, { text }] of texts) {
    if (name !== 'partial_json') block[name] = `${parsed(fields[name]) ?? ''}${text}`
    // The output limit may cut the input of a tool that the provider runs.
    else if (isObjectText(text)) block.input = new JsonSource(text)
  }
  if (citations.length > 0) block.citations = [...entriesOf(fields.citations), ...citations]
  return block
}
