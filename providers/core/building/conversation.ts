import { fitsRule, idFrom } from '../call-ids.js'
import { isObjectText, type JsonObject } from '../json.js'
import { mapDefined } from '../lists.js'
import { invalid } from '../rejection.js'
import type { Target } from '../target.js'
import { RawJson } from './json-bytes.js'
import { type Media, readMedia } from './media.js'
import {
  anyOrigin,
  type PromptRequest,
  type RequestCall,
  type RequestInput,
  type RequestMessage,
  type RequestPart,
  type Translation,
} from './prompt-request.js'
import { isBlank, type Text } from './text.js'
import type { Input, Output, ToolCall, ToolResult, Turn } from './turns.js'

interface OpenCall {
  call: ToolCall
  message: number
  part: number
  result: ToolResult | undefined
}

/** Checks the messages, and reduces them to what `target` can be sent. */
export function readConversation({ messages, translation }: PromptRequest, target: Target): Turn[] {
  const conversation = new Conversation(target, translation)
  for (let at = 0; at < messages.length; at++) conversation.add(messages[at] as RequestMessage, at)
  conversation.closeStep()
  return conversation.turns
}

class Conversation {
  readonly turns: Turn[] = []
  readonly #anyOrigin: string
  readonly #usedIds = new Set<string>()
  /** The calls of the latest answer, by the caller's id. */
  readonly #open = new Map<string, OpenCall>()
  #unanswered = 0
  /** The parts of the answer that made the open calls. */
  #answer: Output[] = []
  /** What came between calls and their results, where no provider takes it. It follows the results. */
  #deferred: Turn[] = []
  /** Generated media that the target cannot take from the assistant, and is shown as the user's instead. */
  #shown: Media[] = []

  constructor(
    private readonly target: Target,
    private readonly translation: Translation | undefined,
  ) {
    this.#anyOrigin = anyOrigin(target.protocol)
  }

  add(message: RequestMessage, at: number): void {
    if (message.role === 'tool') {
      this.#addResult(message, at)
      return
    }
    const interrupts = this.#unanswered > 0 && this.translation !== undefined
    if (!interrupts) this.closeStep()
    const name = message.name ?? undefined
    if (message.role === 'assistant') {
      const parts = marked(this.#outputs(message.content, at), message)
      if (interrupts) {
        for (const part of parts) this.#answer.push(part)
      } else if (parts.length > 0) {
        this.#answer = parts
        this.turns.push({ role: 'assistant', parts, name })
      }
    } else {
      const turn = { role: message.role, parts: marked(this.#inputs(message.content, at), message), name } as Turn
      ;(interrupts ? this.#deferred : this.turns).push(turn)
    }
  }

  /** Ends an answer and its tool results. */
  closeStep(): void {
    if (this.#open.size > 0) {
      const results: ToolResult[] = []
      for (const [id, { message, part, result }] of this.#open) {
        if (!result) {
          throw invalid(`${this.#field(message, part)} is a tool call without its result: one for "${id}" must follow`)
        }
        results.push(result)
      }
      this.turns.push({ role: 'tool', results })
      this.#open.clear()
      for (const turn of this.#deferred.splice(0)) this.turns.push(turn)
    }
    if (this.#shown.length > 0) {
      const parts: Input[] = [{ type: 'text', text: 'The assistant generated this:' }, ...this.#shown.splice(0)]
      this.turns.push({ role: 'user', parts })
    }
  }

  #field(message: number, part?: number): string {
    const own = part === undefined ? `messages[${message}]` : `messages[${message}].content[${part}]`
    return this.translation?.locate?.(message, part) ?? own
  }

  #addResult(message: RequestMessage & { role: 'tool' }, at: number): void {
    const open = this.#open.get(message.tool_call_id)
    if (!open || open.result) {
      const problem = open ? 'already has a result' : 'answers no call of the assistant message before it'
      const field = this.translation?.locate ? `${this.#field(at)}: the id` : `${this.#field(at)}.tool_call_id`
      throw invalid(`${field} "${message.tool_call_id}" ${problem}`)
    }
    const parts = this.#inputs(message.content, at)
    const cache_control = message.cache_control ?? parts.findLast((part) => part.cache_control)?.cache_control
    open.result = { call: open.call, parts, isError: message.is_error === true, cache_control }
    this.#unanswered--
  }

  #inputs(content: Text | RequestInput[], at: number): Input[] {
    if (!Array.isArray(content)) return [{ type: 'text', text: content }]
    return content.map((part, index) =>
      part.type === 'text'
        ? { type: 'text', text: part.text, cache_control: part.cache_control }
        : readMedia(part, () => this.#field(at, index)),
    )
  }

  #outputs(content: Text | RequestPart[], at: number): Output[] {
    if (!Array.isArray(content)) return content === '' ? [] : [{ type: 'text', text: content }]
    return mapDefined(content, (part, index) => this.#output(part, at, index))
  }

  #output(part: RequestPart, at: number, index: number): Output | undefined {
    const origin = part.replay?.origin
    const replay = origin === this.target.origin || origin === this.#anyOrigin ? part.replay?.data : undefined
    const { cache_control } = part
    switch (part.type) {
      case 'text':
      case 'refusal':
        return part.text === '' && !replay ? undefined : { type: 'text', text: part.text, replay, cache_control }
      case 'reasoning':
        return replay && { type: 'reasoning', text: part.text, replay }
      case 'opaque':
        return replay && { type: 'opaque', replay }
      case 'tool_call':
        return this.#call(part, at, index, replay)
      case 'image':
      case 'file': {
        const media = readMedia(part, () => this.#field(at, index), replay)
        if (replay) return media
        this.#shown.push(media)
        return undefined
      }
    }
  }

  #call(part: RequestCall, at: number, index: number, replay: JsonObject | undefined): ToolCall {
    const args = this.#arguments(part.arguments)
    if (args === undefined) {
      const problem = 'is an unfinished tool call: its arguments are not a JSON object, so leave the part out'
      throw invalid(`${this.#field(at, index)} ${problem}`)
    }
    if (this.#open.has(part.id)) throw invalid(`${this.#field(at, index)}.id "${part.id}" is used twice in one message`)
    const rule = this.target.quirks.call_ids
    let id = part.id
    // A replacement depends only on what comes before it, so it stays the same as the conversation grows.
    if (!fitsRule(id, rule) && replay?.call_id !== id) id = idFrom(String(this.#usedIds.size), rule)
    while (this.#usedIds.has(id)) id = idFrom(`${id} ${this.#usedIds.size}`, rule)
    this.#usedIds.add(id)
    const { name, cache_control } = part
    const call: ToolCall = { type: 'tool_call', id, name, arguments: args, replay, cache_control }
    this.#open.set(part.id, { call, message: at, part: index, result: undefined })
    this.#unanswered++
    return call
  }

  /** Agents answer a broken call with an error and go on, so the model must still see what it wrote. */
  #arguments(given: Text | RawJson): Text | undefined {
    if (given instanceof RawJson) return given.source
    if (this.translation && isBlank(given)) return '{}'
    if (this.translation && !this.target.quirks.parses_arguments) return given
    const text = String(given)
    if (isObjectText(text)) return text
    return this.translation && JSON.stringify({ invalid_json: text })
  }
}

/** A cache mark on a message belongs to its last part. */
function marked<T extends Output>(parts: T[], { cache_control }: RequestMessage): T[] {
  const last = cache_control && parts.at(-1)
  if (last) last.cache_control ??= cache_control
  return parts
}
