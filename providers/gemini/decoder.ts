import { dataUrl } from '../core/building/media.js'
import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { object, onlyChoice, optionalObject, optionalObjects, optionalString, string } from '../core/decoding/shape.js'
import { type StreamFacts, stopWords, sumOfTokens, tokens } from '../core/decoding/stream-facts.js'
import { violation } from '../core/fault.js'
import { isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import type { Quirks } from '../core/schema/quirks.js'

const STOPS = stopWords({
  finished: ['STOP'],
  length: ['MAX_TOKENS'],
  pause: ['CONTINUATION'],
  malformed_tool_call: ['MALFORMED_FUNCTION_CALL'],
  content_filter: [
    'SAFETY',
    'RECITATION',
    'LANGUAGE',
    'BLOCKLIST',
    'PROHIBITED_CONTENT',
    'SPII',
    'MODEL_ARMOR',
    'IMAGE_SAFETY',
    'IMAGE_PROHIBITED_CONTENT',
    'IMAGE_RECITATION',
  ],
})

const METADATA = new Set(['groundingMetadata', 'citationMetadata', 'urlContextMetadata', 'continuationToken'])

class GeminiDecoder implements Decoder {
  constructor(
    private readonly draft: AnswerBuilder,
    private readonly report: StreamFacts,
    private readonly quirks: Quirks,
  ) {}

  decode(json: JsonObject, text: string): void {
    const { draft, report } = this
    report.identify(json.responseId, json.modelVersion)
    const candidate = onlyChoice(json.candidates, 'candidates')
    if (candidate) {
      const taken = draft.admitted
      const source = new JsonSource(text)
      const parts = optionalObjects(optionalObject(candidate.content, 'content').parts, 'content.parts')
      for (const [at, part] of parts.entries()) this.#part(part, source, at)
      for (const key in candidate) if (METADATA.has(key) && candidate[key]) this.#metadata(key, candidate[key])
      const word = optionalString(candidate.finishReason, 'finishReason')
      if (word) report.stopped(word, STOPS, this.quirks.repeats_finish ? 'if-clean' : 'final')
      else if (draft.admitted > taken) report.wentOn()
    } else {
      const word = optionalString(optionalObject(json.promptFeedback, 'promptFeedback').blockReason, 'blockReason')
      if (word) report.stop = { word, meaning: 'content_filter', standing: 'final' }
    }
    report.count(json.usageMetadata, report.stop !== null)
  }

  #part(part: JsonObject, frame: JsonSource, at: number): void {
    const { draft } = this
    const thoughtSignature = optionalString(part.thoughtSignature, 'thoughtSignature')
    const signed = thoughtSignature ? { thoughtSignature } : undefined
    if (part.functionCall != null) {
      const args = frame.at('candidates', 0, 'content', 'parts', at, 'functionCall', 'args')
      const slot = this.#call(object(part.functionCall, 'functionCall'), args)
      if (signed) slot.keep(signed)
    } else if (part.inlineData != null && !part.thought) {
      const { mimeType, data } = object(part.inlineData, 'inlineData')
      const url = dataUrl(string(mimeType, 'mimeType'), string(data, 'inlineData.data'))
      draft.add({ type: url.startsWith('data:image/') ? 'image' : 'file', url }).keep({ ...signed })
    } else {
      const kind =
        part.text == null && Object.keys(part).find((key) => part[key] !== null && !key.startsWith('thought'))
      if (kind) draft.add({ type: 'opaque', kind }).keep(part)
      else this.#text(part, signed)
    }
  }

  /** A signature must return on the part that had it, so a signed part is never merged with its neighbours. */
  #text(part: JsonObject, signed: JsonObject | undefined): void {
    const type = part.thought ? 'reasoning' : 'text'
    const text = optionalString(part.text, 'A text part')
    if (!text && !signed) return
    const slot = signed ? this.draft.slot(type) : this.draft.flow(type)
    slot.run.append(text)
    if (signed) slot.keep(signed)
  }

  #call(call: JsonObject, args: JsonSource | undefined): PartBuilder {
    if (call.willContinue || call.partialArgs)
      throw violation('Function arguments came in pieces, which is not supported.')
    const slot = this.draft.call(optionalString(call.id, 'A tool call id'), string(call.name, 'A tool name'))
    if (call.args != null && args) slot.run.append(args.text)
    slot.finishCall()
    return slot
  }

  #metadata(key: string, value: unknown): void {
    if (isObject(value) && Object.keys(value).length === 0) return
    const slot = this.draft.latest('text')
    slot.keepOneOf(key, value)
    if (!isObject(value)) return
    const chunks = optionalObjects(value.groundingChunks, 'groundingChunks').flatMap((chunk) => Object.values(chunk))
    for (const source of [...chunks, ...optionalObjects(value.citationSources ?? value.citations, 'citations')]) {
      if (isObject(source)) slot.cite({ url: source.uri, title: source.title })
    }
  }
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

export const geminiDecoding: Decoding = {
  decoder: (draft, report, quirks) => new GeminiDecoder(draft, report, quirks),
  usage: geminiUsage,
}
