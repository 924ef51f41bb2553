import { SSE } from '../../sse/parser.js'
import { dataUrl } from '../core/data-url.js'
import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { object, onlyChoice, optionalObject, optionalObjects, optionalString, string } from '../core/decoding/shape.js'
import type { FinishWords, StreamFacts } from '../core/decoding/stream-facts.js'
import { sumOfTokens, tokens } from '../core/decoding/token-counts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import type { Part } from '../core/schema/messages.js'

const FINISHES: FinishWords = { finished: ['STOP'] }
const METADATA = new Set(['groundingMetadata', 'citationMetadata', 'urlContextMetadata', 'continuationToken'])
/** What the search of one part counts as, beside its length. */
const SEARCH_BYTES = 64

class GeminiDecoder implements Decoder {
  /** The text parts that are not empty, which are the ones that a source can be about. */
  readonly #texts: PartBuilder[] = []

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
  ) {}

  decode(json: JsonObject, text: string): void {
    const { facts } = this
    facts.identify(json.responseId, json.modelVersion)
    const candidate = onlyChoice(json.candidates, 'candidates')
    if (candidate) this.#candidate(candidate, text)
    else this.#feedback(optionalObject(json.promptFeedback, 'promptFeedback'))
    facts.count(json.usageMetadata, facts.stop !== null)
  }

  #candidate(candidate: JsonObject, text: string): void {
    const { answer, facts } = this
    const before = answer.admitted
    const source = new JsonSource(text)
    const parts = optionalObjects(optionalObject(candidate.content, 'content').parts, 'content.parts')
    for (const [at, part] of parts.entries()) this.#part(part, source, at)
    for (const key in candidate) if (METADATA.has(key) && candidate[key]) this.#metadata(key, candidate[key])
    facts.addDetail('finishMessage', candidate.finishMessage)
    facts.addDetail('continuationToken', candidate.continuationToken)
    const word = optionalString(candidate.finishReason, 'finishReason')
    facts.frameEnded(answer.admitted > before, word ? facts.readStop(word, FINISHES) : undefined, 'final')
  }

  #feedback(feedback: JsonObject): void {
    const word = optionalString(feedback.blockReason, 'blockReason')
    if (!word) return
    this.facts.addDetail('promptFeedback', feedback)
    this.facts.stopped({ word, meaning: 'content_filter' }, 'final')
  }

  #part(part: JsonObject, frame: JsonSource, at: number): void {
    const thoughtSignature = optionalString(part.thoughtSignature, 'thoughtSignature')
    const signed = thoughtSignature ? { thoughtSignature } : undefined
    if (part.functionCall != null) {
      const args = frame.at('candidates', 0, 'content', 'parts', at, 'functionCall', 'args')
      const builder = this.#call(object(part.functionCall, 'functionCall'), args)
      if (signed) builder.keep(signed)
      builder.end()
    } else if (part.inlineData != null && !part.thought) {
      const { mimeType, data } = object(part.inlineData, 'inlineData')
      const url = dataUrl(string(mimeType, 'mimeType'), string(data, 'inlineData.data'))
      this.#add({ type: url.startsWith('data:image/') ? 'image' : 'file', url }, { ...signed })
    } else {
      const kind = opaqueKind(part)
      if (kind) this.#add({ type: 'opaque', kind }, part)
      else this.#text(part, signed)
    }
  }

  #add(part: Part, replay: JsonObject): void {
    const builder = this.answer.add(part)
    builder.keep(replay)
    builder.end()
  }

  /** A signature must return on the part that had it, so a signed part is never merged with its neighbours. */
  #text(part: JsonObject, signed: JsonObject | undefined): void {
    const type = part.thought ? 'reasoning' : 'text'
    const text = optionalString(part.text, 'A text part')
    if (!text && !signed) return
    const builder = signed ? this.answer.open(type) : this.answer.current(type)
    builder.append(text)
    if (text && type === 'text' && this.#texts.at(-1) !== builder) this.#texts.push(builder)
    if (!signed) return
    builder.keep(signed)
    builder.end()
  }

  #call(call: JsonObject, args: JsonSource | undefined): PartBuilder {
    if (call.willContinue || call.partialArgs) {
      throw violation('Function arguments came in pieces, which is not supported.')
    }
    const builder = this.answer.call(optionalString(call.id, 'A tool call id'), string(call.name, 'A tool name'))
    // Vertex takes back only the ids that it gave.
    if (call.id && builder.part.type === 'tool_call' && builder.part.id === call.id) builder.keep({ call_id: call.id })
    if (call.args != null && args) builder.append(args.text)
    builder.finishCall()
    return builder
  }

  #metadata(key: string, value: unknown): void {
    if (isObject(value) && Object.keys(value).length === 0) return
    this.answer.latest('text').keepOneOf(key, value)
    if (!isObject(value)) return
    const passages = firstPassages(optionalObjects(value.groundingSupports, 'groundingSupports'))
    for (const [at, chunk] of optionalObjects(value.groundingChunks, 'groundingChunks').entries()) {
      for (const source of Object.values(chunk).filter(isObject)) this.#cite(source, passages.get(at))
    }
    for (const source of optionalObjects(value.citationSources ?? value.citations, 'citations')) {
      this.#cite(source, undefined)
    }
  }

  /** Gemini's own indexes count bytes, and through all parts, so the passage is found by its text. */
  #cite({ uri: url, title }: JsonObject, passage: string | undefined): void {
    const cited = passage && this.#textWith(passage)
    if (cited) {
      const start_index = cited.text.indexOf(passage)
      cited.cite({ url, title, start_index, end_index: start_index + passage.length })
    } else {
      const last = this.#texts.at(-1) ?? this.answer.latest('text')
      last.cite({ url, title })
    }
  }

  #textWith(passage: string): PartBuilder | undefined {
    return this.#texts.findLast(({ text }) => {
      // This searches the whole part. Counting it against the answer limit keeps repeated searches linear.
      this.answer.charge(SEARCH_BYTES + text.length)
      return text.includes(passage)
    })
  }
}

