import type { Effort } from '../schema/request.js'
import { isLenient, leaveOut, type Prompt } from './prompt.js'

/** Token budgets for models that know no effort levels. */
export const BUDGETS: Record<Effort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16384,
  xhigh: 24576,
  max: 24576,
}

const EFFORTS = Object.keys(BUDGETS) as Effort[]

/** The effort for a target that knows no budgets, among the levels that it has. */
export function effortOnly(prompt: Prompt): Effort | undefined {
  const effort = askedEffort(prompt)
  const nearest = effort && nearestEffort(effort, prompt.target.quirks.efforts)
  return effort && (nearest ?? leaveOut(prompt, 'reasoning.effort', `it has no effort like "${effort}"`))
}

/** A lenient request's budget becomes the level that covers it. */
function askedEffort(prompt: Prompt): Effort | undefined {
  const { effort, budget } = prompt.reasoning ?? {}
  if (budget === undefined) return effort
  if (budget === 0 && !effort) return 'none'
  if (effort || !isLenient(prompt)) leaveOut(prompt, 'reasoning.budget_tokens', 'use reasoning.effort')
  return effort ?? (['low', 'medium'] as const).find((level) => budget <= BUDGETS[level]) ?? 'high'
}

/** The closest of the levels that a target has, and the lower of two. Thinking is never switched on or off by it. */
export function nearestEffort<T extends Effort>(effort: Effort, levels: readonly T[]): T | undefined {
  const distance = (level: Effort): number => Math.abs(EFFORTS.indexOf(level) - EFFORTS.indexOf(effort) + 0.1)
  return levels
    .filter((level) => (level === 'none') === (effort === 'none'))
    .sort((a, b) => distance(a) - distance(b))[0]
}
