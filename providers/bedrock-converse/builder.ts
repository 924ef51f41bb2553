import type { Tool, ToolChoice } from '@aws-sdk/client-bedrock-runtime'
import { claudeNamed } from '../anthropic/models.js'
import { claudeLimit, samplingFor, stopSequences } from '../anthropic/sampling.js'
import { fitStrictTools } from '../anthropic/strict-tools.js'
import { thinkingFor } from '../anthropic/thinking.js'
import { cacheMarks } from '../core/building/cache-marks.js'
import { effortOnly, nearestEffort } from '../core/building/effort.js'
import { jsonBytes } from '../core/building/json-bytes.js'
import { outputLimit } from '../core/building/output-limit.js'
import {
  inexpressible,
  isLenient,
  leaveOut,
  type Prompt,
  switchesReasoningOff,
  without,
  withoutStrict,
} from '../core/building/prompt.js'
import type { RequestTool } from '../core/building/prompt-request.js'
import { closedSchema, objectRoot } from '../core/building/schemas.js'
import { takeSettings } from '../core/building/settings.js'
import { splitSystem } from '../core/building/system.js'
import type { ModelFacts } from '../core/target.js'
import { cachePoint, type MessageRules, messagesOf } from './builder-messages.js'
import { type Family, familyOf } from './families.js'
import type { Body, Wire } from './wire.js'

type Settings = Pick<Body, 'inferenceConfig' | 'additionalModelRequestFields'>

export function buildConverse(given: Prompt, facts: ModelFacts): Body {
  const family = familyOf(given.model)
  const prompt = without(fitToFamily(given, family), ['parallel_tool_calls', 'json_mode'], 'it has no such setting')
  // Converse has no tool choice of `none`. A model that is offered no tools cannot call any.
  if (prompt.toolChoice === 'none') {
    if (prompt.extra?.toolConfig) throw inexpressible(prompt, 'tool_choice', '"none" cannot hold back extra.toolConfig')
    prompt.tools = undefined
  }
  const { system, turns } = splitSystem(prompt)
  const offersTools = prompt.tools !== undefined || prompt.extra?.toolConfig !== undefined
  const rules: MessageRules = { prompt, family, marks: cacheMarks(prompt, system, turns), offersTools }
  const instructions = system.flatMap((part) => [{ text: part.text }, ...cachePoint(rules, part, 'system')])
  const tools = prompt.tools?.flatMap((tool) => [toolOf(tool), ...cachePoint(rules, tool, 'tools')])
  return {
    system: instructions.length > 0 ? instructions : undefined,
    messages: messagesOf(turns, rules),
    toolConfig: offersTools ? { tools, toolChoice: toolChoice(prompt, family) } : undefined,
    ...(family.isClaude ? claudeSettings(prompt, facts) : otherSettings(prompt, facts, family)),
    outputConfig: outputConfig(prompt),
  }
}

/** An agent sends the same settings to every model. Other callers chose theirs, and get Bedrock's own answer. */
function fitToFamily(prompt: Prompt, { refuses, isClaude }: Family): Prompt {
  if (!isLenient(prompt)) return prompt
  const rest = without(prompt, refuses, 'the model refuses it')
  if (refuses.includes('strict')) return withoutStrict(rest)
  return isClaude ? fitStrictTools(rest) : rest
}

/** Bedrock refuses an empty description. Most families know no `strict`, so it is sent only when it is true. */
function toolOf({ name, description, parameters, strict }: RequestTool): Wire<Tool> {
  const schema = objectRoot(parameters)
  const json = { type: 'object', ...(strict ? closedSchema(schema) : schema) }
  return {
    toolSpec: { name, description: description || undefined, inputSchema: { json }, strict: strict || undefined },
  }
}

function toolChoice(prompt: Prompt, family: Family): Wire<ToolChoice> | undefined {
  const choice = prompt.toolChoice
  if (choice === undefined || choice === 'none') return undefined
  if (choice === 'auto') return family.takesToolChoice ? { auto: {} } : undefined
  if (!family.takesToolChoice || claudeNamed(prompt.model)?.takesForcedTool === false) {
    return leaveOut(prompt, 'tool_choice', 'the model cannot be forced to call a tool')
  }
  return choice === 'required' ? { any: {} } : { tool: { name: choice.name } }
}

function outputConfig({ outputSchema, request }: Prompt): Body['outputConfig'] {
  if (!outputSchema) return undefined
  const jsonSchema = {
    name: request.output_format?.name ?? 'output',
    description: request.output_format?.description || undefined,
    schema: String(jsonBytes(closedSchema(outputSchema))),
  }
  return { textFormat: { type: 'json_schema', structure: { jsonSchema } } }
}

/** Claude has the rules of Anthropic's own API. It always gets a limit, since Bedrock would stop it at 4096 tokens. */
function claudeSettings(prompt: Prompt, facts: ModelFacts): Settings {
  const maxTokens = claudeLimit(prompt, facts)
  const { thinking, effort } = thinkingFor(prompt, facts, maxTokens)
  const { temperature, top_p, top_k } = samplingFor(prompt, thinking)
  return {
    inferenceConfig: { maxTokens, temperature, topP: top_p, stopSequences: stopSequences(prompt) },
    additionalModelRequestFields: unlessEmpty({ thinking, output_config: effort && { effort }, top_k }),
  }
}

function otherSettings(prompt: Prompt, facts: ModelFacts, family: Family): Settings {
  const { temperature, topP, stop } = prompt
  takeSettings(prompt, [])
  const maxTokens = outputLimit(prompt, facts)
  const takesHigh = !family.highStandsAlone || (maxTokens ?? temperature ?? topP) === undefined
  return {
    inferenceConfig: unlessEmpty({ maxTokens, temperature, topP, stopSequences: stop }),
    additionalModelRequestFields: effortFields(prompt, family, takesHigh),
  }
}

function effortFields(
  prompt: Prompt,
  { effort: spelling, reasonsUnasked }: Family,
  takesHigh: boolean,
): object | undefined {
  if (!prompt.reasoning) return undefined
  if (switchesReasoningOff(prompt) && !reasonsUnasked) return undefined
  if (!spelling) return leaveOut(prompt, 'reasoning', 'lastword knows no reasoning setting for this model')
  const level = nearestEffort(effortOnly(prompt) ?? 'medium', spelling.levels)
  if (!level) return leaveOut(prompt, 'reasoning', 'the model cannot have it switched off')
  if (level !== 'high' || takesHigh) return spelling.spell(level)
  leaveOut(prompt, 'reasoning.effort', 'the model takes "high" only without max_tokens, temperature and top_p')
  return spelling.spell('medium')
}

function unlessEmpty<T extends object>(fields: T): T | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined
}