/** The field that a part has in place of text. Some relays write an empty `text` beside it. */
function opaqueKind(part: JsonObject): string | undefined {
  if (part.text) return undefined
  const isKind = (key: string): boolean =>
    part.text === '' ? isObject(part[key]) && !key.endsWith('Metadata') : part[key] !== null
  return Object.keys(part).find((key) => key !== 'text' && !key.startsWith('thought') && isKind(key))
}

/** For each grounding chunk's index, the first passage that rests on it. */
function firstPassages(supports: readonly JsonObject[]): Map<unknown, string> {
  const passages = new Map<unknown, string>()
  for (const { segment, groundingChunkIndices } of supports.toReversed()) {
    const text = dig(segment, 'text')
    if (typeof text === 'string') for (const at of [groundingChunkIndices].flat()) passages.set(at, text)
  }
  return passages
}

function geminiUsage(usage: JsonObject): Usage {
  return {
    input_tokens: sumOfTokens(usage.promptTokenCount, usage.toolUsePromptTokenCount),
    output_tokens: sumOfTokens(usage.candidatesTokenCount, usage.thoughtsTokenCount),
    cache_read_tokens: tokens(usage.cachedContentTokenCount),
    cache_write_tokens: null,
    reasoning_tokens: tokens(usage.thoughtsTokenCount),
  }
}

/** Google takes each field in snake case too. */
function limitInBody(body: JsonObject): number | undefined {
  const config = body.generationConfig ?? body.generation_config
  return tokens(dig(config, 'maxOutputTokens') ?? dig(config, 'max_output_tokens')) || undefined
}

export const geminiDecoding: Decoding = {
  framing: SSE,
  decoder: (answer, facts) => new GeminiDecoder(answer, facts),
  usage: geminiUsage,
  outputLimit: limitInBody,
  recognizes: (json) => 'candidates' in json || 'promptFeedback' in json || 'usageMetadata' in json,
}
