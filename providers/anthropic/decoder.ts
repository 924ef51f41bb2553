import { SSE } from '../../sse/parser.js'
import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { index, object, optionalObject, optionalString, typed, typedList } from '../core/decoding/shape.js'
import type { FinishWords, StreamFacts } from '../core/decoding/stream-facts.js'
import { sumOfTokens, tokens } from '../core/decoding/token-counts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { type Block, openBlock } from './decoder-blocks.js'

const FINISHES: FinishWords = { finished: ['end_turn', 'stop_sequence'], calling: ['tool_use'] }
const TYPED_EVENTS = /^(message|content_block)_/

class AnthropicDecoder implements Decoder {
  #started = false
  readonly #open = new Map<number, Block>()
  #nextIndex = 0
  /** A block that ended `incomplete`. If another model takes over, its `fallback` block has the same index. */
  #cutIndex: number | undefined

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
  ) {}

  decode(json: JsonObject, text: string): void {
    switch (json.type) {
      case 'content_block_delta':
        if (this.facts.stop) throw violation('A delta came after the stop reason.')
        this.#block(json).take(typed(json.delta, 'delta'))
        return
      case 'message_start':
        this.#start(object(json.message, 'message'), text)
        break
      case 'content_block_start':
        this.#openBlock(json, text)
        break
      case 'content_block_stop':
        this.#closeBlock(json)
        break
      case 'message_delta':
        this.#checkStarted()
        this.#stopReason(optionalObject(json.delta, 'delta'))
        this.facts.count(json.usage, this.facts.stop !== null)
        break
      case 'message_stop':
        if (!this.facts.stop) throw violation('message_stop came without a stop reason.')
        // At the output limit, Anthropic may leave the last block open.
        if (this.#open.size > 0 && this.facts.stop.meaning === 'finished') {
          throw violation('message_stop came inside a content block.')
        }
        this.facts.confirm('final')
        return
    }
    // Relays may leave out message_stop. With every block closed, a clean end of the body stands in for it.
    if (this.facts.finality === 'announced' && this.#open.size === 0) this.facts.confirm('needs-clean-end')
  }

  finish(): void {
    if (this.#cutIndex !== undefined && !this.facts.has('cut-call')) this.facts.note('cut-message')
    // A code-execution loop goes on only in its own container.
    const container = this.facts.details?.container
    if (container) this.answer.lastPart?.keep({ container })
  }

  #start(message: JsonObject, text: string): void {
    if (this.#started) throw violation('message_start came twice.')
    this.#started = true
    this.facts.identify(message.id, message.model)
    this.facts.count(message.usage, false)
    this.facts.addDetail('container', message.container)
    // A turn that resumes from code execution arrives whole in this frame.
    const content = typedList(message.content ?? [], 'message.content')
    const source = new JsonSource(text)
    for (const [at, wire] of content.entries()) {
      const block = openBlock(this.answer, wire, () => source.at('message', 'content', at, 'input'))
      block.close()
      block.builder.end()
    }
    if (content.length > 0) this.#stopReason(message)
  }

  #stopReason(holder: JsonObject): void {
    const { facts } = this
    for (const name of ['container', 'stop_details', 'stop_sequence']) facts.addDetail(name, holder[name])
    const word = optionalString(holder.stop_reason, 'stop_reason')
    if (!word) return
    facts.stopped(facts.readStop(word, FINISHES), 'announced')
  }

  #openBlock(json: JsonObject, text: string): void {
    const at = index(json.index, 'index')
    const wire = typed(json.content_block, 'content_block')
    this.#checkStarted()
    if (this.facts.stop && !this.answer.isFrozen) throw violation('A content block began after the stop reason.')
    const isFallback = wire.type === 'fallback'
    if (at < this.#nextIndex && !(isFallback && at === this.#cutIndex)) {
      throw violation('A content block index was used twice, or out of order.')
    }
    if (isFallback) {
      this.#cutIndex = undefined
      this.facts.changeModel(dig(wire, 'to', 'model'))
      // The calls so far are those of the model that declined, and its refusal may have cut the last one off.
      if (this.answer.hasCall) this.facts.note('cut-call')
    }
    this.#nextIndex = Math.max(this.#nextIndex, at + 1)
    const input = (): JsonSource | undefined => new JsonSource(text).at('content_block', 'input')
    this.#open.set(at, openBlock(this.answer, wire, input))
  }

  #closeBlock(json: JsonObject): void {
    const block = this.#block(json)
    const at = json.index as number
    this.#open.delete(at)
    if (json.incomplete === true) {
      this.#cutIndex = at
      // The caller has been told of the call, and must not run it, whichever model takes over.
      if (block.builder.part.type === 'tool_call') this.facts.note('cut-call')
    } else {
      block.close()
    }
    block.builder.end()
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

/** A compaction is billed beside the answer, and is counted only among the iterations. */
function anthropicUsage(usage: JsonObject): Usage {
  const compactions = [usage.iterations].flat().filter((step) => isObject(step) && step.type === 'compaction')
  const total = (name: string): number | null =>
    compactions.reduce<number | null>((sum, step) => sumOfTokens(sum, dig(step, name)), tokens(usage[name]))
  const read = total('cache_read_input_tokens')
  const written = total('cache_creation_input_tokens')
  return {
    input_tokens: sumOfTokens(total('input_tokens'), read, written),
    output_tokens: total('output_tokens'),
    cache_read_tokens: read,
    cache_write_tokens: written,
    reasoning_tokens: tokens(dig(usage, 'output_tokens_details', 'thinking_tokens')),
  }
}

export const anthropicDecoding: Decoding = {
  framing: SSE,
  typedEvents: TYPED_EVENTS,
  decoder: (answer, facts) => new AnthropicDecoder(answer, facts),
  usage: anthropicUsage,
  limitedTokens: (usage) => tokens(usage.output_tokens),
  outputLimit: (body) => tokens(body.max_tokens) || undefined,
  recognizes: ({ type }) => typeof type === 'string' && TYPED_EVENTS.test(type),
}
