import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { providerFault } from '../core/decoding/errors.js'
import {
  object,
  onlyChoice,
  optionalObject,
  optionalObjects,
  optionalString,
  string,
  typedList,
} from '../core/decoding/shape.js'
import { type StreamFacts, stopWords, tokens } from '../core/decoding/stream-facts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import type { Quirks } from '../core/schema/quirks.js'
import { ToolCalls } from './tool-calls.js'

const STOPS = stopWords({
  finished: ['stop', 'tool_calls'],
  length: ['length', 'model_length'],
  content_filter: ['content_filter'],
})

const DETAIL_TEXT = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
])

class ChatDecoder implements Decoder {
  #calls: ToolCalls | undefined
  /** The part that carries OpenRouter's `reasoning_details`. */
  #details: PartBuilder | undefined
  #done = false

  constructor(
    private readonly draft: AnswerBuilder,
    private readonly report: StreamFacts,
    private readonly quirks: Quirks,
  ) {}

  decode(json: JsonObject): void {
    const { report } = this
    report.identify(json.id, json.model)
    const choice = onlyChoice(json.choices, 'choices')
    if (choice) {
      if (choice.error) throw providerFault(choice)
      const taken = this.draft.admitted
      this.#delta(optionalObject(choice.delta, 'delta'))
      if (choice.message != null && this.draft.admitted === taken) this.#message(object(choice.message, 'message'))
      const grew = this.draft.admitted > taken
      const word = optionalString(choice.finish_reason, 'finish_reason')
      // A relay that tries again splices a second stream onto the cut one.
      if (this.#done && (grew || (word && !report.stop))) throw violation('The answer went on after [DONE].')
      if (word) this.#finish(word)
      else if (grew) report.wentOn()
    }
    const usage = json.usage ?? (isObject(json.x_groq) ? json.x_groq.usage : null)
    report.count(usage, report.stop !== null || !choice)
  }

  done(): void {
    this.#done = true
    if (this.report.stop?.standing === 'tail') this.report.stop.standing = 'final'
  }

  #finish(word: string): void {
    const { report, quirks } = this
    this.#calls?.checkNamed()
    if (quirks.repeats_finish) {
      report.stopped(word, STOPS, 'if-clean')
    } else if (report.stop === null || report.stop.meaning === 'finished') {
      // A finish may be repeated in the tail, but it cannot take back a word for stopping short.
      report.stopped(word, STOPS, quirks.include_usage ? 'tail' : 'final')
      this.draft.sealed = true
    }
  }

  #delta(delta: JsonObject): void {
    const { draft } = this
    const reasoned =
      this.#reason('reasoning_content', delta.reasoning_content) ||
      this.#reason('reasoning', delta.reasoning) ||
      this.#reason('reasoning_text', delta.reasoning_text)
    for (const detail of optionalObjects(delta.reasoning_details, 'reasoning_details')) this.#detail(detail, !reasoned)

    if (Array.isArray(delta.content)) this.#chunks(delta.content)
    else this.#text(optionalString(delta.content, 'delta.content'))
    for (const { url_citation } of optionalObjects(delta.annotations, 'annotations')) {
      if (isObject(url_citation)) draft.latest('text').cite(url_citation)
    }

    this.#refuse(optionalString(delta.refusal, 'delta.refusal'))

