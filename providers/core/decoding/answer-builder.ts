import { fitsAnyServer, idFrom } from '../call-ids.js'
import { Fault, violation } from '../fault.js'
import type { JsonObject } from '../json.js'
import type { Delta } from '../schema/events.js'
import type { Part } from '../schema/messages.js'
import type { StreamFacts } from './stream-facts.js'
import { StreamedText } from './streamed-text.js'

/** What a part costs against the answer limit before it has any text, so that endless empty parts reach it too. */
const PART_BYTES = 512

export type Streamed = 'text' | 'reasoning' | 'refusal'

export class LateContent extends Fault {
  constructor() {
    super('protocol', 'Content came after the terminal. If this server repeats its finish, set repeats_finish: true.', {
      layer: 'application',
    })
  }
}

/** One part while it is written. It takes its place in the content when it first holds something. */
export class PartBuilder {
  readonly run = new StreamedText((text) => this.#emit(text))
  #index = -1

  constructor(
    private readonly draft: AnswerBuilder,
    readonly part: Part,
  ) {}

  place(): number {
    if (this.#index < 0) this.#index = this.draft.place(this)
    return this.#index
  }

  /** Adds to the provider data that must come back on the next turn. */
  keep(data: JsonObject): void {
    this.draft.chargeFor(data)
    this.#replay().data = { ...this.#replay().data, ...data }
  }

  /** The list under `key` in that data. */
  kept(key: string): unknown[] {
    return (this.part.replay?.data[key] as unknown[] | undefined) ?? []
  }

  keepOneOf(key: string, entry: unknown): void {
    this.draft.chargeFor(entry)
    const list = this.kept(key)
    list.push(entry)
    this.#replay().data[key] = list
  }

  cite(source: JsonObject): void {
    const { url, title } = source
    if (this.part.type !== 'text' || typeof url !== 'string') return
    const citation = { url, title: typeof title === 'string' ? title : null }
    this.draft.chargeFor(citation)
    this.place()
    this.part.citations ??= []
    this.part.citations.push(citation)
  }

  /** A finished tool call without arguments has `{}`. A cut one keeps what arrived. */
  finishCall(): void {
    if (this.part.type === 'tool_call') this.run.settle(this.run.text || '{}')
  }

  toPart(): Part {
    const { part } = this
    if (part.type === 'tool_call') return { ...part, arguments: this.run.text }
    return 'text' in part ? { ...part, text: this.run.text } : part
  }

  #replay(): { data: JsonObject } {
    this.place()
    this.part.replay ??= { origin: this.draft.origin, data: {} }
    return this.part.replay
  }

  #emit(text: string): void {
    const type = this.part.type === 'tool_call' ? 'tool_arguments' : (this.part.type as Streamed)
    this.draft.admit(Buffer.byteLength(text))
    this.draft.emit({ type, part: this.place(), text })
  }
}

/** The answer under assembly, for every protocol. It emits each delta as it takes it, so the two always agree. */
export class AnswerBuilder {
  /** Set at the terminal: content that still comes is a `LateContent`. */
  sealed = false
  /** Grows whenever content is taken. */
  admitted = 0
  #size = 0
  readonly #latest: Partial<Record<Part['type'], PartBuilder>> = {}
  readonly #slots: PartBuilder[] = []
  #callIds: Set<string> | undefined
  #flowing: PartBuilder | undefined

  constructor(
    readonly origin: string,
    private readonly report: StreamFacts,
    private readonly maxBytes: number,
    readonly emit: (delta: Delta) => void,
  ) {}

  slot(type: Streamed): PartBuilder {
    this.charge(PART_BYTES)
    return new PartBuilder(this, { type, text: '' })
  }

  /** The slot for protocols without block boundaries: the last part while the type stays, else a new one. */
  flow(type: Streamed): PartBuilder {
    if (this.#flowing?.part.type !== type) this.#flowing = this.slot(type)
    return this.#flowing
  }

  /** The latest part of a type, for data that is sent apart from the text that it belongs to. */
  latest(type: Streamed): PartBuilder {
    return this.#latest[type] ?? this.flow(type)
  }

  /** Adds a part that does not stream. */
  add(part: Part): PartBuilder {
    this.admit(PART_BYTES + JSON.stringify(part).length)
    const slot = new PartBuilder(this, part)
    slot.place()
    return slot
  }

  call(providerId: string, name: string): PartBuilder {
    if (name === '') throw violation('A tool call has no name.')
    this.#callIds ??= new Set()
    let id = providerId
    for (let n = this.#slots.length; id === '' || this.#callIds.has(id); n++) id = idFrom(`${this.report.id} ${n}`)
    this.#callIds.add(id)
    const slot = this.add({ type: 'tool_call', id, name, arguments: '' })
    this.emit({ type: 'tool_call', part: slot.place(), id, name })
    // Some models read meaning into their own ids, so those return unchanged to their origin.
    if (!fitsAnyServer(id)) slot.keep({ call_id: id })
    return slot
  }

  finishCalls(): void {
    this.sealed = false
    for (const slot of this.#slots) slot.finishCall()
  }

  content(): Part[] {
    return this.#slots.map((slot) => slot.toPart())
  }

  place(slot: PartBuilder): number {
    if (slot !== this.#flowing) this.#flowing = undefined
    this.#latest[slot.part.type] = slot
    return this.#slots.push(slot) - 1
  }

  /** Counts new content. */
  admit(bytes: number): void {
    if (this.sealed) throw new LateContent()
    this.charge(bytes)
    this.admitted++
  }

  /** Counts memory that a decoder holds for this answer. */
  charge(bytes = PART_BYTES): void {
    this.#size += bytes
    if (this.#size > this.maxBytes) throw new Fault('limit', 'The answer is larger than limits.answer_mib.')
  }

  chargeFor(data: unknown): void {
    this.charge(JSON.stringify(data).length)
  }
}
