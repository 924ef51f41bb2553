import { awsEventStream } from '../../sse/event-stream.js'
import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { index, object, optionalObject, string } from '../core/decoding/shape.js'
import type { FinishWords, StreamFacts } from '../core/decoding/stream-facts.js'
import { sumOfTokens, tokens } from '../core/decoding/token-counts.js'
import { violation } from '../core/fault.js'
import { dig, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { type Block, openBlock, takeDelta } from './decoder-blocks.js'

const FINISHES: FinishWords = { finished: ['end_turn', 'stop_sequence'], calling: ['tool_use'] }
const EVENTS = /^(message(Start|Stop)|contentBlock(Start|Delta|Stop)|metadata)$/

class ConverseDecoder implements Decoder {
  #started = false
  /** Every block so far, by its index. One that has been closed is `null`. */
  readonly #blocks = new Map<number, Block | null>()

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
  ) {}

  decode(json: JsonObject, _text: string, event: string): void {
    switch (event) {
      case 'contentBlockDelta':
        takeDelta(this.#block(this.#indexOf(json)), object(json.delta, 'delta'))
        break
      case 'messageStart':
        if (this.#started) throw violation('messageStart came twice.')
        this.#started = true
        break
      case 'contentBlockStart': {
        const at = this.#indexOf(json)
        if (this.#blocks.has(at)) throw violation('A content block index was used twice.')
        this.#open(at, optionalObject(json.start, 'start'))
        break
      }
      case 'contentBlockStop': {
        const at = this.#indexOf(json)
        this.#block(at).close()
        this.#blocks.set(at, null)
        break
      }
      case 'messageStop':
        this.#stop(json)
        break
      case 'metadata':
        // It ends the wait for usage. Without a messageStop before it, it proves nothing.
        this.facts.count(json.usage, this.facts.stop !== null)
        this.facts.addDetail('trace', json.trace)
        this.facts.identify(null, dig(json, 'trace', 'promptRouter', 'invokedModelId'))
        this.facts.confirm('final')
    }
  }

  #indexOf(json: JsonObject): number {
    if (!this.#started) throw violation('Content came before messageStart.')
    if (this.facts.stop) throw violation('Content came after messageStop.')
    return index(json.contentBlockIndex, 'contentBlockIndex')
  }

  /** Text and reasoning have no start event, so the first mention of an index opens its block. */
  #block(at: number): Block {
    const block = this.#blocks.get(at)
    if (block === null) throw violation('An event names a content block that has been closed.')
    return block ?? this.#open(at, {})
  }

  #open(at: number, start: JsonObject): Block {
    const block = openBlock(this.answer, start)
    this.#blocks.set(at, block)
    return block
  }

  #stop(json: JsonObject): void {
    if (!this.#started) throw violation('messageStop came before messageStart.')
    const word = string(json.stopReason, 'stopReason')
    const stop = this.facts.readStop(word, FINISHES)
    if (stop.meaning === 'finished' && !this.facts.stop) this.#closeProse()
    this.facts.addDetail('additionalModelResponseFields', json.additionalModelResponseFields)
    this.facts.stopped(stop, 'awaiting-usage')
  }

  /** A short stop may come anywhere, but a finish may leave open only text and reasoning, which nothing opens. */
  #closeProse(): void {
    for (const block of this.#blocks.values()) {
      if (block && !block.isProse) throw violation('messageStop came inside a content block.')
      block?.close()
    }
  }
}

/** Both cache counts are extra to `inputTokens`. */
function converseUsage(usage: JsonObject): Usage {
  const read = tokens(usage.cacheReadInputTokens ?? usage.cacheReadInputTokenCount)
  const written = tokens(usage.cacheWriteInputTokens ?? usage.cacheWriteInputTokenCount)
  return {
    input_tokens: sumOfTokens(usage.inputTokens, read, written),
    output_tokens: tokens(usage.outputTokens),
    cache_read_tokens: read,
    cache_write_tokens: written,
    reasoning_tokens: null,
  }
}

export const converseDecoding: Decoding = {
  framing: awsEventStream,
  decoder: (answer, facts) => new ConverseDecoder(answer, facts),
  usage: converseUsage,
  outputLimit: (body) => tokens(dig(body, 'inferenceConfig', 'maxTokens')) || undefined,
  recognizes: (_json, event) => EVENTS.test(event),
}
