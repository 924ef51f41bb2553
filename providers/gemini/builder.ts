import type {
  Content,
  FunctionCallingConfigMode,
  GenerationConfig,
  Part,
  ThinkingConfig,
  ThinkingLevel,
  Tool,
  ToolConfig,
} from '@google/genai'
import { BUDGETS } from '../core/building/effort.js'
import { RawJson } from '../core/building/json-bytes.js'
import type { Media } from '../core/building/media.js'
import { checkLastRole, inexpressible, type Prompt } from '../core/building/prompt.js'
import { splitSystem } from '../core/building/system.js'
import { type Input, mediaOf, type Output, type ToolResult, type Turn, textOf } from '../core/building/turns.js'
import type { ModelFacts } from '../core/protocol.js'

/** Gemini 3 wants a signature on each step's first call, and documents this one for calls that it did not make. */
const PLACEHOLDER_SIGNATURE = 'skip_thought_signature_validator'

const MODES = { auto: 'AUTO', none: 'NONE', required: 'ANY' } as const
const LEVELS = { minimal: 'minimal', low: 'low', medium: 'medium', high: 'high', xhigh: 'high', max: 'high' } as const
const MIME_TYPES = new Map(
  Object.entries({
    png: 'image/png',
    jpg: 'image/jpeg',
    jpeg: 'image/jpeg',
    webp: 'image/webp',
    pdf: 'application/pdf',
  }),
)

/** The SDK has types for the pieces, but arranges them differently from the wire. */
interface Body {
  systemInstruction: Content | undefined
  contents: Content[]
  tools: Tool[] | undefined
  toolConfig: ToolConfig | undefined
  generationConfig: GenerationConfig | undefined
}

export function buildGemini(prompt: Prompt, facts: ModelFacts): Body {
  if (prompt.parallelCalls === false) throw inexpressible(prompt, 'parallel_tool_calls', 'it cannot be switched off')
  const system = splitSystem(prompt).system.map((part) => part.text)
  const functionDeclarations = prompt.tools?.map(({ name, description, parameters }) => ({
    name,
    description: description ?? undefined,
    parametersJsonSchema: parameters,
  }))
  const config: GenerationConfig = {
    maxOutputTokens: prompt.maxTokens ?? facts.maxTokens,
    temperature: prompt.temperature,
    topP: prompt.topP,
    stopSequences: prompt.stop,
    responseMimeType: prompt.outputSchema && 'application/json',
    responseJsonSchema: prompt.outputSchema,
    thinkingConfig: thinkingConfig(prompt),
  }
  return {
    systemInstruction: system.length > 0 ? { parts: system.map((text) => ({ text })) } : undefined,
    contents: contentsOf(prompt),
    tools: functionDeclarations && [{ functionDeclarations }],
    toolConfig: toolConfig(prompt),
    generationConfig: Object.values(config).some((value) => value !== undefined) ? config : undefined,
  }
}

/**
 * Thinking levels, media in tool results and the need for signatures came with Gemini 3, and the preflight does not
 * tell the generation.
 */
function isBeforeGemini3(model: string): boolean {
  return /gemini-[12]\b/.test(model)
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

function thinkingConfig(prompt: Prompt): ThinkingConfig | undefined {
  if (!prompt.reasoning) return undefined
  const { effort, budget } = prompt.reasoning
  if (effort && budget !== undefined) {
    throw inexpressible(prompt, 'reasoning.budget_tokens', 'it takes a budget or an effort, not both')
  }
  if (effort === 'none' || budget === 0) return { thinkingBudget: 0 }
  if (!effort) return { includeThoughts: true, thinkingBudget: budget }
  const { thinking } = prompt.target.quirks
  if (thinking === 'auto' ? isBeforeGemini3(prompt.model) : thinking === 'budget') {
    return { includeThoughts: true, thinkingBudget: BUDGETS[effort] }
  }
  // The SDK spells levels in capitals, and the REST reference in lower case. The API takes both.
  const level: Lowercase<`${ThinkingLevel}`> = LEVELS[effort]
  return { includeThoughts: true, thinkingLevel: level as ThinkingLevel }
}

function contentsOf(prompt: Prompt): Content[] {
  const contents: Content[] = []
  const add = (role: string, parts: Part[]): void => {
    const last = contents.at(-1)
    // A function call must directly follow a user turn.
    if (role === 'model' && last?.role === role) for (const part of parts) last.parts?.push(part)
    else if (parts.length > 0) contents.push({ role, parts })
  }
  const isModern = !isBeforeGemini3(prompt.model)
  const isNested = (media: Media): boolean => isModern && media.inline !== undefined
  for (const turn of prompt.turns) {
    if (turn.role === 'user') add('user', inputParts(turn.parts))
    if (turn.role === 'assistant') add('model', modelParts(turn, isModern))
    if (turn.role === 'tool') {
      add(
        'user',
        turn.results.map((result) => functionResponse(result, isNested)),
      )
      add('user', inputParts(turn.results.flatMap(({ parts }) => mediaOf(parts).filter((media) => !isNested(media)))))
    }
  }
  checkLastRole(prompt, contents.at(-1)?.role)
  return contents
}

function functionResponse({ call, parts, isError }: ToolResult, isNested: (media: Media) => boolean): Part {
  const media = mediaOf(parts).filter(isNested).map(mediaPart)
  const response = isError ? { error: textOf(parts) } : { output: textOf(parts) }
  return { functionResponse: { id: call.id, name: call.name, response, parts: media.length > 0 ? media : undefined } }
}

function inputParts(parts: Input[]): Part[] {
  return parts.flatMap((part) => (part.type !== 'text' ? mediaPart(part) : part.text ? { text: part.text } : []))
}

function mediaPart({ inline, url }: Media): Pick<Part, 'inlineData' | 'fileData'> {
  if (inline) return { inlineData: { mimeType: inline.mime, data: inline.base64 } }
  const extension = /^[^?#]*\.(\w+)(?:[?#]|$)/.exec(url)?.[1]?.toLowerCase() ?? ''
  return { fileData: { mimeType: MIME_TYPES.get(extension), fileUri: url } }
}

function modelParts(turn: Turn & { role: 'assistant' }, needsSignature: boolean): Part[] {
  const parts = turn.parts.flatMap((part) => modelPart(part) ?? [])
  const firstCall = parts.find((part) => part.functionCall)
  if (firstCall && needsSignature) firstCall.thoughtSignature ??= PLACEHOLDER_SIGNATURE
  return parts
}

function modelPart(part: Output): Part | undefined {
  const { thoughtSignature }: Part = part.replay ?? {}
  switch (part.type) {
    case 'text':
      return part.text || thoughtSignature ? { text: part.text, thoughtSignature } : undefined
    case 'reasoning':
      return { text: part.text, thought: true, thoughtSignature }
    case 'tool_call':
      return {
        functionCall: { id: part.id, name: part.name, args: new RawJson(String(part.arguments)) },
        thoughtSignature,
      }
    case 'opaque':
      return part.replay
    default:
      return { ...mediaPart(part), thoughtSignature }
  }
}
