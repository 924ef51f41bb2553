import { isLenient, type Prompt } from './prompt.js'
import { isBlank, joinTexts, type Text } from './text.js'
import type { TextPart, Turn } from './turns.js'

export interface SplitTurns {
  /** The instructions that go before the conversation. None is blank. */
  system: TextPart[]
  turns: Turn[]
}

/**
 * For protocols that have one place for instructions. Later system messages stay where they are if the target takes
 * them `inPlace`. Otherwise they join the first ones, unless they come from an agent: it adds one on many turns, and
 * each would void the whole cached prompt, so they stay where they are as the user's words.
 */
export function splitSystem(prompt: Prompt, inPlace = false): SplitTurns {
  const system: TextPart[] = []
  const turns: Turn[] = []
  for (const turn of prompt.turns) {
    if (turn.role !== 'system') {
      turns.push(turn)
      continue
    }
    const parts = turn.parts.filter((part) => !isBlank(part.text))
    if (parts.length === 0) continue
    if (turns.length === 0 || !(inPlace || isLenient(prompt))) for (const part of parts) system.push(part)
    else if (inPlace) turns.push({ role: 'system', parts })
    else turns.push({ role: 'user', parts: parts.map((part) => ({ ...part, text: asUserText(part.text) })) })
  }
  return { system, turns }
}

/** The turns for protocols that take system messages anywhere. Qwen's chat template refuses any but a first one. */
export function withSystemTurns(prompt: Prompt): Turn[] {
  const { system_messages: rule } = prompt.target.quirks
  if (rule === 'auto' ? !/qwen|qwq/i.test(prompt.model) : rule === 'in_place') return prompt.turns
  const { system, turns } = splitSystem(prompt)
  const rest = isLenient(prompt) ? alternating(turns) : turns
  return system.length > 0 ? [{ role: 'system', parts: system }, ...rest] : rest
}

/** Agents send user messages in a row, which the chat templates of Gemma and Mistral refuse. */
function alternating(turns: Turn[]): Turn[] {
  const joined: Turn[] = []
  for (const turn of turns) {
    const last = joined.at(-1)
    if (turn.role !== 'user') joined.push(turn)
    else if (last?.role === 'user') for (const part of turn.parts) last.parts.push(part)
    else joined.push({ ...turn, parts: [...turn.parts] })
  }
  return joined
}

export function asUserText(instruction: Text): Text {
  return joinTexts(['<system>', instruction, '</system>'], '\n')
}
