import type { Content, FunctionCallingConfigMode, GenerationConfig, Tool, ToolConfig } from '@google/genai'
import { RawJson } from '../core/building/json-bytes.js'
import { outputLimit } from '../core/building/output-limit.js'
import { leaveOut, type Prompt } from '../core/building/prompt.js'
import { takeSettings } from '../core/building/settings.js'
import { splitSystem } from '../core/building/system.js'
import type { WithSlices } from '../core/building/text.js'
import type { Turn } from '../core/building/turns.js'
import type { ModelFacts } from '../core/target.js'
import { contentsOf } from './builder-contents.js'
import { thinkingConfig } from './thinking.js'

const MODES = { auto: 'AUTO', none: 'NONE', required: 'ANY' } as const

/** The SDK has types for the pieces, but arranges them differently from the wire. */
type Body = WithSlices<{
  systemInstruction: Content | undefined
  contents: Content[]
  tools: Tool[] | undefined
  toolConfig: ToolConfig | undefined
  generationConfig: GenerationConfig | undefined
  continuationToken: string | undefined
}>

export function buildGemini(prompt: Prompt, facts: ModelFacts): Body {
  if (prompt.parallelCalls === false) leaveOut(prompt, 'parallel_tool_calls', 'it cannot be switched off')
  const { system, turns } = splitSystem(prompt)
  const functionDeclarations = prompt.tools?.map(({ name, description, parameters }) => ({
    name,
    description: description ?? undefined,
    parametersJsonSchema: parameters,
  }))
  const settings = takeSettings(prompt, ['top_k', 'frequency_penalty', 'presence_penalty', 'seed'])
  const config: GenerationConfig = {
    maxOutputTokens: outputLimit(prompt, facts),
    temperature: prompt.temperature,
    topP: prompt.topP,
    topK: settings.top_k,
    frequencyPenalty: settings.frequency_penalty,
    presencePenalty: settings.presence_penalty,
    seed: fitSeed(settings.seed),
    stopSequences: prompt.stop,
    responseMimeType: (prompt.outputSchema ?? prompt.jsonMode) && 'application/json',
    responseJsonSchema: prompt.outputSchema,
    thinkingConfig: thinkingConfig(prompt),
  }
  // An unfinished answer is resumed by the request that began it, and its latest token.
  const continuationToken = continuationTokenOf(turns.at(-1))
  while (continuationTokenOf(turns.at(-1))) turns.pop()
  return {
    systemInstruction: system.length > 0 ? { parts: system.map(({ text }) => ({ text })) } : undefined,
    contents: contentsOf(turns, prompt),
    tools: functionDeclarations && [{ functionDeclarations }],
    toolConfig: toolConfig(prompt),
    generationConfig: Object.values(config).some((value) => value !== undefined) ? config : undefined,
    continuationToken,
  }
}

/** Gemini's seed has 32 bits. Any seed serves, so long as the same one always gives the same. */
function fitSeed(seed: number | RawJson | undefined): number | undefined {
  return seed === undefined ? undefined : Number(seed instanceof RawJson ? seed.source : seed) | 0
}

function continuationTokenOf(turn: Turn | undefined): string | undefined {
  const part = turn?.role === 'assistant' ? turn.parts.findLast((one) => one.replay?.continuationToken) : undefined
  return [part?.replay?.continuationToken].flat().findLast((token) => typeof token === 'string')
}

function toolConfig({ toolChoice: choice, tools }: Prompt): ToolConfig | undefined {
  const strict = (choice ?? 'auto') === 'auto' && tools?.some((tool) => tool.strict)
  const named = typeof choice === 'object'
  const mode: `${FunctionCallingConfigMode}` | undefined = strict
    ? 'VALIDATED'
    : named
      ? 'ANY'
      : choice && MODES[choice]
  if (!mode) return undefined
  const allowedFunctionNames = named ? [choice.name] : undefined
  return { functionCallingConfig: { mode: mode as FunctionCallingConfigMode, allowedFunctionNames } }
}
