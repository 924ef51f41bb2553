import { RawJson } from '../core/building/json-bytes.js'
import { isBlank } from '../core/building/text.js'
import type { Output } from '../core/building/turns.js'
import { dig, isObject, isObjectText } from '../core/json.js'
import type { Family } from './families.js'
import type { Block } from './wire.js'

/** The block that a part's replay data stands for. The data has been in a caller's hands, so it may be anything. */
export function replayedBlock(part: Output, family: Family): Block | undefined {
  const { signature, redactedContent, citations, toolUse, input, toolResult } = part.replay ?? {}
  if (part.type === 'text' && Array.isArray(citations) && !isBlank(part.text)) {
    return { citationsContent: { content: [{ text: part.text }], citations } }
  }
  if (part.type === 'reasoning') {
    if (typeof redactedContent === 'string') return { reasoningContent: { redactedContent } }
    if (typeof signature === 'string' && family.signature !== 'never') {
      return { reasoningContent: { reasoningText: { text: part.text, signature } } }
    }
    if (family.signature === 'required' || isBlank(part.text)) return undefined
    return { reasoningContent: { reasoningText: { text: part.text } } }
  }
  if (part.type !== 'opaque') return undefined
  if (isObject(toolUse) && typeof input === 'string' && isObjectText(input)) {
    return { toolUse: { ...toolUse, input: new RawJson(input) } } as Block
  }
  return isObject(toolResult) ? ({ toolResult: { ...toolResult } } as Block) : undefined
}

/** A partial answer may end in the call of a tool that Bedrock runs, without its result. Bedrock refuses that. */
export function withoutUnanswered(parts: Output[]): Output[] {
  if (!parts.some((part) => part.type === 'opaque')) return parts
  const answered = new Set(parts.map((part) => dig(part.replay, 'toolResult', 'toolUseId')))
  return parts.filter((part) => !part.replay?.toolUse || answered.has(dig(part.replay, 'toolUse', 'toolUseId')))
}
