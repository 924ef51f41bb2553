import { dataUrl } from '../core/building/media.js'
import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import { optionalObjects, optionalString, string, type Typed, typedList } from '../core/decoding/shape.js'
import type { StreamFacts } from '../core/decoding/stream-facts.js'
import { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import type { JsonObject } from '../core/json.js'

/** A kind of text inside an output item, and the type of item that has it. */
export const CHANNELS = {
  output_text: 'message',
  refusal: 'message',
  reasoning_text: 'reasoning',
  summary_text: 'reasoning',
  arguments: 'function_call',
} as const

export type Channel = keyof typeof CHANNELS

/** What the items of one response share. */
export interface Shared {
  draft: AnswerBuilder
  report: StreamFacts
  /** A reasoning item came earlier. It is valid on replay only if the items after it keep their ids. */
  reasoned: boolean
  openRefusal?: StreamedText
}

export function openItem(shared: Shared, wire: Typed): Item {
  shared.draft.charge(512 + wire.type.length + optionalString(wire.id, 'An item id').length)
  const Kind = KINDS.get(wire.type) ?? OpaqueItem
  return new Kind(shared, wire)
}

/** One output item. Its text arrives as deltas, then whole in `.done`, in the closing item and in the terminal. */
export abstract class Item {
  readonly type: string
  readonly id: unknown
  protected finished = false
  readonly #callId: unknown

  constructor(
    protected readonly shared: Shared,
    wire: Typed,
  ) {
    this.type = wire.type
    this.id = wire.id
    this.#callId = wire.call_id
  }

  /** Whether a whole item with this one's id could be its end. */
  awaits(wire: Typed): boolean {
    return !this.finished && wire.type === this.type && wire.call_id === this.#callId
  }

  append(channel: Channel, index: number, delta: string): void {
    if (this.finished) throw violation('A delta came after its output item was done.')
    this.run(channel, index).append(delta)
  }

  settle(channel: Channel, index: number, final: string): void {
    this.run(channel, index).settle(final)
  }

  annotate(_index: number, _annotation: JsonObject): void {}

  protected run(_channel: Channel, _index: number): StreamedText {
    throw violation('An event does not fit the type of its output item.')
  }

  /** Keeps those of the item's fields that are there. */
  protected keep(slot: PartBuilder, fields: JsonObject): void {
    const present = Object.entries({ id: this.shared.reasoned ? this.id : null, ...fields }).filter(
      ([, v]) => v != null,
    )
    if (present.length > 0) slot.keep(Object.fromEntries(present))
  }

  /** Takes the whole item, which may come twice. */
  abstract finish(wire: Typed): void
}

/**
 * Tells, for each text of a whole item in turn, the index under which it streamed. That is its position, unless the
 * indexes fit no text of the item: vLLM counts them on from the item before, so there they pair up in order.
 */
function streamedIndexes(streamed: number[], isText: (position: number) => boolean): (position: number) => number {
  if (streamed.every(isText)) return (position) => position
  const waiting = streamed.toSorted((a, b) => b - a)
  let last = 0
  return () => {
    last = waiting.pop() ?? last + 1
    return last
  }
}

class MessageItem extends Item {
  readonly #texts: PartBuilder[] = []
  readonly #refusals: PartBuilder[] = []

  override annotate(index: number, annotation: JsonObject): void {
    const slot = this.#slot('output_text', index)
    slot.cite(annotation)
    slot.keepOneOf('annotations', annotation)
  }

  finish(wire: Typed): void {
    const content = wire.content === undefined ? [] : typedList(wire.content, "A message's content")
    const indexOf = streamedIndexes(Object.keys(this.#texts).map(Number), (at) => content[at]?.type === 'output_text')
    for (const [at, entry] of content.entries()) {
      if (entry.type === 'refusal') this.settle('refusal', at, string(entry.refusal, 'A refusal'))
      if (entry.type !== 'output_text') continue
      const index = indexOf(at)
      this.settle('output_text', index, string(entry.text, 'An output text'))
      const streamed = this.#slot('output_text', index).kept('annotations').length
      for (const note of optionalObjects(entry.annotations, 'annotations').slice(streamed)) this.annotate(index, note)
    }
    for (const slot of Object.values(this.#texts)) {
      if (slot.run.text) this.keep(slot, { phase: wire.phase })
    }
    this.finished = true
  }

  protected override run(channel: Channel, index: number): StreamedText {
    return this.#slot(channel, index).run
  }

  #slot(channel: Channel, index: number): PartBuilder {
    const { shared } = this
    if (channel === 'output_text') {
      this.#texts[index] ??= shared.draft.slot('text')
      return this.#texts[index]
    }
    if (!this.#refusals[index]) {
      if (shared.openRefusal?.settled === false) throw violation('A second refusal began before the first had ended.')
      this.#refusals[index] = shared.draft.slot('refusal')
      shared.openRefusal = this.#refusals[index].run
      shared.report.refused = true
    }
    return this.#refusals[index]
  }
}

/** One part, with a blank line between its summaries. */
class ReasoningItem extends Item {
  readonly #slot = this.shared.draft.slot('reasoning')
  readonly #channels = new Map<Channel, Map<number, StreamedText>>()
  #speaking: StreamedText | undefined

  finish(wire: Typed): void {
    const { id, summary, content, encrypted_content } = wire
    // The terminal encrypts the same reasoning anew. Its copy is needed only from Azure, which sends no other.
    if (!this.finished) {
      this.#settleAll('summary_text', optionalObjects(summary, 'A reasoning summary'))
      this.#settleAll('reasoning_text', optionalObjects(content, 'Reasoning content'))
      this.#slot.keep({ id, summary, content, encrypted_content })
    } else if (encrypted_content && !this.#slot.part.replay?.data.encrypted_content) {
      this.#slot.keep({ encrypted_content })
    }
    this.shared.reasoned = true
    this.finished = true
  }

  /** A final in another channel than the streamed one is the same reasoning again. */
  #settleAll(channel: Channel, entries: readonly JsonObject[]): void {
    if (this.#channels.size > 0 && !this.#channels.has(channel)) return
    const indexOf = streamedIndexes([...(this.#channels.get(channel)?.keys() ?? [])], (at) => at < entries.length)
    for (const [at, { text }] of entries.entries()) {
      if (text != null) this.settle(channel, indexOf(at), string(text, 'A reasoning text'))
    }
  }

  protected override run(channel: Channel, index: number): StreamedText {
    const runs = this.#channels.get(channel) ?? new Map<number, StreamedText>()
    const known = runs.get(index)
    if (known) return known
    const run: StreamedText = new StreamedText((text) => {
      if (this.#speaking && this.#speaking !== run) this.#slot.run.append('\n\n')
      this.#speaking = run
      this.#slot.run.append(text)
    })
    this.shared.draft.charge()
    this.#channels.set(channel, runs.set(index, run))
    return run
  }
}

class CallItem extends Item {
  readonly #name: string
  readonly #slot: PartBuilder

  constructor(shared: Shared, wire: Typed) {
    super(shared, wire)
    this.#name = optionalString(wire.name, 'A tool name')
    this.#slot = shared.draft.call(optionalString(wire.call_id, 'call_id'), this.#name)
  }

  /** An empty final says nothing: whether the call was finished or cut shows in its item. */
  override settle(channel: Channel, index: number, final: string): void {
    if (final) super.settle(channel, index, final)
  }

  finish(wire: Typed): void {
    if ((wire.name ?? this.#name) !== this.#name) throw violation('A tool call changed its name.')
    this.settle('arguments', 0, optionalString(wire.arguments, 'arguments'))
    if ((wire.status ?? 'completed') === 'completed') this.#slot.finishCall()
    else this.shared.report.cutCall ||= wire.status !== 'in_progress'
    this.keep(this.#slot, { namespace: wire.namespace, status: wire.status })
    this.finished = true
  }

  protected override run(): StreamedText {
    return this.#slot.run
  }
}

/** Whatever the provider ran itself. Only the whole item is of use. */
class OpaqueItem extends Item {
  #slot = this.type === 'image_generation_call' ? undefined : this.#placeholder()

  finish(wire: Typed): void {
    if (this.finished) return
    this.finished = true
    const { result, ...rest } = wire
    if (this.#slot || typeof result !== 'string') {
      this.#slot ??= this.#placeholder()
      this.#slot.keep(wire)
    } else {
      const format = optionalString(wire.output_format, 'output_format') || 'png'
      this.shared.draft.add({ type: 'image', url: dataUrl(`image/${format}`, result) }).keep(rest)
    }
  }

  #placeholder(): PartBuilder {
    return this.shared.draft.add({ type: 'opaque', kind: this.type })
  }
}

const KINDS = new Map<string, new (shared: Shared, wire: Typed) => Item>([
  ['message', MessageItem],
  ['reasoning', ReasoningItem],
  ['function_call', CallItem],
])
