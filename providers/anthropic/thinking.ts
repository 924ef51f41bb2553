import type { OutputConfig, ThinkingConfigParam } from '@anthropic-ai/sdk/resources/messages'
import { BUDGETS } from '../core/building/effort.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import type { Turn } from '../core/building/turns.js'
import type { ModelFacts } from '../core/protocol.js'

const MIN_BUDGET = 1024

interface Thinking {
  thinking?: ThinkingConfigParam
  effort?: OutputConfig['effort']
}

/** An effort alone is sent as a level or as a budget, whichever the model takes. */
export function dependsOnThinkingMode({ reasoning, target }: Prompt): boolean {
  if (!reasoning || target.quirks.thinking !== 'auto') return false
  return reasoning.budget === undefined && reasoning.effort !== 'none'
}

export function thinkingFor(prompt: Prompt, facts: ModelFacts, maxTokens: number): Thinking {
  if (!prompt.reasoning) return {}
  const { effort: asked, budget } = prompt.reasoning
  if (asked === 'none' || budget === 0) return { thinking: { type: 'disabled' } }
  const effort = asked === 'minimal' ? 'low' : asked
  if (budget !== undefined) {
    checkBudget(prompt, budget)
    return { thinking: budgeted(prompt.turns, budget), effort }
  }
  const { thinking: quirk } = prompt.target.quirks
  if ((quirk === 'auto' ? facts.thinking : quirk) !== 'budget') {
    // Without `display`, recent models send signed thinking with no text.
    return { thinking: { type: 'adaptive', display: 'summarized' }, effort }
  }
  const share = Math.min(BUDGETS[asked ?? 'medium'], Math.floor(maxTokens / 2))
  return { thinking: budgeted(prompt.turns, Math.max(MIN_BUDGET, share)) }
}

function checkBudget(prompt: Prompt, budget: number): void {
  const refuse = (reason: string): Error => inexpressible(prompt, 'reasoning.budget_tokens', reason)
  if (budget < MIN_BUDGET) throw refuse(`its minimum is ${MIN_BUDGET}`)
  if (prompt.maxTokens !== undefined && budget >= prompt.maxTokens) throw refuse('it must be below max_tokens')
  if (prompt.toolChoice === 'required' || typeof prompt.toolChoice === 'object') {
    throw refuse('a budget cannot be combined with a forced tool_choice')
  }
}

/**
 * With a budget, a tool loop must have begun with signed thinking. One that began on another provider, or with a
 * client that drops reasoning, is finished without thinking.
 */
function budgeted(turns: Turn[], budget_tokens: number): ThinkingConfigParam | undefined {
  const loop = turns.slice(turns.findLastIndex((turn, i) => turn.role === 'user' && turns[i - 1]?.role !== 'tool') + 1)
  const first = loop.find((turn) => turn.role === 'assistant')
  const unsigned = loop.some((turn) => turn.role === 'tool') && first?.parts[0]?.type !== 'reasoning'
  return unsigned ? undefined : { type: 'enabled', budget_tokens }
}
