import type { PromptRequest, RequestTool } from '../core/building/prompt-request.js'
import { NO_PARAMETERS } from '../core/building/prompt-request.js'
import type { JsonObject } from '../core/json.js'
import type { RequestReader, Translated } from '../core/reading/api.js'
import { refuseStored, untranslated } from '../core/reading/left-out.js'
import { withPortableNames } from '../core/reading/tool-names.js'
import { invalid } from '../core/rejection.js'
import type { Effort } from '../core/schema/request.js'
import { validator } from '../core/schema/validate.js'
import { geminiPassing, refuseSeveralCandidates } from './pass-request.js'
import { GeminiHistory } from './reader-history.js'
import { camelCase, normalize, toJsonSchema } from './reader-spelling.js'
import { GEMINI_PLACES, GeminiRequest, GeminiTool, GenerationConfig, ToolConfig } from './request-schema.js'

const validate = validator(GeminiRequest, 'The body', invalid)

const STORED = ['cachedContent', 'continuationToken']
const MODES = new Map<string, 'auto' | 'required' | 'none' | undefined>([
  ['MODE_UNSPECIFIED', undefined],
  ['AUTO', 'auto'],
  ['VALIDATED', 'auto'],
  ['ANY', 'required'],
  ['NONE', 'none'],
])
const LEVELS: Effort[] = ['minimal', 'low', 'medium', 'high']
const NAMES = {
  messages: 'contents',
  tool_choice: 'toolConfig.functionCallingConfig',
  max_tokens: 'generationConfig.maxOutputTokens',
  temperature: 'generationConfig.temperature',
  top_p: 'generationConfig.topP',
  top_k: 'generationConfig.topK',
  frequency_penalty: 'generationConfig.frequencyPenalty',
  presence_penalty: 'generationConfig.presencePenalty',
  seed: 'generationConfig.seed',
  stop: 'generationConfig.stopSequences',
  reasoning: 'generationConfig.thinkingConfig',
  'reasoning.effort': 'generationConfig.thinkingConfig.thinkingLevel',
  'reasoning.budget_tokens': 'generationConfig.thinkingConfig.thinkingBudget',
  output_schema: 'generationConfig.responseSchema',
  json_mode: 'generationConfig.responseMimeType',
}

export const geminiReader: RequestReader = {
  places: GEMINI_PLACES,
  passing: geminiPassing,
  read: (body) => translate(body.parse((value) => validate(normalize(value, GeminiRequest)))),
}

function translate(body: GeminiRequest): Translated {
  const config = body.generationConfig ?? {}
  refuseSeveralCandidates(config.candidateCount)
  const leftOut = [
    ...untranslated(body, GeminiRequest).filter((field) => field !== 'model'),
    ...untranslated(config, GenerationConfig, 'generationConfig.'),
    ...untranslated(body.toolConfig, ToolConfig, 'toolConfig.'),
    ...(body.tools ?? []).flatMap((tool) => untranslated(tool, GeminiTool)),
  ]
  if (config.responseModalities?.some((modality) => modality.toUpperCase() !== 'TEXT'))
    leftOut.push('generationConfig.responseModalities')
  refuseStored(leftOut.map(camelCase), STORED)
  const format = formatOf(config)
  // OpenAI's JSON mode refuses a prompt that lacks the word, and Claude has no such mode at all.
  if (format.json_mode) {
    body.systemInstruction = { parts: [...(body.systemInstruction?.parts ?? []), { text: 'Answer in JSON.' }] }
  }
  const { transcript } = new GeminiHistory(body)
  const request: PromptRequest = {
    messages: transcript.messages,
    ...toolsOf(body),
    max_tokens: config.maxOutputTokens,
    temperature: config.temperature,
    top_p: config.topP,
    top_k: config.topK,
    frequency_penalty: config.frequencyPenalty,
    presence_penalty: config.presencePenalty,
    seed: config.seed,
    stop: config.stopSequences,
    reasoning: reasoningOf(config),
    hides_reasoning: !config.thinkingConfig?.includeThoughts,
    ...format,
    translation: { lenient: true, names: NAMES, locate: transcript.locate },
  }
  return withPortableNames({ request, leftOut, reply: {} })
}

function toolsOf({ tools: groups, toolConfig }: GeminiRequest): Pick<PromptRequest, 'tools' | 'tool_choice'> {
  const { mode: given, allowedFunctionNames } = toolConfig?.functionCallingConfig ?? {}
  const mode = given?.toUpperCase() ?? 'MODE_UNSPECIFIED'
  if (!MODES.has(mode)) throw invalid(`${NAMES.tool_choice}.mode must be one of: AUTO, ANY, NONE, VALIDATED`)
  const tools = (groups ?? [])
    .flatMap((group) => group.functionDeclarations ?? [])
    .map(({ name, description, parameters, parametersJsonSchema }): RequestTool => {
      const schema = parametersJsonSchema ?? parameters ?? NO_PARAMETERS
      return { name, description, parameters: toJsonSchema(schema) }
    })
  const allowed = new Set(allowedFunctionNames)
  const [name] = allowed
  if (name && allowed.size === 1 && mode === 'ANY') return { tools, tool_choice: { name } }
  return { tools: name ? tools.filter((tool) => allowed.has(tool.name)) : tools, tool_choice: MODES.get(mode) }
}

function reasoningOf({ thinkingConfig }: GenerationConfig): PromptRequest['reasoning'] {
  const { thinkingLevel, thinkingBudget: budget, includeThoughts } = thinkingConfig ?? {}
  const level = thinkingLevel?.toLowerCase()
  if (level && level !== 'thinking_level_unspecified') {
    const effort = LEVELS.find((known) => known === level)
    if (!effort) throw invalid(`${NAMES['reasoning.effort']} must be one of: ${LEVELS.join(', ')}`)
    return { effort }
  }
  if (budget === 0) return { effort: 'none' }
  if (budget && budget > 0) return { budget_tokens: budget }
  // A budget of -1 lets the model decide.
  return budget || includeThoughts ? {} : undefined
}

function formatOf(config: GenerationConfig): { output_schema?: JsonObject; json_mode?: boolean } {
  const { responseMimeType: type, responseModalities: modalities } = config
  if (modalities?.length && !modalities.some((modality) => modality.toUpperCase() === 'TEXT')) {
    throw invalid('generationConfig.responseModalities cannot be translated: it must include TEXT')
  }
  if (type && type !== 'application/json' && type !== 'text/plain') {
    throw invalid(`${NAMES.json_mode} cannot be translated: it must be text/plain or application/json`)
  }
  const schema = config.responseJsonSchema ?? config.responseSchema
  return schema ? { output_schema: toJsonSchema(schema) } : { json_mode: type === 'application/json' }
}
