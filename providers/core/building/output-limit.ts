import type { ModelFacts } from '../target.js'
import { isLenient, leaveOut, type Prompt } from './prompt.js'

/** Nearly every model can write this much, so a limit up to here is never clamped. */
const SMALL_LIMIT = 4096
/** From here on, an agent's limit means "as much as the model can". */
const AGENTS_LIMIT = 32000

/** Models that refuse an agent's limit, and are served where no look-up tells theirs. The first match counts. */
const LIMITS_BY_NAME: [RegExp, number][] = [
  [/^gpt-(?:3\.?5|4-turbo|4o-2024-05-13)/, 4096],
  [/^(?:chat)?gpt-4o|^gpt-5.*-chat/, 16384],
  [/^gpt-4\.1/, 32768],
  [/^o[134]\b/, 100000],
  [/claude-3-5-/, 8192],
  [/claude-opus-4(?:-1\b|[-@]2025)/, 32000],
  [/claude-(?:3-7-|[a-z]+-4(?:-5\b|[-@]2025))/, 64000],
  [/gemini-2\.0/, 8192],
  [/gemini-(?:2\.5|3)/, 65535],
  [/amazon\.nova-(?:micro|lite|pro)-v1/, 10000],
  [/amazon\.nova-premier/, 32000],
  [/amazon\.nova-2/, 65535],
  [/meta\.llama3-\d+b/, 2048],
  [/meta\.llama[34]|mistral\.(?:mistral|pixtral)-large|writer\.palmyra/, 8192],
  [/deepseek\.r1/, 32768],
]

/** Whether the limit is one that clients send unasked, and that the model's own may replace. */
export function hasLooseLimit({ request, maxTokens = 0 }: Prompt): boolean {
  return request.translation !== undefined && maxTokens > SMALL_LIMIT
}

/** Whether the model's own output limit would change the one that is sent. */
export function dependsOnModelLimit(prompt: Prompt): boolean {
  return prompt.maxTokens === undefined || hasLooseLimit(prompt)
}

/** The limit to send. An agent asks for the most that its maker's models take, which other models would refuse. */
export function outputLimit(prompt: Prompt, facts: ModelFacts): number | undefined {
  const { maxTokens: asked, target, model } = prompt
  if (asked === undefined) return target.maxTokens ?? facts.maxTokens
  // For native and Chat callers, an upstream's own setting is only the default.
  if (target.maxTokens !== undefined) return isLenient(prompt) ? Math.min(asked, target.maxTokens) : asked
  if (!dependsOnModelLimit(prompt)) return asked
  if (target.quirks.limit_needs_room && isLenient(prompt) && asked >= AGENTS_LIMIT) {
    return leaveOut(prompt, 'max_tokens', 'it may not fit beside the prompt')
  }
  return Math.min(asked, facts.maxTokens ?? LIMITS_BY_NAME.find(([name]) => name.test(model))?.[1] ?? asked)
}
