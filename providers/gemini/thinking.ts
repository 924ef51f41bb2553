import type { ThinkingConfig, ThinkingLevel } from '@google/genai'
import { BUDGETS, nearestEffort } from '../core/building/effort.js'
import { isLenient, leaveOut, type Prompt, switchesReasoningOff } from '../core/building/prompt.js'
import { generationOf } from './model-names.js'

const LEVELS = ['minimal', 'low', 'medium', 'high'] satisfies Lowercase<`${ThinkingLevel}`>[]

export function thinkingConfig(prompt: Prompt): ThinkingConfig | undefined {
  if (!prompt.reasoning) return undefined
  const { model, target } = prompt
  const generation = generationOf(model)
  const isPro = /gemini-(?:.*-)?pro\b/.test(model)
  let { effort, budget } = prompt.reasoning
  const isOff = switchesReasoningOff(prompt)
  if (generation < 2.5) return isOff ? undefined : leaveOut(prompt, 'reasoning', 'the model does not think')
  if (effort && budget !== undefined) {
    budget = leaveOut(prompt, 'reasoning.budget_tokens', 'it takes a budget or an effort, not both')
  }
  if (isOff) {
    if (!isPro) return { thinkingBudget: 0 }
    leaveOut(prompt, 'reasoning', 'thinking cannot be switched off')
    effort = 'minimal'
  }
  if (!effort) {
    // An agent's budget was chosen for another maker's models.
    return {
      includeThoughts: true,
      thinkingBudget: budget && isLenient(prompt) ? Math.min(budget, BUDGETS.max) : budget,
    }
  }
  if (target.quirks.thinking === 'auto' ? generation < 3 : target.quirks.thinking === 'budget') {
    return { includeThoughts: true, thinkingBudget: BUDGETS[effort] }
  }
  const hasMinimal = !isPro && generation < 3.8
  const levels = LEVELS.filter((level) => target.quirks.efforts.includes(level) && (hasMinimal || level !== 'minimal'))
  // The SDK spells levels in capitals, and the REST reference in lower case. The API takes both.
  return { includeThoughts: true, thinkingLevel: nearestEffort(effort, levels) as ThinkingLevel | undefined }
}