    for (const entry of optionalObjects(delta.tool_calls, 'tool_calls')) this.#call(entry)
    if (delta.function_call != null) this.#call({ function: delta.function_call })
    for (const image of optionalObjects(delta.images, 'images')) {
      draft.add({ type: 'image', url: string(object(image.image_url, 'image_url').url, 'An image URL') })
    }
    for (const tool of optionalObjects(delta.executed_tools, 'executed_tools')) {
      draft.add({ type: 'opaque', kind: 'executed_tools' }).keep(tool)
    }
    if (delta.audio != null) draft.add({ type: 'opaque', kind: 'audio' }).keep(object(delta.audio, 'delta.audio'))
  }

  /** Servers that cannot stream send a whole message. Others repeat their deltas in one, and it may add nothing. */
  #message(message: JsonObject): void {
    if (this.draft.admitted === 0) {
      this.#delta(message)
      return
    }
    const parts = this.draft.content()
    const said = parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
    const calls = parts.filter((part) => part.type === 'tool_call')
    // Each look reads all of the answer so far, so the limit has to bound the looks too.
    this.draft.charge(said.length + parts.length)
    const addsText = typeof message.content === 'string' && !said.includes(message.content.trim())
    const addsCalls = optionalObjects(message.tool_calls, 'tool_calls').length > calls.length
    if (addsText || addsCalls) throw violation('A whole message has more than its deltas had.')
    if (message.refusal) this.report.refused = true
  }

  #call(entry: JsonObject): void {
    this.#calls ??= new ToolCalls(this.draft)
    this.#calls.take(entry)
  }

  #text(text: string): void {
    if (text) this.draft.flow('text').run.append(text)
  }

  #refuse(text: string): void {
    if (!text) return
    this.report.refused = true
    this.draft.flow('refusal').run.append(text)
  }

  /** Tells whether the field had any reasoning. */
  #reason(field: string, value: unknown): boolean {
    const text = optionalString(value, field)
    if (!text) return false
    const slot = this.draft.flow('reasoning')
    slot.run.append(text)
    if (!slot.part.replay) slot.keep({ field })
    return true
  }

  /** Mistral sends content as a list, with its reasoning inside. */
  #chunks(content: unknown[]): void {
    for (const chunk of typedList(content, 'delta.content')) {
      if (chunk.type === 'text') this.#text(string(chunk.text, 'A text chunk'))
      else if (chunk.type === 'refusal') this.#refuse(string(chunk.refusal, 'A refusal chunk'))
      else if (chunk.type !== 'thinking') this.draft.add({ type: 'opaque', kind: chunk.type }).keep(chunk)
      else for (const { text } of optionalObjects(chunk.thinking, 'A thinking chunk')) this.#reason('thinking', text)
    }
  }

  #detail(detail: JsonObject, isOnlySource: boolean): void {
    const { draft } = this
    const key = DETAIL_TEXT.get(detail.type)
    const text = key ? optionalString(detail[key], 'A reasoning detail') : ''
    if (isOnlySource && text) draft.flow('reasoning').run.append(text)
    this.#details ??= draft.latest('reasoning')
    const last = this.#details.kept('reasoning_details').at(-1) as JsonObject | undefined
    // A signature closes its fragment, and encrypted entries are never joined.
    if (key && last && last.type === detail.type && last.index === detail.index && !(last.signature && text)) {
      draft.chargeFor(detail)
      last[key] = `${last[key] ?? ''}${text}`
      for (const name of ['signature', 'format', 'id']) if (detail[name]) last[name] = detail[name]
    } else {
      this.#details.keepOneOf('reasoning_details', detail)
    }
  }
}

function chatUsage(usage: JsonObject): Usage {
  const input = tokens(usage.prompt_tokens)
  const output = tokens(usage.completion_tokens)
  const reasoning = tokens(dig(usage, 'completion_tokens_details', 'reasoning_tokens'))
  // xAI counts reasoning apart, which only the total shows.
  const apart = input !== null && output !== null && reasoning && usage.total_tokens === input + output + reasoning
  return {
    input_tokens: input,
    output_tokens: apart ? output + reasoning : output,
    cache_read_tokens: tokens(dig(usage, 'prompt_tokens_details', 'cached_tokens') ?? usage.prompt_cache_hit_tokens),
    cache_write_tokens: tokens(dig(usage, 'prompt_tokens_details', 'cache_write_tokens')),
    reasoning_tokens: reasoning,
  }
}

export const chatDecoding: Decoding = {
  decoder: (draft, report, quirks) => new ChatDecoder(draft, report, quirks),
  usage: chatUsage,
}
