import type { Draft, Slot } from '../decoding/draft.js'
import { providerFault } from '../decoding/errors.js'
import { type Report, stopWords, tokens } from '../decoding/report.js'
import { object, onlyChoice, optionalObject, optionalObjects, optionalString, string } from '../decoding/shape.js'
import { dig, isObject, type JsonObject } from '../json.js'
import type { Decoder } from '../protocol.js'
import type { Usage } from '../schema/events.js'
import type { Quirks } from '../schema/quirks.js'
import { ToolCalls } from './tool-calls.js'

const STOPS = stopWords({
  finished: ['stop', 'tool_calls'],
  length: ['length', 'model_length'],
  content_filter: ['content_filter'],
})

export const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text'] as const
const DETAIL_TEXT = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
])

export class ChatDecoder implements Decoder {
  #calls: ToolCalls | undefined
  /** The part that carries OpenRouter's `reasoning_details`. */
  #details: Slot | undefined

  constructor(
    private readonly draft: Draft,
    private readonly report: Report,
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
      const word = optionalString(choice.finish_reason, 'finish_reason')
      if (word) this.#finish(word)
      else if (this.draft.admitted > taken) report.wentOn()
    }
    const usage = json.usage ?? (isObject(json.x_groq) ? json.x_groq.usage : null)
    report.count(usage, report.stop !== null || !choice)
  }

  done(): void {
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
    const field = REASONING_FIELDS.find((name) => delta[name] != null && delta[name] !== '')
    if (field) this.#reason(field, string(delta[field], `delta.${field}`))
    for (const detail of optionalObjects(delta.reasoning_details, 'reasoning_details')) this.#detail(detail, !field)

    if (Array.isArray(delta.content)) this.#chunks(delta.content)
    else this.#text(optionalString(delta.content, 'delta.content'))
    for (const { url_citation } of optionalObjects(delta.annotations, 'annotations')) {
      if (isObject(url_citation)) draft.latest('text').cite(url_citation)
    }

    const refusal = optionalString(delta.refusal, 'delta.refusal')
    if (refusal) {
      this.report.refused = true
      draft.flow('refusal').run.append(refusal)
    }

    for (const entry of optionalObjects(delta.tool_calls, 'tool_calls')) this.#call(entry)
    if (delta.function_call != null) this.#call({ function: delta.function_call })
    for (const image of optionalObjects(delta.images, 'images')) {
      draft.add({ type: 'image', url: string(object(image.image_url, 'image_url').url, 'An image URL') })
    }
    for (const tool of optionalObjects(delta.executed_tools, 'executed_tools')) {
      draft.add({ type: 'opaque', kind: 'executed_tools' }).keep(tool)
    }
  }

  #call(entry: JsonObject): void {
    this.#calls ??= new ToolCalls(this.draft)
    this.#calls.take(entry)
  }

  #text(text: string): void {
    if (text) this.draft.flow('text').run.append(text)
  }

  #reason(field: string, text: string): void {
    if (!text) return
    const slot = this.draft.flow('reasoning')
    slot.run.append(text)
    if (!slot.part.replay) slot.keep({ field })
  }

  /** Mistral sends content as a list, with its reasoning inside. */
  #chunks(content: unknown[]): void {
    for (const chunk of optionalObjects(content, 'delta.content')) {
      if (chunk.type === 'text') this.#text(string(chunk.text, 'A text chunk'))
      if (chunk.type !== 'thinking') continue
      for (const thought of optionalObjects(chunk.thinking, 'A thinking chunk')) {
        this.#reason('thinking', optionalString(thought.text, 'A thought'))
      }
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

export function chatUsage(usage: JsonObject): Usage {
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
