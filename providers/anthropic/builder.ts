import type { MessageCreateParamsStreaming, Tool, ToolChoice } from '@anthropic-ai/sdk/resources/messages'
import { type CacheMarks, cacheControl, cacheMarks } from '../core/building/cache-marks.js'
import { leaveOut, type Prompt } from '../core/building/prompt.js'
import type { RequestTool } from '../core/building/prompt-request.js'
import { closedSchema, objectRoot } from '../core/building/schemas.js'
import { splitSystem } from '../core/building/system.js'
import type { WithSlices } from '../core/building/text.js'
import { currentLoop } from '../core/building/turns.js'
import { dig } from '../core/json.js'
import type { ModelFacts } from '../core/target.js'
import { messagesOf, textBlock } from './builder-messages.js'
import { claudeNamed } from './models.js'
import { type ClaudeSampling, claudeLimit, samplingFor, stopSequences } from './sampling.js'
import { fitStrictTools } from './strict-tools.js'
import { thinkingFor, withLooseBinding } from './thinking.js'

/** The SDK describes a later API version, which has no sampling settings. */
type Body = WithSlices<MessageCreateParamsStreaming> & ClaudeSampling

export function buildAnthropic(given: Prompt, facts: ModelFacts): Body {
  const prompt = fitStrictTools(given)
  const { system_messages: rule } = prompt.target.quirks
  const inPlace = rule === 'auto' ? claudeNamed(prompt.model)?.takesSystemInPlace : rule === 'in_place'
  const { system, turns } = splitSystem(prompt, inPlace)
  const marks = cacheMarks(prompt, system, turns)
  const maxTokens = claudeLimit(prompt, facts)
  const { thinking, effort } = thinkingFor(prompt, facts, maxTokens)
  const format = prompt.outputSchema && { type: 'json_schema' as const, schema: closedSchema(prompt.outputSchema) }
  if (prompt.jsonMode) leaveOut(prompt, 'json_mode', 'it needs a schema, so use json_schema')
  return {
    model: prompt.model,
    stream: true,
    max_tokens: maxTokens,
    system: system.length > 0 ? system.map((part) => textBlock(part, marks)) : undefined,
    messages: messagesOf(turns, prompt, marks),
    tools: prompt.tools?.map((tool) => toolOf(tool, marks)),
    tool_choice: toolChoice(prompt),
    ...samplingFor(prompt, thinking),
    stop_sequences: stopSequences(prompt),
    thinking: withLooseBinding(thinking, prompt),
    output_config: effort || format ? { effort, format } : undefined,
    container: containerOf(prompt),
  }
}

/** Bedrock refuses even `strict: false` for some models. */
function toolOf(tool: RequestTool, marks: CacheMarks): WithSlices<Tool> {
  const schema = objectRoot(tool.parameters)
  return {
    name: tool.name,
    description: tool.description ?? undefined,
    input_schema: { type: 'object', ...(tool.strict ? closedSchema(schema) : schema) },
    strict: tool.strict || undefined,
    cache_control: cacheControl(marks.get(tool)),
  }
}

function toolChoice(prompt: Prompt): ToolChoice | undefined {
  let choice = prompt.toolChoice
  if (choice === 'none') return { type: 'none' }
  if (choice && choice !== 'auto' && claudeNamed(prompt.model)?.takesForcedTool === false) {
    choice = leaveOut(prompt, 'tool_choice', 'the model cannot be forced to call a tool')
  }
  const disable_parallel_tool_use = prompt.parallelCalls === false || undefined
  if (typeof choice === 'object') return { type: 'tool', name: choice.name, disable_parallel_tool_use }
  if (choice === undefined && !disable_parallel_tool_use) return undefined
  return { type: choice === 'required' ? 'any' : 'auto', disable_parallel_tool_use }
}

/** Code that waits for a tool's result lives in its container. Containers expire, so a later turn names none. */
function containerOf({ turns }: Prompt): string | undefined {
  let container: string | undefined
  for (const turn of currentLoop(turns)) {
    for (const { replay } of turn.role === 'assistant' ? turn.parts : []) {
      const id = replay && dig(replay, 'container', 'id')
      if (typeof id === 'string') container = id
    }
  }
  return container
}
