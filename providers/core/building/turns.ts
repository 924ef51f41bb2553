import type { JsonObject } from '../json.js'
import type { Media } from './media.js'
import type { Cacheable } from './prompt-request.js'
import { joinTexts, type Text } from './text.js'

export interface TextPart extends Cacheable {
  type: 'text'
  text: Text
  replay?: JsonObject | undefined
}

export interface ToolCall extends Cacheable {
  type: 'tool_call'
  /** Fits the target's rules, and is unique in the conversation. */
  id: string
  name: string
  /** The text of a JSON object, wherever the target parses it. */
  arguments: Text
  replay: JsonObject | undefined
}

export type Input = TextPart | Media

/** A part of an earlier answer. `replay` is there only if the target is its origin. */
export type Output =
  | Input
  | ToolCall
  | (Cacheable & { type: 'reasoning'; text: Text; replay: JsonObject })
  | (Cacheable & { type: 'opaque'; replay: JsonObject })

export interface ToolResult extends Cacheable {
  call: ToolCall
  parts: Input[]
  isError: boolean
}

export type Turn =
  | { role: 'system'; parts: TextPart[]; name?: string | undefined }
  | { role: 'user'; parts: Input[]; name?: string | undefined }
  | { role: 'assistant'; parts: Output[]; name?: string | undefined }
  /** All the results of the turn before, in the order of its calls. */
  | { role: 'tool'; results: ToolResult[] }

export function textOf(parts: readonly Output[], separator = '\n\n'): Text {
  const [first] = parts
  if (parts.length === 1 && first?.type === 'text') return first.text
  const texts = parts.filter((part) => part.type === 'text').map((part) => part.text)
  return joinTexts(texts, separator)
}

/** The answer that is under way: its tool steps so far, or a paused part. What is said beside a result doesn't end it. */
export function currentLoop(turns: Turn[]): Turn[] {
  let start = turns.length
  for (let at = turns.length - 1; at >= 0; at--) {
    const role = turns[at]?.role
    if (role === 'tool') start = at
    else if (role !== 'assistant') continue
    else if (start === at + 1) start = at
    else break
  }
  return turns.slice(start)
}

export function mediaOf(parts: readonly Input[]): Media[] {
  return parts.filter((part) => part.type !== 'text')
}

/** For protocols without an error flag, the text has to say it. */
export function flaggedParts({ parts, isError }: ToolResult): Input[] {
  return isError ? [{ type: 'text', text: joinTexts(['Error: ', textOf(parts)]) }, ...mediaOf(parts)] : parts
}
