import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { object, optionalObjects, optionalString, string, typedList } from '../core/decoding/shape.js'
import type { StreamFacts } from '../core/decoding/stream-facts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Part } from '../core/schema/messages.js'
import { ToolCalls } from './decoder-calls.js'

const DETAIL_TEXT = new Map<unknown, string>([
  ['reasoning.text', 'text'],
  ['reasoning.summary', 'summary'],
])

/** Turns the content of Chat's choices into parts. */
export class DeltaDecoder {
  #calls: ToolCalls | undefined
  /** The part that carries OpenRouter's `reasoning_details`. */
  #details: PartBuilder | undefined
  /** A citation's indexes count through the text of all parts. */
  #textLength = 0

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
  ) {}

  /** `frame` is the text of the frame, and `field` the name of the delta in its choice. */
  delta(delta: JsonObject, frame: string, field = 'delta'): void {
    this.#reasoning(delta)
    if (Array.isArray(delta.content)) this.#chunks(delta.content)
    else this.#text(optionalString(delta.content, 'delta.content'))
    if (delta.annotations != null) this.#cite(optionalObjects(delta.annotations, 'annotations'))
    this.#refuse(optionalString(delta.refusal, 'delta.refusal'))
    if (delta.tool_calls != null || delta.function_call != null) this.#toolCalls(delta, frame, field)
    if (delta.images != null || delta.executed_tools != null || delta.audio != null) this.#wholeParts(delta)
  }

  /** Servers that cannot stream send a whole message. Others repeat their deltas in one, and it may add no answer. */
  message(message: JsonObject, frame: string): void {
    if (this.answer.admitted === 0) {
      this.delta(message, frame, 'message')
      return
    }
    const parts = this.answer.content()
    const said = parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
    // This reads the whole answer so far. Counting it against the answer limit keeps repeated checks linear.
    this.answer.charge(said.length + parts.length)
    if (!said.includes(wholeText(message.content).trim()) || addsCalls(message, parts)) {
      throw violation('A whole message has more than its deltas had.')
    }
    if (message.refusal) this.facts.note('refusal')
    if (!parts.some((part) => part.type === 'reasoning')) this.#reasoning(message)
  }

  checkCallsNamed(): void {
    this.#calls?.checkNamed()
  }

  #text(text: string): void {
    if (!text) return
    this.answer.current('text').append(text)
    this.#textLength += text.length
  }

  #cite(annotations: readonly JsonObject[]): void {
    for (const { url_citation } of annotations) {
      if (!isObject(url_citation)) continue
      const builder = this.answer.latest('text')
      builder.cite(url_citation, this.#textLength - builder.text.length)
    }
  }

  #refuse(text: string): void {
    if (!text) return
    this.facts.note('refusal')
    this.answer.current('refusal').append(text)
  }

  #toolCalls(delta: JsonObject, frame: string, field: string): void {
    const source = new JsonSource(frame)
    this.#calls ??= new ToolCalls(this.answer)
    for (const [at, entry] of optionalObjects(delta.tool_calls, 'tool_calls').entries()) {
      this.#calls.take(entry, () => source.at('choices', 0, field, 'tool_calls', at, 'function'))
    }
    if (delta.function_call == null) return
    this.#calls.take({ function: delta.function_call }, () => source.at('choices', 0, field, 'function_call'))
  }

  #wholeParts(delta: JsonObject): void {
    for (const image of optionalObjects(delta.images, 'images')) {
      this.answer.add({ type: 'image', url: string(object(image.image_url, 'image_url').url, 'An image URL') }).end()
    }
    for (const tool of optionalObjects(delta.executed_tools, 'executed_tools')) this.#opaque('executed_tools', tool)
    if (delta.audio != null) this.#opaque('audio', object(delta.audio, 'delta.audio'))
  }

  #opaque(kind: string, data: JsonObject): void {
    const builder = this.answer.add({ type: 'opaque', kind })
    builder.keep(data)
    builder.end()
  }

  /** Mistral sends content as a list, with its reasoning inside. */
  #chunks(content: unknown[]): void {
    for (const chunk of typedList(content, 'delta.content')) {
      if (chunk.type === 'text') this.#text(string(chunk.text, 'A text chunk'))
      else if (chunk.type === 'refusal') this.#refuse(string(chunk.refusal, 'A refusal chunk'))
      else if (chunk.type === 'thinking') this.#thinking(chunk)
      else this.#opaque(chunk.type, chunk)
    }
  }

  #thinking({ thinking, signature }: JsonObject): void {
    for (const { text } of optionalObjects(thinking, 'A thinking chunk')) this.#reason('thinking', text)
    if (signature) this.answer.latest('reasoning').keep({ signature })
  }

  #reasoning(delta: JsonObject): void {
    const hasText =
      this.#reason('reasoning_content', delta.reasoning_content) ||
      this.#reason('reasoning', delta.reasoning) ||
      this.#reason('reasoning_text', delta.reasoning_text)
    if (delta.reasoning_details == null) return
    for (const detail of optionalObjects(delta.reasoning_details, 'reasoning_details')) this.#detail(detail, !hasText)
  }

  /** Tells whether the field had any reasoning. */
  #reason(field: string, value: unknown): boolean {
    const text = optionalString(value, field)
    if (!text) return false
    const builder = this.answer.current('reasoning')
    builder.append(text)
    if (!builder.part.replay?.data.field) builder.keep({ field })
    return true
  }

  #detail(detail: JsonObject, isOnlySource: boolean): void {
    const { answer } = this
    const key = DETAIL_TEXT.get(detail.type)
    const text = key ? optionalString(detail[key], 'A reasoning detail') : ''
    if (isOnlySource && text) answer.current('reasoning').append(text)
    this.#details ??= answer.latest('reasoning')
    const last = this.#details.kept('reasoning_details').at(-1) as JsonObject | undefined
    // A signature closes its fragment, and encrypted entries are never joined.
    if (key && last && last.type === detail.type && last.index === detail.index && !(last.signature && text)) {
      answer.chargeFor(detail)
      last[key] = `${last[key] ?? ''}${text}`
      for (const name of ['signature', 'format', 'id']) if (detail[name]) last[name] = detail[name]
    } else {
      this.#details.keepOneOf('reasoning_details', detail)
    }
  }
}

function wholeText(content: unknown): string {
  const texts = Array.isArray(content) ? content.map((chunk) => dig(chunk, 'text')) : [content]
  return texts.filter((text) => typeof text === 'string').join('')
}

/** Whether a whole message has a call that did not stream, or arguments for one that streamed without any. */
function addsCalls(message: JsonObject, parts: Part[]): boolean {
  const streamed = parts.filter((part) => part.type === 'tool_call')
  const functions = optionalObjects(message.tool_calls, 'tool_calls').map((call) => call.function)
  if (functions.length === 0 && message.function_call != null) functions.push(message.function_call)
  return functions.some((call, at) => {
    const hasArguments = /\w/.test(JSON.stringify(dig(call, 'arguments') ?? ''))
    return at >= streamed.length || (hasArguments && streamed[at]?.arguments === '')
  })
}
