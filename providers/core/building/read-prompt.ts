import { dig, isObject, type JsonObject } from '../json.js'
import { invalid } from '../rejection.js'
import type { Target } from '../target.js'
import { readConversation } from './conversation.js'
import { hasLooseLimit } from './output-limit.js'
import { isLenient, leaveOut, nameOf, type Prompt, switchesReasoningOff, without, withoutStrict } from './prompt.js'
import type { PromptRequest } from './prompt-request.js'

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
  // Agents send a limit on Chat too, and could not use such a server at all if that were refused.
  if (quirks.rejected_fields.includes('max_tokens') && hasLooseLimit(given)) {
    given.leftOut.add(nameOf(given, 'max_tokens'))
    given.maxTokens = undefined
  }
  const rest = quirks.rejected_fields.includes('strict') ? withoutStrict(given) : given
  const prompt = without(rest, quirks.rejected_fields, 'the server refuses or ignores it')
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
  const asksToThink = prompt.reasoning !== undefined && !switchesReasoningOff(prompt)
  if (quirks.thinks_unasked && isLenient(prompt) && asksToThink && !prompt.model.includes('gpt-oss')) {
    prompt.reasoning = leaveOut(prompt, 'reasoning', 'a model that cannot think would refuse it')
  }
  if (quirks.schema_skips_reasoning && !prompt.reasoning && (prompt.outputSchema || prompt.jsonMode)) {
    prompt.reasoning = { effort: 'none', budget: undefined }
  }
  return prompt
}
