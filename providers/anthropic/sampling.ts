import { isLenient, leaveOut, type Prompt, without } from '../core/building/prompt.js'
import { claudeNamed } from './models.js'
import type { Thinking } from './thinking.js'

/** From this API version on, no sampling setting is taken. */
const VERSION_WITHOUT_SAMPLING = '2026-10-21'

export interface Sampling {
  temperature?: number
  top_p?: number
  top_k?: number
}

/** The sampling settings that Claude takes together. Other models take more, and a caller who chose them may know. */
export function samplingFor(prompt: Prompt, { thinking }: Thinking, top_k: number | undefined): Sampling {
  const claude = claudeNamed(prompt.model)
  const followsClaude = claude !== undefined || isLenient(prompt)
  const thinks = thinking !== undefined && thinking.type !== 'disabled'
  const takesNone =
    claude?.takesSampling === false || prompt.target.quirks.anthropic_version >= VERSION_WITHOUT_SAMPLING
  if (takesNone || (thinks && followsClaude)) {
    const reason = takesNone ? 'the model takes no sampling settings' : 'it cannot be combined with reasoning'
    // While it thinks, Claude still takes a `top_p` close to 1.
    const keepsTopP = !takesNone && (prompt.topP ?? 0) >= 0.95
    if (top_k !== undefined) leaveOut(prompt, 'top_k', reason)
    return { top_p: without(prompt, keepsTopP ? ['temperature'] : ['temperature', 'top_p'], reason).topP }
  }
  let { temperature, topP: top_p } = prompt
  if (followsClaude && (temperature ?? 0) > 1) temperature = leaveOut(prompt, 'temperature', 'its maximum is 1')
  if (temperature !== undefined && top_p !== undefined) {
    if (top_p === 1) top_p = undefined
    else if (temperature === 1) temperature = undefined
    else if (followsClaude) top_p = leaveOut(prompt, 'top_p', 'it cannot be combined with temperature')
  }
  return { temperature, top_p, top_k }
}
