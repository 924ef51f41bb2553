import { isDeepStrictEqual } from 'node:util'
import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import type { Typed } from '../core/decoding/shape.js'
import type { StreamFacts } from '../core/decoding/stream-facts.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import { isObject, type JsonObject, tryParse } from '../core/json.js'
import type { Channel } from './text-events.js'

/** What the items of one response share. */
export interface ResponseState {
  answer: AnswerBuilder
  facts: StreamFacts
  /** A reasoning item came earlier. It is valid on replay only if the items after it keep their ids. */
  hasReasoning: boolean
  openRefusal?: StreamedText
}

/** One output item. Its text arrives as deltas, then whole in `.done`, in the closing item and in the terminal. */
export abstract class Item {
  readonly type: string
  readonly id: unknown
  readonly callId: unknown
  isFinished = false

  constructor(
    protected readonly state: ResponseState,
    wire: Typed,
  ) {
    this.type = wire.type
    this.id = wire.id || undefined
    this.callId = wire.call_id || undefined
  }

  append(channel: Channel, index: number, delta: string): void {
    if (this.isFinished) throw violation('A delta came after its output item was done.')
    this.text(channel, index).append(delta)
  }

  /** An empty final says nothing: some relays leave all of theirs empty, and a cut call shows in its item. */
  settle(channel: Channel, index: number, final: string): void {
    if (final === '' && channel !== 'refusal') return
    const streamed = this.text(channel, index)
    streamed.settle(this.#respells(channel, streamed, final) ? streamed.text : final)
  }

  /** Takes the text of a closing content part, which most servers have sent before, and some under another index. */
  settlePart(_channel: Channel, _index: number, _final: string): void {}

  annotate(_index: number, _annotation: JsonObject): void {}

  /** Takes the whole item, which may come twice. */
  abstract finish(wire: Typed): void

  /** The response has ended, whether or not this item was finished. */
  close(): void {}

  protected text(_channel: Channel, _index: number): StreamedText {
    throw violation('An event does not fit the type of its output item.')
  }

  /** Keeps those of the item's fields that are there. */
  protected keep(builder: PartBuilder, fields: JsonObject): void {
    const all = { id: this.state.hasReasoning ? this.id : null, ...fields }
    const present = Object.entries(all).filter(([, value]) => value != null)
    if (present.length > 0) builder.keep(Object.fromEntries(present))
  }

  /** vLLM parses the model's output anew for its terminal, which trims texts and writes arguments in its own way. */
  #respells(channel: Channel, { text, settled }: StreamedText, final: string): boolean {
    if (final === text || (!settled && final.startsWith(text))) return false
    // This reads all that streamed. Counting it against the answer limit keeps repeated finals linear.
    this.state.answer.charge(text.length)
    if (channel === 'input' || channel === 'refusal') return false
    if (channel !== 'arguments') return final.trim() === text.trim()
    const value = tryParse(text)
    return isObject(value) && isDeepStrictEqual(value, tryParse(final))
  }
}
