import { fitsAnyServer, idFrom } from '../call-ids.js'
import { Fault, violation } from '../fault.js'
import { type JsonObject, sizeOf } from '../json.js'
import type { MemoryAccount } from '../memory.js'
import type { Delta } from '../schema/events.js'
import type { Citation, Part } from '../schema/messages.js'
import type { StreamFacts } from './stream-facts.js'
import { StreamedText } from './streamed-text.js'
import { tokens } from './token-counts.js'

/** What a part costs against the answer limit before it has any text, so that endless empty parts reach it too. */
const PART_BYTES = 512

export type TextType = 'text' | 'reasoning' | 'refusal'

export interface AnswerListener {
  delta(delta: Delta): void
  /** A part will get no more deltas. Replay data and citations that come later are only in the verdict. */
  partEnd?(index: number, part: Part): void
}

export interface AnswerOptions {
  /** Where the answer's replay data may return. */
  origin: string
  maxBytes: number
  memory: MemoryAccount
}

export class LateContent extends Fault {
  constructor() {
    const advice = 'If this server sends a finish before its last frame, set repeats_finish: true for it.'
    super('protocol', `Content came after the finish. ${advice}`, { layer: 'application' })
  }
}

/** One part while it is written. It takes its place in the content when it first holds something. */
export class PartBuilder extends StreamedText {
  #index = -1
  #hasEnded = false

