import { dig, isObject, type JsonObject } from '../json.js'
import { invalid, type Rejection } from '../rejection.js'
import type { Effort } from '../schema/request.js'
import type { Target } from '../target.js'
import { readConversation } from './conversation.js'
import type { CacheMark, Hints, PromptRequest, RequestTool, Sampling } from './prompt-request.js'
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
  /** The settings that a lenient request has lost, by the route's names. */
  leftOut: Set<string>
}

export function readPrompt(request: PromptRequest, target: Target, model: string): Prompt {
  const { reasoning, tool_choice: choice } = request
  const tools = request.tools?.length ? request.tools : undefined
  const extra = request.extra ?? undefined
  const stop = typeof request.stop === 'string' ? [request.stop] : request.stop
  const hasTools = tools !== undefined || hasProviderTools(extra)
  const caches = request.cache ?? Boolean(target.cache || request.prompt_cache_key)
  const prompt: Prompt = {
    request,
    target,
    model,
    turns: readConversation(request, target),
    tools,
    toolChoice: hasTools ? (choice ?? undefined) : undefined,
    parallelCalls: hasTools ? (request.parallel_tool_calls ?? undefined) : undefined,
    maxTokens: request.max_tokens ?? undefined,
    temperature: request.temperature ?? undefined,
    topP: request.top_p ?? undefined,
    stop: stop?.length ? stop : undefined,
    reasoning: reasoning
      ? { effort: reasoning.effort ?? undefined, budget: reasoning.budget_tokens ?? undefined }
      : undefined,
    outputSchema: request.output_schema ?? undefined,
    jsonMode: (request.json_mode && !request.output_schema) || undefined,
    cache: request.cache_control ?? (caches ? {} : undefined),
    extra,
    leftOut: new Set(),
  }
  return fitToQuirks(checkToolChoice(prompt))
}

/** Tools that the provider runs are declared in `extra`, in the provider's own place. */
function hasProviderTools(extra: JsonObject | undefined): boolean {
  return extra !== undefined && (extra.tools ?? dig(extra, 'toolConfig', 'tools')) !== undefined
}

function checkToolChoice(prompt: Prompt): Prompt {
  const { request, tools, extra } = prompt
  const choice = request.tool_choice
  const isNamed = isObject(choice)
  const hasItsTool = isNamed ? tools?.some((tool) => tool.name === choice.name) : choice !== 'required' || tools
  if (hasItsTool || hasProviderTools(extra)) return prompt
  // On a lenient route, the tool that was meant may be a hosted one that has been left out.
  if (isLenient(prompt)) return { ...prompt, toolChoice: leaveOut(prompt, 'tool_choice', 'its tool is missing') }
  const field = nameOf(prompt, 'tool_choice')
  throw invalid(
    isNamed
      ? `${field}.name "${choice.name}" is not among the tools`
      : `${field} is "required", but there are no tools`,
  )
}

/** A setting that the server would refuse or ignore takes effect in another way, or is left out. */
function fitToQuirks(given: Prompt): Prompt {
  const { quirks } = given.target
  const prompt = without(given, quirks.rejected_fields, 'the server refuses or ignores it')
  const { toolChoice: choice, stop } = prompt
  if (stop && stop.length > quirks.max_stops) {
    prompt.stop = leaveOut(prompt, 'stop', `it takes at most ${quirks.max_stops} sequences`)
  }
  if (quirks.tool_choice === 'ignored' && choice !== undefined) {
    if (choice === 'none') prompt.tools = prompt.parallelCalls = undefined
    else if (choice !== 'auto') leaveOut(prompt, 'tool_choice', 'the server cannot force a tool call')
    prompt.toolChoice = undefined
  }
  if (quirks.tool_choice !== 'any' && typeof choice === 'object') {
    prompt.tools = prompt.tools?.filter((tool) => tool.name === choice.name)
    prompt.toolChoice &&= 'required'
  }
  if (quirks.thinks_unasked && isLenient(prompt) && asksToThink(prompt) && !prompt.model.includes('gpt-oss')) {
    prompt.reasoning = leaveOut(prompt, 'reasoning', 'a model that cannot think would refuse it')
  }
  if (quirks.schema_skips_reasoning && !prompt.reasoning && (prompt.outputSchema || prompt.jsonMode)) {
    prompt.reasoning = { effort: 'none', budget: undefined }
  }
  return prompt
}

function asksToThink({ reasoning }: Prompt): boolean {
  return reasoning !== undefined && reasoning.effort !== 'none' && reasoning.budget !== 0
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

export function isLenient({ request }: Prompt): boolean {
  return request.translation?.lenient === true
}

function nameOf({ request }: Prompt, field: string): string {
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

/** The value with which each sampling setting asks for nothing. */
const NEUTRAL: Sampling = { top_k: undefined, frequency_penalty: 0, presence_penalty: 0, verbosity: 'medium' }
const SAMPLING = Object.keys(NEUTRAL) as (keyof Sampling)[]
const HINTS: (keyof Hints)[] = ['prompt_cache_key', 'service_tier', 'safety_identifier', 'seed']

type Settings = { [K in keyof (Sampling & Hints)]?: NonNullable<(Sampling & Hints)[K]> }

/** The given settings among those that a protocol has. Each builder calls it once, so that the rest is accounted for. */
export function takeSettings<K extends keyof Settings>(prompt: Prompt, fields: readonly K[]): Pick<Settings, K> {
  const { request, target } = prompt
  const taken: JsonObject = {}
  const take = (field: keyof Settings): boolean => {
    if (!fields.includes(field as K) || target.quirks.rejected_fields.includes(field)) return false
    taken[field] = request[field]
    return true
  }
  for (const field of SAMPLING) {
    const asks = request[field] != null && request[field] !== NEUTRAL[field]
    if (asks && !take(field)) leaveOut(prompt, field, 'it has no such setting')
  }
  for (const field of HINTS) {
    // A cache key that is not sent has still taken effect, as a request for marks.
    if (request[field] != null && !take(field) && field !== 'prompt_cache_key') doWithout(prompt, field)
  }
  return taken as Pick<Settings, K>
}

/** For protocols that take no empty message: leaving out the user's last one would turn an answer into a prefill. */
export function checkLastRole(prompt: Prompt, sentRole: string | undefined): void {
  const askedRole = prompt.turns.findLast(({ role }) => role !== 'system')?.role
  if (sentRole === 'user' || (sentRole && askedRole !== 'user')) return
  throw inexpressible(prompt, 'messages', 'it needs a last user message that is not empty')
}
