import { outputLimit } from '../core/building/output-limit.js'
import { isLenient, leaveOut, type Prompt, without } from '../core/building/prompt.js'
import { takeSettings } from '../core/building/settings.js'
import type { ModelFacts } from '../core/target.js'
import { claudeNamed } from './models.js'
import type { Thinking } from './thinking.js'

/** From this API version on, no sampling setting is taken. */
const VERSION_WITHOUT_SAMPLING = '2026-10-21'

/** For servers that do not tell a model's limit. */
const FALLBACK_MAX_TOKENS = 32768

/** Claude needs a limit, and one above its thinking budget. */
export function claudeLimit(prompt: Prompt, facts: ModelFacts): number {
  const budget = prompt.reasoning?.budget ?? 0
  const fallback = budget < FALLBACK_MAX_TOKENS ? FALLBACK_MAX_TOKENS : budget + FALLBACK_MAX_TOKENS / 4
  return outputLimit(prompt, facts) ?? fallback
}

/** Claude refuses a stop sequence that is all white space. */
export function stopSequences(prompt: Prompt): string[] | undefined {
  if (!followsClaude(prompt)) return prompt.stop
  const stop = prompt.stop?.filter((text) => text.trim() !== '' || leaveOut(prompt, 'stop', 'a sequence is blank'))
  return stop?.length ? stop : undefined
}

/** Whether Claude's limits apply. Other models take more, which a person may rely on, but an agent cannot know. */
function followsClaude(prompt: Prompt): boolean {
  return isLenient(prompt) || claudeNamed(prompt.model) !== undefined
}

export interface ClaudeSampling {
  temperature?: number
  top_p?: number
  top_k?: number
}

/** The sampling settings that Claude takes together. */
export function samplingFor(prompt: Prompt, thinking: Thinking['thinking']): ClaudeSampling {
  const { top_k } = takeSettings(prompt, ['top_k'])
  const claude = claudeNamed(prompt.model)
  const thinks = thinking !== undefined && thinking.type !== 'disabled'
  const takesNone =
    claude?.takesSampling === false || prompt.target.quirks.anthropic_version >= VERSION_WITHOUT_SAMPLING
  if (takesNone || (thinks && followsClaude(prompt))) {
    const reason = takesNone ? 'the model takes no sampling settings' : 'it cannot be combined with reasoning'
    // While it thinks, Claude still takes a `top_p` close to 1.
    const keepsTopP = !takesNone && (prompt.topP ?? 0) >= 0.95
    if (top_k !== undefined) leaveOut(prompt, 'top_k', reason)
    return { top_p: without(prompt, keepsTopP ? ['temperature'] : ['temperature', 'top_p'], reason).topP }
  }
  let { temperature, topP: top_p } = prompt
  if (followsClaude(prompt) && (temperature ?? 0) > 1) temperature = leaveOut(prompt, 'temperature', 'its maximum is 1')
  if (temperature !== undefined && top_p !== undefined) {
    if (top_p === 1) top_p = undefined
    else if (temperature === 1) temperature = undefined
    else if (followsClaude(prompt)) top_p = leaveOut(prompt, 'top_p', 'it cannot be combined with temperature')
  }
  return { temperature, top_p, top_k }
}
