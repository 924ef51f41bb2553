import { type Static, Type } from '@sinclair/typebox'
import { Places } from '../core/reading/places.js'
import {
  Name,
  OptionalBoolean,
  OptionalObject,
  OptionalString,
  Penalty,
  RawObject,
  Text,
} from '../core/reading/schema.js'
import { Nullish } from '../core/schema/kit.js'
import { MediaUrl } from '../core/schema/messages.js'
import { Request } from '../core/schema/request.js'

const { Object: Open } = Type

const media = {
  inlineData: Nullish(Open({ mimeType: Name, data: Text, displayName: OptionalString })),
  fileData: Nullish(Open({ mimeType: OptionalString, fileUri: MediaUrl, displayName: OptionalString })),
}

export const GeminiPart = Open({
  text: Nullish(Text),
  thought: OptionalBoolean,
  thoughtSignature: OptionalString,
  ...media,
  functionCall: Nullish(Open({ id: OptionalString, name: Name, args: Nullish(RawObject) })),
  functionResponse: Nullish(
    Open({
      id: OptionalString,
      name: OptionalString,
      response: OptionalObject,
      parts: Nullish(Type.Array(Open(media))),
    }),
  ),
})

const Content = Open({ role: OptionalString, parts: Nullish(Type.Array(GeminiPart)) })

const Declaration = Open({
  name: Name,
  description: Nullish(Text),
  parameters: OptionalObject,
  parametersJsonSchema: OptionalObject,
})
export const GeminiTool = Open({ functionDeclarations: Nullish(Type.Array(Declaration)) })

export const ToolConfig = Open({
  functionCallingConfig: Nullish(
    Open({ mode: OptionalString, allowedFunctionNames: Nullish(Type.Array(Type.String())) }),
  ),
})

const { max_tokens, temperature, top_p } = Request.properties

export const GenerationConfig = Open({
  maxOutputTokens: max_tokens,
  temperature,
  topP: top_p,
  topK: Nullish(Type.Number({ minimum: 0 })),
  frequencyPenalty: Penalty,
  presencePenalty: Penalty,
  seed: Nullish(Type.Integer()),
  stopSequences: Nullish(Type.Array(Type.String())),
  candidateCount: Nullish(Type.Integer()),
  responseMimeType: OptionalString,
  responseModalities: Nullish(Type.Array(Type.String())),
  responseSchema: OptionalObject,
  responseJsonSchema: OptionalObject,
  thinkingConfig: Nullish(
    Open({
      includeThoughts: OptionalBoolean,
      thinkingBudget: Nullish(Type.Integer({ minimum: -1 })),
      thinkingLevel: OptionalString,
    }),
  ),
})

/** The fields of a Gemini request that are translated. Each may also be spelt in snake_case. */
export const GeminiRequest = Open({
  contents: Type.Array(Content, { minItems: 1 }),
  systemInstruction: Nullish(Content),
  tools: Nullish(Type.Array(GeminiTool)),
  toolConfig: Nullish(ToolConfig),
  generationConfig: Nullish(GenerationConfig),
})

/** A function's response that has only one of these keys is that text. */
export const RESPONSE_TEXT_KEYS = ['output', 'error', 'result', 'content']

/** `normalize` respells a request after the scan, so arguments must be cut out under every spelling that it takes. */
const PARTS = ['contents[]', 'contents', 'systemInstruction', 'system_instruction'].flatMap((content) => [
  `${content}.parts[]`,
  `${content}.parts`,
])
const inParts = (...fields: string[]): string[] => PARTS.flatMap((part) => fields.map((field) => `${part}.${field}`))

export const GEMINI_PLACES = Places.of({
  text: [
    'systemInstruction.parts[].text',
    'contents[].parts[].text',
    'contents[].parts[].inlineData.data',
    'contents[].parts[].functionResponse.parts[].inlineData.data',
    'tools[].functionDeclarations[].description',
    ...RESPONSE_TEXT_KEYS.map((key) => `contents[].parts[].functionResponse.response.${key}`),
  ],
  raw: inParts('functionCall.args', 'function_call.args'),
  exact: [
    ...inParts('functionResponse.response', 'function_response.response'),
    'tools[].functionDeclarations[].parametersJsonSchema',
    'generationConfig.responseJsonSchema',
  ],
})

export type GeminiPart = Static<typeof GeminiPart>
export type GeminiContent = Static<typeof Content>
export type GenerationConfig = Static<typeof GenerationConfig>
export type GeminiRequest = Static<typeof GeminiRequest>
