import { tokens } from '../core/decoding/token-counts.js'
import { dig, type JsonObject } from '../core/json.js'
import type { Effort } from '../core/schema/request.js'
import type { ModelFacts } from '../core/target.js'

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] satisfies Effort[]

/** What a Claude's name tells. The look-up does not tell the fields below, and clouds have no look-up. */
export interface Claude extends ModelFacts {
  takesSampling: boolean
  takesForcedTool: boolean
  takesSystemInPlace: boolean
  /** Its signatures cover the instructions, the tools and all earlier messages. */
  bindsThinking?: boolean
}

/** The newest first. Each row holds from its version on. */
const GENERATIONS: (Partial<Claude> & { from: number })[] = [
  {
    from: 5.5,
    takesBudget: false,
    takesSampling: false,
    takesSystemInPlace: true,
    bindsThinking: true,
    canDisableThinking: false,
    takesForcedTool: false,
  },
  { from: 4.7, takesBudget: false, takesSampling: false },
  { from: 4.6, efforts: ['low', 'medium', 'high', 'max'] },
  { from: 3.7, thinking: 'budget', efforts: [] },
  { from: 0, thinking: 'none', efforts: [] },
]

/** Reads names such as `claude-opus-5-5`, `claude-3-7-sonnet` and `us.anthropic.claude-haiku-4-5-20251001-v1:0`. */
export function claudeNamed(model: string): Claude | undefined {
  const [, line, major, minor = 0] = /claude-(?:([a-z]+)-)?(\d\d?)(?:[-.](\d))?(?!\d)/.exec(model) ?? []
  if (!major) return undefined
  const named = Number(`${major}.${minor}`)
  // Fable 5.1 has the rules that the other lines have from 5.5.
  const version = line === 'fable' && named >= 5.1 ? Math.max(named, 5.5) : named
  return {
    thinking: 'level',
    takesSampling: true,
    takesForcedTool: true,
    takesSystemInPlace: false,
    ...GENERATIONS.find(({ from }) => version >= from),
    ...(line === 'haiku' && { canDisableThinking: true, takesForcedTool: true }),
  }
}

/** Reads the look-up's reply. What it does not mention is not known. */
export function readModel(body: JsonObject): ModelFacts {
  const supports = (...path: string[]): boolean | undefined => {
    const supported = dig(body, 'capabilities', ...path, 'supported')
    return typeof supported === 'boolean' ? supported : undefined
  }
  const [adaptive, enabled, disabled] = ['adaptive', 'enabled', 'disabled'].map((type) =>
    supports('thinking', 'types', type),
  )
  const cannotThink = supports('thinking') === false || (adaptive === false && enabled === false)
  const efforts = EFFORTS.filter((effort) => supports('effort', effort))
  return {
    maxTokens: tokens(body.max_tokens) || undefined,
    thinking: adaptive ? 'level' : enabled ? 'budget' : cannotThink ? 'none' : undefined,
    takesBudget: enabled,
    canDisableThinking: disabled,
    efforts: efforts.length > 0 || supports('effort') === false ? efforts : undefined,
  }
}
