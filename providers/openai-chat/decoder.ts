import { SSE } from '../../sse/parser.js'
import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { ProviderError } from '../core/decoding/errors.js'
import { object, onlyChoice, optionalObject, optionalString } from '../core/decoding/shape.js'
import type { Finality, FinishWords, StreamFacts } from '../core/decoding/stream-facts.js'
import { tokens } from '../core/decoding/token-counts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import type { Quirks } from '../core/schema/quirks.js'
import { DeltaDecoder } from './decoder-deltas.js'

const FINISHES: FinishWords = { finished: ['stop'], calling: ['tool_calls'] }
const ERROR_FINISH = /^(network_)?error$/i
/** Behind OpenRouter, a Responses server names its failure by the response's status. */
const NATIVE_ERROR = /^((network_|server_)?error|failed)$/i

class ChatDecoder implements Decoder {
  readonly #deltas: DeltaDecoder
  /** How far a finish counts. If usage was asked for, it comes after the finish and is waited for. */
  readonly #finality: Finality
  #isDone = false

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
    quirks: Quirks,
  ) {
    this.#deltas = new DeltaDecoder(answer, facts)
    this.#finality = quirks.include_usage ? 'awaiting-usage' : 'final'
  }

  decode(json: JsonObject, text: string): void {
    const { facts } = this
    facts.identify(json.id, json.model)
    const choice = onlyChoice(json.choices, 'choices')
    const error = choice && this.#choice(choice, text)
    const groq = isObject(json.x_groq) ? json.x_groq : undefined
    // Groq and Moonshot have places of their own for usage.
    facts.count(json.usage ?? groq?.usage ?? choice?.usage, facts.stop !== null || !choice)
    if (groq?.error) throw new ProviderError({ error: isObject(groq.error) ? groq.error : { code: groq.error } })
    if (error) throw error
  }

  done(): void {
    this.#isDone = true
  }

  finish(): void {
    this.#deltas.checkCallsNamed()
  }

  /** Gives the error that the choice reports, so that the usage beside it is still counted. */
  #choice(choice: JsonObject, text: string): ProviderError | undefined {
    const { answer, facts } = this
    if (choice.error) return new ProviderError({ error: choice.error })
    const before = answer.admitted
    this.#deltas.delta(optionalObject(choice.delta, 'delta'), text)
    if (choice.message != null && answer.admitted === before) {
      this.#deltas.message(object(choice.message, 'message'), text)
    }
    const hasContent = answer.admitted > before
    const word = optionalString(choice.finish_reason, 'finish_reason')
    const native = typeof choice.native_finish_reason === 'string' ? choice.native_finish_reason : ''
    // A relay that tries again splices a second stream onto the cut one.
    if (this.#isDone && (hasContent || (word && !facts.stop))) throw violation('The answer went on after [DONE].')
    if (native) facts.stoppedNatively(native)
    facts.frameEnded(hasContent, word ? facts.readStop(word, FINISHES) : undefined, this.#finality)
    if (facts.finality === this.#finality) answer.seal()
    if (word && ERROR_FINISH.test(word)) return this.#finishedInError(word)
    return native && NATIVE_ERROR.test(native) ? this.#finishedInError(native) : undefined
  }

  #finishedInError(word: string): ProviderError {
    this.facts.stopped({ word, meaning: 'other' }, 'final')
    return new ProviderError({ code: word, message: `It ended the answer with "${word}".` })
  }
}

function chatUsage(usage: JsonObject): Usage {
  const input = tokens(usage.prompt_tokens)
  const output = tokens(usage.completion_tokens)
  const reasoning = tokens(dig(usage, 'completion_tokens_details', 'reasoning_tokens'))
  // xAI counts reasoning apart, which only the total shows.
  const apart = input !== null && output !== null && reasoning && usage.total_tokens === input + output + reasoning
  const cached = dig(usage, 'prompt_tokens_details', 'cached_tokens')
  return {
    input_tokens: input,
    output_tokens: apart ? output + reasoning : output,
    cache_read_tokens: tokens(cached ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
    cache_write_tokens: tokens(dig(usage, 'prompt_tokens_details', 'cache_write_tokens')),
    reasoning_tokens: reasoning,
  }
}

/** `extra` can put a second spelling beside the first. The lower limit is the one that an answer meets. */
function limitInBody(body: JsonObject): number | undefined {
  const limits = [body.max_tokens, body.max_completion_tokens].flatMap((limit) => tokens(limit) || [])
  return limits.length > 0 ? Math.min(...limits) : undefined
}

export const chatDecoding: Decoding = {
  framing: SSE,
  decoder: (answer, facts, quirks) => new ChatDecoder(answer, facts, quirks),
  usage: chatUsage,
  outputLimit: limitInBody,
  recognizes: (json) => 'choices' in json,
}
