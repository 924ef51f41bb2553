import type { ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions'
import { type CacheMarks, cacheControl, cacheMarks } from '../core/building/cache-marks.js'
import { effortOnly } from '../core/building/effort.js'
import { outputLimit } from '../core/building/output-limit.js'
import { leaveOut, type Prompt } from '../core/building/prompt.js'
import { takeSettings } from '../core/building/settings.js'
import { withSystemTurns } from '../core/building/system.js'
import type { WithSlices } from '../core/building/text.js'
import type { Turn } from '../core/building/turns.js'
import type { JsonObject } from '../core/json.js'
import type { ModelFacts } from '../core/target.js'
import { fitCacheKey, fitToModel, functionOf, schemaFormat, takesVerbosity } from '../openai-common/gpt.js'
import { messagesOf } from './builder-messages.js'

/** Other servers have other tiers, and a seed may have more digits than a number holds. */
type Body = WithSlices<Omit<ChatCompletionCreateParamsStreaming, 'service_tier' | 'seed'>>

const SETTINGS = [
  'frequency_penalty',
  'presence_penalty',
  'prompt_cache_key',
  'service_tier',
  'safety_identifier',
  'seed',
] as const

export function buildChat(given: Prompt, facts: ModelFacts): Body {
  const prompt = fitToModel(given)
  const { quirks } = prompt.target
  const { toolChoice: choice, outputSchema: schema } = prompt
  const turns = withSystemTurns(prompt)
  const marks = ownMarks(prompt, turns)
  const maxTokens = outputLimit(prompt, facts)
  const settings = takeSettings(prompt, takesVerbosity(prompt) ? [...SETTINGS, 'verbosity'] : SETTINGS)
  return {
    model: prompt.model,
    stream: true,
    stream_options: quirks.include_usage ? { include_usage: true } : undefined,
    messages: messagesOf(turns, prompt, marks),
    tools: prompt.tools?.map((tool) => ({
      type: 'function',
      function: functionOf(tool, prompt),
      cache_control: cacheControl(marks.get(tool)),
    })),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: { name: choice.name } } : choice,
    parallel_tool_calls: prompt.parallelCalls,
    max_tokens: quirks.limit_field === 'max_tokens' ? maxTokens : undefined,
    max_completion_tokens: quirks.limit_field === 'max_completion_tokens' ? maxTokens : undefined,
    temperature: prompt.temperature,
    top_p: prompt.topP,
    stop: prompt.stop,
    response_format: schema
      ? { type: 'json_schema', json_schema: schemaFormat(prompt, schema) }
      : prompt.jsonMode && { type: 'json_object' },
    ...settings,
    prompt_cache_key: fitCacheKey(settings.prompt_cache_key),
    ...reasoning(prompt),
    ...(quirks.cache_marks && marks.size === 0 && { cache_control: cacheControl(prompt.cache) }),
  }
}

/** Marks go on parts only if the caller put some there. Otherwise one at the top level lets the server place it. */
function ownMarks(prompt: Prompt, turns: Turn[]): CacheMarks {
  if (!prompt.target.quirks.cache_marks) return new Map()
  const own = cacheMarks({ ...prompt, cache: undefined }, [], turns)
  return own.size > 0 && prompt.cache ? cacheMarks(prompt, [], turns) : own
}

function reasoning(prompt: Prompt): JsonObject | undefined {
  if (!prompt.reasoning) return undefined
  const { effort: asked, budget } = prompt.reasoning
  const style = prompt.target.quirks.reasoning_style
  if (style === 'object' && budget !== undefined) {
    if (!asked) return { reasoning: { max_tokens: budget } }
    leaveOut(prompt, 'reasoning.budget_tokens', 'it takes a budget or an effort, not both')
  }
  const effort = effortOnly(prompt)
  const enabled = effort !== 'none'
  const reasoning_effort = enabled ? effort : undefined
  switch (style) {
    case 'effort':
      return { reasoning_effort: effort }
    case 'object':
      return { reasoning: effort ? { effort } : { enabled } }
    case 'toggle':
      return { reasoning: { enabled }, reasoning_effort }
    case 'thinking':
      return { thinking: { type: enabled ? 'enabled' : 'disabled' }, reasoning_effort }
    case 'template':
      return { chat_template_kwargs: { enable_thinking: enabled, reasoning_effort }, reasoning_effort }
  }
}
