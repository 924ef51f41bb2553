import type { BetaThinkingBlockBinding } from '@anthropic-ai/sdk/resources/beta/messages'
import type { OutputConfig, ThinkingConfigParam } from '@anthropic-ai/sdk/resources/messages'
import { BUDGETS, effortOnly, nearestEffort } from '../core/building/effort.js'
import { doWithout, isLenient, leaveOut, type Prompt, switchesReasoningOff } from '../core/building/prompt.js'
import { currentLoop } from '../core/building/turns.js'
import type { Effort } from '../core/schema/request.js'
import type { ModelFacts } from '../core/target.js'
import { claudeNamed, EFFORTS } from './models.js'

const MIN_BUDGET = 1024

export interface Thinking {
  thinking?: ThinkingConfigParam
  effort?: OutputConfig['effort']
}

/** `maxTokens` is the limit that is sent. The upstream's quirk counts first, then the look-up, then the model's name. */
export function thinkingFor(prompt: Prompt, facts: ModelFacts, maxTokens: number): Thinking {
  if (!prompt.reasoning) return {}
  const { effort, budget } = prompt.reasoning
  const { quirks } = prompt.target
  const named = quirks.thinking === 'auto' ? claudeNamed(prompt.model) : undefined
  const mode = quirks.thinking === 'auto' ? (facts.thinking ?? named?.thinking) : quirks.thinking
  const levels = EFFORTS.filter((level) => (facts.efforts ?? named?.efforts ?? quirks.efforts).includes(level))
  const levelOf = (asked: Effort | undefined): Thinking['effort'] => asked && nearestEffort(asked, levels)

  if (switchesReasoningOff(prompt)) {
    if (mode === 'none') return {}
    const canDisable =
      (facts.canDisableThinking ?? named?.canDisableThinking ?? true) && quirks.efforts.includes('none')
    if (canDisable) return { thinking: { type: 'disabled' } }
    leaveOut(prompt, 'reasoning', 'thinking cannot be switched off')
    return { effort: levelOf('low') }
  }
  if (mode === 'none') return { thinking: leaveOut(prompt, 'reasoning', 'the model does not think') }
  if (budget !== undefined && (facts.takesBudget ?? named?.takesBudget ?? true)) {
    return { thinking: budgeted(prompt, ownBudget(prompt, budget, maxTokens), maxTokens), effort: levelOf(effort) }
  }
  if (mode === 'budget') return { thinking: budgeted(prompt, share(BUDGETS[effort ?? 'medium'], maxTokens), maxTokens) }
  // Without `display`, recent models send signed thinking with no text.
  return { thinking: { type: 'adaptive', display: 'summarized' }, effort: levelOf(effortOnly(prompt)) }
}

/**
 * Claude refuses its own thinking once anything before it has changed. Agents made for other models prune old results
 * and load tools as they go, so it is told to drop that thinking instead.
 */
export function withLooseBinding(
  thinking: ThinkingConfigParam | undefined,
  prompt: Prompt,
): (ThinkingConfigParam & { block_binding?: BetaThinkingBlockBinding }) | undefined {
  const claude = isLenient(prompt) ? claudeNamed(prompt.model) : undefined
  if (!claude?.bindsThinking || prompt.target.quirks.rejected_fields.includes('block_binding')) return thinking
  const thinks = thinking ? thinking.type === 'adaptive' : !claude.canDisableThinking
  if (!thinks) return thinking
  return { type: 'adaptive', ...thinking, block_binding: { prefix_mismatch_behavior: 'drop_block' } }
}

/** A derived budget leaves half of the limit for the answer. */
function share(budget: number, maxTokens: number): number {
  return Math.max(MIN_BUDGET, Math.min(budget, Math.floor(maxTokens / 2)))
}

function ownBudget(prompt: Prompt, budget: number, maxTokens: number): number {
  const fits = budget >= MIN_BUDGET && budget < maxTokens
  return fits || !isLenient(prompt) ? budget : share(budget, maxTokens)
}

function budgeted(prompt: Prompt, budget_tokens: number, maxTokens: number): ThinkingConfigParam | undefined {
  const field = prompt.reasoning?.budget === undefined ? 'reasoning.effort' : 'reasoning.budget_tokens'
  if (budget_tokens < MIN_BUDGET) return leaveOut(prompt, field, `its minimum is ${MIN_BUDGET}`)
  if (budget_tokens >= maxTokens) {
    return leaveOut(prompt, field, `its budget of ${budget_tokens} must be below max_tokens, which is ${maxTokens}`)
  }
  if (prompt.toolChoice === 'required' || typeof prompt.toolChoice === 'object') {
    return leaveOut(prompt, field, 'a thinking budget cannot be combined with a forced tool_choice')
  }
  // With a budget, a tool loop must have begun with signed thinking. One that began on another provider, or with a
  // client that drops reasoning, is finished without thinking.
  const loop = currentLoop(prompt.turns)
  const isSigned = loop[0]?.role === 'assistant' && loop[0].parts[0]?.type === 'reasoning'
  if (!isSigned && loop.some((turn) => turn.role === 'tool')) return doWithout(prompt, field)
  return { type: 'enabled', budget_tokens }
}