  constructor(
    private readonly answer: AnswerBuilder,
    readonly part: Part,
  ) {
    super((text) => this.#emit(text))
  }

  place(): number {
    if (this.#index < 0) this.#index = this.answer.place(this)
    return this.#index
  }

  /** Adds to the provider data that must come back on the next turn. */
  keep(data: JsonObject): void {
    this.answer.chargeFor(data)
    const replay = this.#replay()
    replay.data = { ...replay.data, ...data }
  }

  /** The list under `key` in that data. */
  kept(key: string): unknown[] {
    return (this.part.replay?.data[key] as unknown[] | undefined) ?? []
  }

  keepOneOf(key: string, entry: unknown): void {
    this.answer.chargeFor(entry)
    const list = this.kept(key)
    list.push(entry)
    this.#replay().data[key] = list
  }

  /** `offset` is where this part begins in the text that the source's indexes count in. */
  cite({ url, title, start_index, end_index }: JsonObject, offset = 0): void {
    if (this.part.type !== 'text' || typeof url !== 'string') return
    const citation: Citation = { url, title: typeof title === 'string' ? title : null }
    const [start, end] = [tokens(start_index), tokens(end_index)]
    if (start !== null && end !== null && start >= offset) {
      citation.start_index = start - offset
      citation.end_index = end - offset
    }
    this.answer.chargeFor(citation)
    this.place()
    this.part.citations ??= []
    this.part.citations.push(citation)
  }

  /** A finished tool call without arguments has `{}`. A cut one keeps what arrived. */
  finishCall(): void {
    if (this.part.type === 'tool_call') this.settle(this.text || '{}')
  }

  /** Tells the listener that no more deltas will come. */
  end(): void {
    if (this.#hasEnded || this.#index < 0 || this.answer.isFrozen) return
    this.#hasEnded = true
    this.answer.listener.partEnd?.(this.#index, this.toPart())
  }

  toPart(): Part {
    const { part } = this
    if (part.type === 'tool_call') return { ...part, arguments: this.text }
    return 'text' in part ? { ...part, text: this.text } : part
  }

  #replay(): { data: JsonObject } {
    this.place()
    this.part.replay ??= { origin: this.answer.options.origin, data: {} }
    return this.part.replay
  }

  #emit(text: string): void {
    const type = this.part.type === 'tool_call' ? 'tool_arguments' : (this.part.type as TextType)
    this.answer.admit(Buffer.byteLength(text))
    if (this.#hasEnded) throw violation('A delta came after the end of its part.')
    this.answer.listener.delta({ type, part: this.place(), text })
  }
}

/** The answer under assembly, for every protocol. It emits each delta as it takes it, so the two always agree. */
export class AnswerBuilder {
  /** Grows whenever content is taken. */
  admitted = 0
  /** A call that the client would run has begun, even if it has no name or no part yet. */
  hasCall = false
  #state: 'open' | 'sealed' | 'frozen' = 'open'
  #size = 0
  readonly #parts: PartBuilder[] = []
  readonly #latest: Partial<Record<Part['type'], PartBuilder>> = {}
  #current: PartBuilder | undefined
  #callIds: Set<string> | undefined

  constructor(
    readonly options: AnswerOptions,
    private readonly facts: StreamFacts,
    readonly listener: AnswerListener,
  ) {}

  get isFrozen(): boolean {
    return this.#state === 'frozen'
  }

  get lastPart(): PartBuilder | undefined {
    return this.#parts.at(-1)
  }

  /** A new part that streams. */
  open(type: TextType): PartBuilder {
    this.charge(PART_BYTES)
    return new PartBuilder(this, { type, text: '' })
  }

  /** For protocols without block boundaries: the last part while the type stays, else a new one. */
  current(type: TextType): PartBuilder {
    if (this.#current?.part.type !== type) {
      this.#current?.end()
      this.#current = this.open(type)
    }
    return this.#current
  }

  /** The latest part of a type, for data that is sent apart from the text that it belongs to. */
  latest(type: TextType): PartBuilder {
    return this.#latest[type] ?? this.current(type)
  }

  /** Adds a part that does not stream. */
  add(part: Part): PartBuilder {
    this.admit(PART_BYTES + sizeOf(part))
    const builder = new PartBuilder(this, part)
    builder.place()
    return builder
  }

  call(providerId: string, name: string): PartBuilder {
    if (name.trim() === '') throw violation('A tool call has no name.')
    this.hasCall = true
    this.#callIds ??= new Set()
    let id = providerId.trim() === '' ? '' : providerId
    for (let n = this.#parts.length; id === '' || this.#callIds.has(id); n++) id = idFrom(`${this.facts.id} ${n}`)
    this.#callIds.add(id)
    const builder = this.add({ type: 'tool_call', id, name, arguments: '' })
    this.listener.delta({ type: 'tool_call', part: builder.place(), id, name })
    // Some models read meaning into their own ids, so those return unchanged to their origin.
    if (!fitsAnyServer(id)) builder.keep({ call_id: id })
    return builder
  }

  /** The provider has finished: content that still comes is a `LateContent`. */
  seal(): void {
    if (this.#state === 'open') this.#state = 'sealed'
  }

  /** Ends the parts that are still open. Only a whole answer gives `{}` to its calls without arguments. */
  endParts(isWhole: boolean): void {
    this.#state = 'open'
    for (const builder of this.#parts) {
      if (isWhole) builder.finishCall()
      builder.end()
    }
  }

  /** A verdict holds the parts, which must not change under it. */
  freeze(): void {
    this.#state = 'frozen'
  }

  content(): Part[] {
    return this.#parts.map((builder) => builder.toPart())
  }

  place(builder: PartBuilder): number {
    if (builder !== this.#current) {
      this.#current?.end()
      this.#current = undefined
    }
    this.#latest[builder.part.type] = builder
    return this.#parts.push(builder) - 1
  }

  /** Counts new content. */
  admit(bytes: number): void {
    if (this.#state !== 'open') throw new LateContent()
    this.charge(bytes)
    this.admitted++
  }

  /** Counts memory that a decoder holds for this answer. */
  charge(bytes = PART_BYTES): void {
    this.#size += bytes
    if (this.#size > this.options.maxBytes) throw new Fault('limit', 'The answer is larger than limits.answer_mib.')
    if (this.#state !== 'frozen') this.options.memory.charge(bytes)
  }

  /** Counts data that is about to be added to a part. */
  chargeFor(data: unknown): void {
    if (this.#state === 'frozen') throw violation('The answer changed after its verdict.')
    this.charge(sizeOf(data))
  }
}
