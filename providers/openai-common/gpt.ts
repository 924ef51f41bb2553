import { nearestEffort } from '../core/building/effort.js'
import { isLenient, leaveOut, type Prompt, without } from '../core/building/prompt.js'
import type { RequestTool } from '../core/building/prompt-request.js'
import { objectRoot, suitsStrictMode, withoutUnenforced, withProperties } from '../core/building/schemas.js'
import type { Text } from '../core/building/text.js'
import { digestOf } from '../core/digest.js'
import type { JsonObject } from '../core/json.js'
import type { Effort } from '../core/schema/request.js'

// What OpenAI's two wire formats share: its rules for schemas, and what its models refuse.

const REASONING_MODEL = /^(?:gpt-(?:[5-9]|\d\d\b)(?!.*-chat)|o\d)/
const OLDER_MODEL = /^(?:chat)?gpt-[34]/
const MAX_CACHE_KEY = 64

const LEVELS: Effort[] = ['low', 'medium', 'high']
const RECENT_EFFORTS: Effort[] = ['none', ...LEVELS, 'xhigh', 'max']
/** The reasoning models that take other efforts than those. The first match counts. */
const EFFORTS_BY_NAME: [RegExp, Effort[]][] = [
  [/^o\d|^gpt-5(?:\.1)?-codex(?!-max)/, LEVELS],
  [/^gpt-5\.1-codex/, [...LEVELS, 'xhigh']],
  [/^gpt-5(?:-|$)/, ['minimal', ...LEVELS]],
  [/^gpt-5\.1\b/, ['none', ...LEVELS]],
  [/^gpt-5\.[2-5]\b/, ['none', ...LEVELS, 'xhigh']],
  [/-astra\b|^gpt-6\.1-sol/, [...LEVELS, 'xhigh', 'max']],
]

function isReasoningModel({ model }: Prompt): boolean {
  return REASONING_MODEL.test(model)
}

/** Only OpenAI's reasoning models have `verbosity`, which Codex sends to every model. */
export function takesVerbosity(prompt: Prompt): boolean {
  return isReasoningModel(prompt) || !isLenient(prompt)
}

/** An agent sends the same settings to every model. Other callers chose theirs, and get the provider's own answer. */
export function fitToModel(prompt: Prompt): Prompt {
  if (!isLenient(prompt)) return prompt
  if (OLDER_MODEL.test(prompt.model)) return without(prompt, ['reasoning'], 'the model does not reason')
  if (!isReasoningModel(prompt)) return prompt
  const fitted = withOwnEffort(prompt)
  if (fitted.reasoning?.effort === 'none') return fitted
  return without(fitted, ['temperature', 'top_p', 'stop'], 'a reasoning model refuses it')
}

function withOwnEffort(prompt: Prompt): Prompt {
  const { reasoning, model } = prompt
  if (!reasoning?.effort) return prompt
  const levels = EFFORTS_BY_NAME.find(([name]) => name.test(model))?.[1] ?? RECENT_EFFORTS
  const effort = nearestEffort(reasoning.effort, levels)
  if (!effort) leaveOut(prompt, 'reasoning.effort', 'reasoning cannot be switched off')
  return { ...prompt, reasoning: { ...reasoning, effort: effort ?? levels[0] } }
}

export function functionOf(tool: RequestTool, prompt: Prompt) {
  const isOpenAis = isReasoningModel(prompt) || OLDER_MODEL.test(prompt.model)
  const given = isOpenAis ? objectRoot(tool.parameters) : withProperties(tool.parameters)
  const { schema, strict } = tool.strict
    ? enforced(given, prompt, 'tools.strict')
    : { schema: given, strict: tool.strict }
  return {
    name: tool.name,
    description: tool.description ?? undefined,
    parameters: schema,
    strict: strict ?? undefined,
  }
}

export interface SchemaFormat {
  name: string
  description: Text | undefined
  schema: JsonObject
  strict: boolean
}

export function schemaFormat(prompt: Prompt, given: JsonObject): SchemaFormat {
  const { name, description, strict } = prompt.request.output_format ?? {}
  const schema = given.type === 'object' ? withProperties(given) : given
  return {
    name: name ?? 'output',
    description: description ?? undefined,
    ...(strict
      ? enforced(schema, prompt, 'output_format.strict')
      : { schema, strict: strict ?? suitsStrictMode(schema) }),
  }
}

/** Other servers enforce more than OpenAI does, so a schema that no rewriting helps goes as it is. */
function enforced(given: JsonObject, prompt: Prompt, field: string): { schema: JsonObject; strict: boolean } {
  const schema = withoutUnenforced(given)
  if (suitsStrictMode(schema)) return { schema, strict: true }
  if (isLenient(prompt)) leaveOut(prompt, field, 'the schema does not suit strict mode')
  return { schema: given, strict: !isLenient(prompt) }
}

export function fitCacheKey(key: string | undefined): string | undefined {
  return key !== undefined && key.length > MAX_CACHE_KEY ? digestOf(key) : key
}
