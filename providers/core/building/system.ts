import { isLenient, type Prompt } from './prompt.js'
import { isBlank, joinTexts } from './text.js'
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
    if (turns.length === 0 || !(inPlace || isLenient(prompt))) for (const part of parts) system.push(part)
    else if (parts.length > 0) turns.push(inPlace ? { role: 'system', parts } : asUserTurn(parts))
  }
  return { system, turns }
}

export function asUserTurn(instructions: TextPart[]): Turn {
  const parts = instructions.map((part) => ({ ...part, text: joinTexts(['<system>', part.text, '</system>'], '\n') }))
  return { role: 'user', parts }
}
