import type { ResponseCreateParamsStreaming, ResponseTextConfig } from 'openai/resources/responses/responses'
import { effortOnly } from '../core/building/effort.js'
import { outputLimit } from '../core/building/output-limit.js'
import { leaveOut, type Prompt } from '../core/building/prompt.js'
import { takeSettings } from '../core/building/settings.js'
import { withSystemTurns } from '../core/building/system.js'
import { headOf, type WithSlices } from '../core/building/text.js'
import { digestOf } from '../core/digest.js'
import type { ModelFacts } from '../core/target.js'
import { fitCacheKey, fitToModel, functionOf, schemaFormat, takesVerbosity } from '../openai-common/gpt.js'
import { type InputItem, itemsOf } from './builder-items.js'

const MIN_OUTPUT_TOKENS = 16
const HINTS = ['prompt_cache_key', 'service_tier', 'safety_identifier'] as const

/** Other servers have other tiers. */
type Body = WithSlices<Omit<ResponseCreateParamsStreaming, 'input' | 'service_tier'>> & { input: InputItem[] }

export function buildResponses(given: Prompt, facts: ModelFacts): Body {
  const prompt = fitToModel(given)
  const { toolChoice: choice, outputSchema: schema } = prompt
  if (prompt.stop) leaveOut(prompt, 'stop', 'it has no stop sequences')
  const { verbosity, ...hints } = takeSettings(prompt, takesVerbosity(prompt) ? [...HINTS, 'verbosity'] : HINTS)
  const format: WithSlices<ResponseTextConfig['format']> = schema
    ? { type: 'json_schema', ...schemaFormat(prompt, schema) }
    : prompt.jsonMode && { type: 'json_object' }
  return {
    model: prompt.model,
    stream: true,
    store: false,
    include: ['reasoning.encrypted_content'],
    input: itemsOf(withSystemTurns(prompt), prompt),
    tools: prompt.tools?.map((tool) => {
      const described = functionOf(tool, prompt)
      // Without `strict`, this protocol would turn strict mode on.
      return { type: 'function', ...described, strict: described.strict ?? false }
    }),
    tool_choice: typeof choice === 'object' ? { type: 'function', name: choice.name } : choice,
    parallel_tool_calls: prompt.parallelCalls,
    max_output_tokens: limitOf(prompt, facts),
    temperature: prompt.temperature,
    top_p: prompt.topP,
    reasoning: reasoningOf(prompt),
    text: format || verbosity ? { format, verbosity } : undefined,
    ...hints,
    prompt_cache_key: fitCacheKey(hints.prompt_cache_key),
  }
}

/** The backend finds a cached prompt far more often with a key, so a conversation gets one from the way it begins. */
export function buildCodex(prompt: Prompt, facts: ModelFacts): Body {
  const body = buildResponses(prompt, facts)
  const opening = prompt.turns.slice(0, prompt.turns.findIndex((turn) => turn.role === 'user') + 1)
  const parts = opening.flatMap((turn) => (turn.role === 'tool' ? [] : turn.parts))
  body.prompt_cache_key ??= digestOf(parts.map((part) => (part.type === 'text' ? headOf(part.text) : '')).join('\n'))
  return body
}

/** An agent's tiny limit is a probe, which the least limit serves better than none. */
function limitOf(prompt: Prompt, facts: ModelFacts): number | undefined {
  const limit = outputLimit(prompt, facts)
  if (limit === undefined || limit >= MIN_OUTPUT_TOKENS) return limit
  leaveOut(prompt, 'max_tokens', `its minimum is ${MIN_OUTPUT_TOKENS}`)
  return MIN_OUTPUT_TOKENS
}

function reasoningOf(prompt: Prompt): Body['reasoning'] {
  if (!prompt.reasoning) return undefined
  const effort = effortOnly(prompt)
  // OpenAI refuses summaries to unverified organisations, so they are asked for only where they would be read.
  const isRead = effort !== 'none' && !prompt.request.hides_reasoning && prompt.target.quirks.reasoning_summary
  return { effort, summary: isRead ? 'auto' : undefined }
}
