import { isObject, type JsonObject } from '../json.js'
import type { Target } from '../protocol.js'
import { invalid, type Rejection } from '../rejection.js'
import type { Effort, Request, Tool } from '../schema/request.js'
import { readConversation, type Turn } from './conversation.js'

/** A request as builders take it: checked, with `undefined` for whatever must not be sent. */
export interface Prompt {
  target: Target
  model: string
  turns: Turn[]
  tools: Tool[] | undefined
  toolChoice: NonNullable<Request['tool_choice']> | undefined
  parallelCalls: boolean | undefined
  maxTokens: number | undefined
  temperature: number | undefined
  topP: number | undefined
  stop: string[] | undefined
  reasoning: { effort: Effort | undefined; budget: number | undefined } | undefined
  outputSchema: JsonObject | undefined
  cache: boolean
  extra: JsonObject | undefined
}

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

export function readPrompt(request: Request, target: Target, model: string): Prompt {
  const { reasoning, tool_choice: choice } = request
  const tools = request.tools?.length ? request.tools : undefined
  const extra = request.extra ?? undefined
  const stop = typeof request.stop === 'string' ? [request.stop] : request.stop
  // Provider-run tools are declared in `extra`.
  const hasTools = tools !== undefined || extra?.tools !== undefined
  if (choice === 'required' && !hasTools) throw invalid('tool_choice is "required", but there are no tools')
  if (isObject(choice) && !extra?.tools && !tools?.some((tool) => tool.name === choice.name)) {
    throw invalid(`tool_choice.name "${choice.name}" is not among the tools`)
  }
  return {
    target,
    model,
    turns: readConversation(request.messages, target),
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
    cache: request.cache === true,
    extra,
  }
}

export function inexpressible({ target }: Prompt, field: string, reason: string): Rejection {
  return invalid(`${field} cannot be sent to the upstream "${target.name}" (${target.protocol}): ${reason}`)
}

/** For protocols that take no empty message: leaving out the user's last one would turn an answer into a prefill. */
export function checkLastRole(prompt: Prompt, sentRole: string | undefined): void {
  const askedRole = prompt.turns.findLast(({ role }) => role !== 'system')?.role
  if (sentRole === 'user' || (sentRole && askedRole !== 'user')) return
  throw inexpressible(prompt, 'messages', 'it needs a last user message that is not empty')
}
