import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { index, object, optionalString, typed, typedList } from '../core/decoding/shape.js'
import { type StreamFacts, stopWords, sumOfTokens, tokens } from '../core/decoding/stream-facts.js'
import { violation } from '../core/fault.js'
import { dig, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { type Block, openBlock } from './block.js'

const STOPS = stopWords({
  finished: ['end_turn', 'stop_sequence', 'tool_use'],
  length: ['max_tokens', 'model_context_window_exceeded'],
  refusal: ['refusal'],
  pause: ['pause_turn'],
})

class AnthropicDecoder implements Decoder {
  #started = false
  readonly #open = new Map<number, Block>()
  #nextIndex = 0

  constructor(
    private readonly draft: AnswerBuilder,
    private readonly report: StreamFacts,
  ) {}

  decode(json: JsonObject, text: string): void {
    switch (json.type) {
      case 'content_block_delta':
        if (this.report.stop) throw violation('A delta came after the stop reason.')
        this.#block(json).take(typed(json.delta, 'delta'))
        return
      case 'message_start':
        this.#start(object(json.message, 'message'), text)
        break
      case 'content_block_start':
        this.#openBlock(json, text)
        break
      case 'content_block_stop':
        this.#block(json).close()
        this.#open.delete(json.index as number)
        break
      case 'message_delta':
        this.#checkStarted()
        this.#stopReason(object(json.delta, 'delta'))
        this.report.count(json.usage, this.report.stop !== null)
        break
      case 'message_stop':
        if (!this.report.stop) throw violation('message_stop came without a stop reason.')
        if (this.#open.size > 0) throw violation('message_stop came inside a content block.')
        this.report.stop.standing = 'final'
        return
    }
    // Relays may leave out message_stop. With every block closed, a clean end of the body stands in for it.
    if (this.report.stop?.standing === 'announced' && this.#open.size === 0) this.report.stop.standing = 'if-clean'
  }

  #start(message: JsonObject, text: string): void {
    if (this.#started) throw violation('message_start came twice.')
    this.#started = true
    this.report.identify(message.id, message.model)
    this.report.count(message.usage, false)
    // A turn that resumes from code execution arrives whole in this frame.
    const content = typedList(message.content ?? [], 'message.content')
    const source = new JsonSource(text)
    for (const [at, wire] of content.entries()) {
      openBlock(this.draft, wire, () => source.at('message', 'content', at, 'input')).close()
    }
    if (content.length > 0) this.#stopReason(message)
  }

  #stopReason(holder: JsonObject): void {
    const word = optionalString(holder.stop_reason, 'stop_reason')
    if (word && (this.report.stop?.meaning ?? 'finished') === 'finished') this.report.stopped(word, STOPS, 'announced')
  }

  #openBlock(json: JsonObject, text: string): void {
    const at = index(json.index, 'index')
    this.#checkStarted()
    if (this.report.stop && !this.draft.sealed) throw violation('A content block began after the stop reason.')
    if (at < this.#nextIndex) throw violation('A content block index was used twice, or out of order.')
    this.#nextIndex = at + 1
    const input = (): JsonSource | undefined => new JsonSource(text).at('content_block', 'input')
    this.#open.set(at, openBlock(this.draft, typed(json.content_block, 'content_block'), input))
  }

  #block(json: JsonObject): Block {
    const block = this.#open.get(json.index as number)
    if (!block) throw violation('An event names a content block that is not open.')
    return block
  }

  #checkStarted(): void {
    if (!this.#started) throw violation('An event came before message_start.')
  }
}

function anthropicUsage(usage: JsonObject): Usage {
  const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage
  return {
    input_tokens: sumOfTokens(usage.input_tokens, read, written),
    output_tokens: tokens(usage.output_tokens),
    cache_read_tokens: tokens(read),
    cache_write_tokens: tokens(written),
    reasoning_tokens: tokens(dig(usage, 'output_tokens_details', 'thinking_tokens')),
  }
}

export const anthropicDecoding: Decoding = {
  typedEvents: /^(message|content_block)_/,
  decoder: (draft, report) => new AnthropicDecoder(draft, report),
  usage: anthropicUsage,
}
