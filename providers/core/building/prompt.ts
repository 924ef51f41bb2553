import type { JsonObject } from '../json.js'
import { invalid, type Rejection } from '../rejection.js'
import type { Effort } from '../schema/request.js'
import type { Target } from '../target.js'
import type { CacheMark, PromptRequest, RequestTool } from './prompt-request.js'
import type { Turn } from './turns.js'

/** A request as builders take it: checked, with `undefined` for whatever must not be sent. */
export interface Prompt {
  /** For the settings that few protocols have. Builders get them with `takeSettings`. */
  request: PromptRequest
  target: Target
  model: string
  turns: Turn[]
  tools: RequestTool[] | undefined
  toolChoice: NonNullable<PromptRequest['tool_choice']> | undefined
  parallelCalls: boolean | undefined
  /** As the caller gave it. Builders send `outputLimit(prompt, facts)`. */
  maxTokens: number | undefined
  temperature: number | undefined
  topP: number | undefined
  stop: string[] | undefined
  reasoning: { effort: Effort | undefined; budget: number | undefined } | undefined
  outputSchema: JsonObject | undefined
  jsonMode: true | undefined
  /** Asks for marks at the usual places. The caller's own marks are on the tools and parts. */
  cache: CacheMark | undefined
  extra: JsonObject | undefined
  /** The settings that the request has lost, by the route's names. */
  leftOut: Set<string>
}

/** Each setting that a server or a model may refuse: where a prompt has it, and a value that asks for nothing. */
const REFUSABLE = new Map<string, { key: keyof Prompt; neutral?: unknown }>([
  ['max_tokens', { key: 'maxTokens' }],
  ['temperature', { key: 'temperature', neutral: 1 }],
  ['top_p', { key: 'topP', neutral: 1 }],
  ['stop', { key: 'stop' }],
  ['parallel_tool_calls', { key: 'parallelCalls', neutral: true }],
  ['reasoning', { key: 'reasoning' }],
  ['output_schema', { key: 'outputSchema' }],
  ['json_mode', { key: 'jsonMode' }],
])

/** The prompt without these settings. Those that asked for something go through `leaveOut`. */
export function without(prompt: Prompt, fields: readonly string[], reason: string): Prompt {
  let rest = prompt
  for (const field of fields) {
    const { key, neutral } = REFUSABLE.get(field) ?? {}
    if (!key || prompt[key] === undefined) continue
    if (prompt[key] !== neutral) leaveOut(prompt, field, reason)
    rest = { ...rest, [key]: undefined }
  }
  return rest
}

/** An agent's strict tools as plain ones. Other callers chose strictness, and get the provider's own answer. */
export function withoutStrict(prompt: Prompt): Prompt {
  if (!isLenient(prompt) || !prompt.tools?.some((tool) => tool.strict)) return prompt
  doWithout(prompt, 'tools.strict')
  return { ...prompt, tools: prompt.tools.map((tool) => ({ ...tool, strict: undefined })) }
}

/** Whether the request asks for no reasoning, by its effort or by its budget. */
export function switchesReasoningOff({ reasoning }: Prompt): boolean {
  return reasoning?.effort === 'none' || reasoning?.budget === 0
}

export function isLenient({ request }: Prompt): boolean {
  return request.translation?.lenient === true
}

/** The route's own name for a setting. */
export function nameOf({ request }: Prompt, field: string): string {
  return request.translation?.names?.[field] ?? field
}

/** The rejection for what cannot be sent and would change the conversation if it were left out. */
export function inexpressible(prompt: Prompt, field: string, reason: string): Rejection {
  const { name, protocol } = prompt.target
  return invalid(`${nameOf(prompt, field)} cannot be sent to the upstream "${name}" (${protocol}): ${reason}`)
}

/** Notes a setting that the target does without, and for which no request is refused. */
export function doWithout(prompt: Prompt, field: string): undefined {
  return isLenient(prompt) ? leaveOut(prompt, field, '') : undefined
}

/** Notes a setting that the target cannot take, or refuses the request if it is not lenient. */
export function leaveOut(prompt: Prompt, field: string, reason: string): undefined {
  if (!isLenient(prompt)) throw inexpressible(prompt, field, reason)
  prompt.leftOut.add(nameOf(prompt, field))
  return undefined
}

/** For protocols that take no empty message: leaving out the user's last one would turn an answer into a prefill. */
export function checkLastRole(prompt: Prompt, sentRole: string | undefined): void {
  const askedRole = prompt.turns.findLast(({ role }) => role !== 'system')?.role
  if (sentRole === 'user' || (sentRole && askedRole !== 'user')) return
  throw inexpressible(prompt, 'messages', 'it needs a last user message that is not empty')
}
