import { fits, idFrom } from '../call-ids.js'
import { isObjectText, type JsonObject } from '../json.js'
import type { Target } from '../protocol.js'
import { invalid } from '../rejection.js'
import type { InputPart, Message, Part, ToolCallPart } from '../schema/messages.js'
import { type Media, readMedia } from './media.js'

export interface Text {
  type: 'text'
  text: string
  replay?: JsonObject | undefined
}

export interface Call {
  type: 'tool_call'
  /** Fits the target's rules, and is unique in the conversation. */
  id: string
  name: string
  arguments: string
  replay: JsonObject | undefined
}

export type Input = Text | Media

/** A part of an earlier answer. `replay` is there only if the target is its origin. */
export type Output =
  Input | Call | { type: 'reasoning'; text: string; replay: JsonObject } | { type: 'opaque'; replay: JsonObject }

export interface Result {
  call: Call
  parts: Input[]
  isError: boolean
}

export type Turn =
  | { role: 'system'; parts: Text[] }
  | { role: 'user'; parts: Input[] }
  | { role: 'assistant'; parts: Output[] }
  /** All the results of the turn before, in the order of its calls. */
  | { role: 'tool'; results: Result[] }

/** Checks the messages, and reduces them to what `target` can be sent. */
export function readConversation(messages: Message[], target: Target): Turn[] {
  const conversation = new Conversation(target)
  for (const [index, message] of messages.entries()) conversation.add(message, `messages[${index}]`)
  conversation.closeStep()
  return conversation.turns
}

export function textOf(parts: readonly Output[], separator = '\n\n'): string {
  const [first] = parts
  if (parts.length === 1 && first?.type === 'text') return first.text
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join(separator)
}

export function mediaOf(parts: readonly Input[]): Media[] {
  return parts.filter((part) => part.type !== 'text')
}

/** For protocols without an error flag, the text has to say it. */
export function flaggedParts({ parts, isError }: Result): Input[] {
  return isError ? [{ type: 'text', text: `Error: ${textOf(parts)}` }, ...mediaOf(parts)] : parts
}

/** For protocols that have one place for instructions. */
export function systemTexts(turns: Turn[]): string[] {
  return turns.flatMap((turn) => (turn.role === 'system' ? turn.parts.map((part) => part.text) : [])).filter(Boolean)
}

class Conversation {
  readonly turns: Turn[] = []
  readonly #usedIds = new Set<string>()
  /** The calls of the latest answer, by the caller's id. */
  readonly #open = new Map<string, { call: Call; field: string; result?: Result }>()
  /** Generated media that the target cannot take from the assistant, and is shown as the user's instead. */
  #shown: Media[] = []

  constructor(private readonly target: Target) {}

  add(message: Message, field: string): void {
    if (message.role === 'tool') {
      this.#addResult(message, field)
      return
    }
    this.closeStep()
    if (message.role === 'assistant') {
      const parts = partsOf(message.content).flatMap((part, i) => this.#output(part, `${field}.content[${i}]`) ?? [])
      if (parts.length > 0) this.turns.push({ role: 'assistant', parts })
    } else {
      this.turns.push({ role: message.role, parts: inputs(message.content, field) } as Turn)
    }
  }

  /** Ends an answer and its tool results. */
  closeStep(): void {
    if (this.#open.size > 0) {
      const results = [...this.#open].map(([id, { field, result }]) => {
        if (result) return result
        throw invalid(
          `${field} is a tool call without its result: a tool message with tool_call_id "${id}" must follow`,
        )
      })
      this.turns.push({ role: 'tool', results })
      this.#open.clear()
    }
    if (this.#shown.length > 0) {
      this.turns.push({
        role: 'user',
        parts: [{ type: 'text', text: 'The assistant generated this:' }, ...this.#shown],
      })
      this.#shown = []
    }
  }

  #addResult(message: Message & { role: 'tool' }, field: string): void {
    const open = this.#open.get(message.tool_call_id)
    if (!open || open.result) {
      const problem = open ? 'already has a result' : 'answers no call of the assistant message before it'
      throw invalid(`${field}.tool_call_id "${message.tool_call_id}" ${problem}`)
    }
    open.result = { call: open.call, parts: inputs(message.content, field), isError: message.is_error === true }
  }

  #output(part: Part, field: string): Output | undefined {
    const replay = part.replay?.origin === this.target.origin ? part.replay.data : undefined
    switch (part.type) {
      case 'text':
      case 'refusal':
        return part.text === '' && !replay ? undefined : { type: 'text', text: part.text, replay }
      case 'reasoning':
        return replay && { type: 'reasoning', text: part.text, replay }
      case 'opaque':
        return replay && { type: 'opaque', replay }
      case 'tool_call':
        return this.#call(part, field, replay)
      case 'image':
      case 'file':
        if (replay) return readMedia(part, field, replay)
        this.#shown.push(readMedia(part, field))
        return undefined
    }
  }

  #call(part: ToolCallPart, field: string, replay: JsonObject | undefined): Call {
    if (!isObjectText(part.arguments)) {
      throw invalid(`${field} is an unfinished tool call: its arguments are not a JSON object, so leave the part out`)
    }
    if (this.#open.has(part.id)) throw invalid(`${field}.id "${part.id}" is used twice in one message`)
    const rule = this.target.quirks.call_ids
    let id = part.id
    // A replacement depends only on what comes before it, so it stays the same as the conversation grows.
    if (!fits(id, rule) && replay?.call_id !== id) id = idFrom(String(this.#usedIds.size), rule)
    while (this.#usedIds.has(id)) id = idFrom(`${id} ${this.#usedIds.size}`, rule)
    this.#usedIds.add(id)
    const call: Call = { type: 'tool_call', id, name: part.name, arguments: part.arguments, replay }
    this.#open.set(part.id, { call, field })
    return call
  }
}

function partsOf<T>(content: string | T[]): (T | { type: 'text'; text: string; replay?: undefined })[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content
}

function inputs(content: string | InputPart[], field: string): Input[] {
  return partsOf(content).map((part, i) =>
    part.type === 'text' ? { type: 'text', text: part.text } : readMedia(part, `${field}.content[${i}]`),
  )
}
