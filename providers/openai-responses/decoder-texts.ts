import type { PartBuilder } from '../core/decoding/answer-builder.js'
import { optionalObjects, string, type Typed, typedList } from '../core/decoding/shape.js'
import { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import type { JsonObject } from '../core/json.js'
import { Item } from './decoder-item.js'
import type { Channel } from './text-events.js'

const VISIT_BYTES = 512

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

export class MessageItem extends Item {
  readonly #texts = new Map<number, PartBuilder>()
  readonly #refusals = new Map<number, PartBuilder>()
  #latest: PartBuilder | undefined

  override annotate(index: number, annotation: JsonObject): void {
    const builder = this.text('output_text', index)
    builder.cite(annotation)
    builder.keepOneOf('annotations', annotation)
  }

  override settlePart(channel: Channel, index: number, final: string): void {
    if (this.#partsOf(channel).has(index) || this.#latest?.text !== final) this.settle(channel, index, final)
  }

  finish(wire: Typed): void {
    // This visits every part. Counting that against the answer limit keeps repeated closing items linear.
    this.state.answer.charge(VISIT_BYTES * (this.#texts.size + this.#refusals.size))
    const content = typedList(wire.content ?? [], "A message's content")
    const indexesOf = (channel: Channel): ((position: number) => number) =>
      streamedIndexes([...this.#partsOf(channel).keys()], (at) => content[at]?.type === channel)
    const [textIndex, refusalIndex] = [indexesOf('output_text'), indexesOf('refusal')]
    for (const [at, entry] of content.entries()) {
      if (entry.type === 'refusal') this.settle('refusal', refusalIndex(at), string(entry.refusal, 'A refusal'))
      else if (entry.type === 'output_text') this.#finishText(textIndex(at), entry)
    }
    if (wire.status === 'incomplete') this.state.facts.note('cut-message')
    for (const builder of this.#texts.values()) if (builder.text) this.keep(builder, { phase: wire.phase })
    // A part whose whole text has not come yet may still get the rest from the terminal.
    for (const builder of [...this.#texts.values(), ...this.#refusals.values()]) if (builder.settled) builder.end()
    this.isFinished = true
  }

  protected override text(channel: Channel, index: number): PartBuilder {
    return this.#partsOf(channel).get(index) ?? this.#open(channel, index)
  }

  #finishText(index: number, entry: JsonObject): void {
    if (entry.text !== null) this.settle('output_text', index, string(entry.text, 'An output text'))
    const streamed = this.text('output_text', index).kept('annotations').length
    for (const note of optionalObjects(entry.annotations, 'annotations').slice(streamed)) this.annotate(index, note)
  }

  #partsOf(channel: Channel): Map<number, PartBuilder> {
    return channel === 'refusal' ? this.#refusals : this.#texts
  }

  #open(channel: Channel, index: number): PartBuilder {
    const { state } = this
    const builder = state.answer.open(channel === 'refusal' ? 'refusal' : 'text')
    if (channel === 'refusal') {
      if (state.openRefusal?.settled === false) throw violation('A second refusal began before the first had ended.')
      state.openRefusal = builder
      state.facts.note('refusal')
    }
    this.#partsOf(channel).set(index, builder)
    this.#latest = builder
    return builder
  }
}

/** One part, with a blank line between its summaries. */
export class ReasoningItem extends Item {
  readonly #builder = this.state.answer.open('reasoning')
  readonly #channels = new Map<Channel, Map<number, StreamedText>>()
  #latest: StreamedText | undefined

  override settlePart(channel: Channel, index: number, final: string): void {
    const isNew = !this.#channels.get(channel)?.has(index) && this.#latest?.text !== final
    if (isNew && !this.isFinished && !this.#streamedElsewhere(channel)) this.settle(channel, index, final)
  }

  finish(wire: Typed): void {
    const { id, summary, content, encrypted_content } = wire
    // The terminal encrypts the same reasoning anew. Its copy is needed only from Azure, which sends no other.
    if (!this.isFinished) {
      this.#settleAll('summary_text', optionalObjects(summary, 'A reasoning summary'))
      this.#settleAll('reasoning_text', optionalObjects(content, 'Reasoning content'))
      this.#builder.keep({ id, summary, content, encrypted_content })
      this.#builder.end()
    } else if (encrypted_content && !this.#builder.part.replay?.data.encrypted_content) {
      this.#builder.keep({ encrypted_content })
    }
    this.state.hasReasoning = true
    this.isFinished = true
  }

  protected override text(channel: Channel, index: number): StreamedText {
    return this.#channels.get(channel)?.get(index) ?? this.#open(channel, index)
  }

  /** A final in another channel than the streamed one is the same reasoning again. */
  #streamedElsewhere(channel: Channel): boolean {
    return this.#channels.size > 0 && !this.#channels.has(channel)
  }

  #settleAll(channel: Channel, entries: readonly JsonObject[]): void {
    if (this.#streamedElsewhere(channel)) return
    const indexOf = streamedIndexes([...(this.#channels.get(channel)?.keys() ?? [])], (at) => at < entries.length)
    for (const [at, { text }] of entries.entries()) {
      if (text != null) this.settle(channel, indexOf(at), string(text, 'A reasoning text'))
    }
  }

  #open(channel: Channel, index: number): StreamedText {
    const summary: StreamedText = new StreamedText((text) => {
      if (this.#latest && this.#latest !== summary) this.#builder.append('\n\n')
      this.#latest = summary
      this.#builder.append(text)
    })
    this.state.answer.charge()
    this.#channels.set(channel, (this.#channels.get(channel) ?? new Map()).set(index, summary))
    return summary
  }
}
