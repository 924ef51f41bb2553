import type { Part as SdkPart } from '@google/genai'
import { RawJson } from '../core/building/json-bytes.js'
import { isTextType, type Media } from '../core/building/media.js'
import { checkLastRole, type Prompt } from '../core/building/prompt.js'
import type { WithSlices } from '../core/building/text.js'
import {
  type Input,
  mediaOf,
  type Output,
  type ToolCall,
  type ToolResult,
  type Turn,
  textOf,
} from '../core/building/turns.js'
import type { JsonObject } from '../core/json.js'
import { mapDefined } from '../core/lists.js'
import { generationOf } from './model-names.js'
import { PLACEHOLDER_SIGNATURE } from './signature.js'

type Part = WithSlices<SdkPart>
type Content = { role: 'user' | 'model'; parts: Part[] }

const MIME_TYPES = new Map(
  Object.entries({
    png: 'image/png',
    jpg: 'image/jpeg',
    jpeg: 'image/jpeg',
    webp: 'image/webp',
    pdf: 'application/pdf',
  }),
)
/** Other media are refused inside a function's response. */
const RESULT_TYPES = ['image/png', 'image/jpeg', 'image/webp', 'application/pdf', 'text/plain']

export function contentsOf(turns: Turn[], prompt: Prompt): Content[] {
  const contents: Content[] = []
  const add = (role: Content['role'], parts: Part[]): void => {
    const last = contents.at(-1)
    // A function call must directly follow a user turn.
    if (role === 'model' && last?.role === role) for (const part of parts) last.parts.push(part)
    else if (parts.length > 0) contents.push({ role, parts })
  }
  // Media in tool results and the need for signatures came with Gemini 3.
  const isModern = generationOf(prompt.model) >= 3
  const isNested = (media: Media): boolean => isModern && RESULT_TYPES.includes(media.inline?.mime ?? '')
  for (const turn of turns) {
    if (turn.role === 'user') add('user', inputParts(turn.parts))
    if (turn.role === 'assistant') add('model', modelParts(turn.parts, isModern, prompt))
    if (turn.role === 'tool') {
      add(
        'user',
        turn.results.map((result) => functionResponse(result, isNested, prompt)),
      )
      add('user', inputParts(turn.results.flatMap(({ parts }) => mediaOf(parts).filter((media) => !isNested(media)))))
    }
  }
  checkLastRole(prompt, contents.at(-1)?.role)
  // A history that was trimmed from its start may open with a call.
  if (contents[0]?.parts.some((part) => part.functionCall))
    contents.unshift({ role: 'user', parts: [{ text: 'Go on.' }] })
  return contents
}

function idOf(call: ToolCall, { target }: Prompt): string | undefined {
  return target.quirks.foreign_call_ids || call.replay?.call_id === call.id ? call.id : undefined
}

function functionResponse(
  { call, parts, isError }: ToolResult,
  isNested: (media: Media) => boolean,
  prompt: Prompt,
): Part {
  const media = mediaOf(parts).filter(isNested).map(mediaPart)
  const response = isError ? { error: textOf(parts) } : { output: textOf(parts) }
  return {
    functionResponse: {
      id: idOf(call, prompt),
      name: call.name,
      response,
      parts: media.length > 0 ? media : undefined,
    },
  }
}

function inputParts(parts: Input[]): Part[] {
  return mapDefined(parts, (part) =>
    part.type !== 'text' ? mediaPart(part) : part.text ? { text: part.text } : undefined,
  )
}

function mediaPart({ inline, url, mime }: Media): Pick<Part, 'inlineData' | 'fileData'> {
  if (inline) {
    // JSON, YAML and the like are refused under their own types.
    const isOtherText = isTextType(inline.mime) && !inline.mime.startsWith('text/')
    return { inlineData: { mimeType: isOtherText ? 'text/plain' : inline.mime, data: inline.base64 } }
  }
  const extension = /^[^?#]*\.(\w+)(?:[?#]|$)/.exec(String(url))?.[1]?.toLowerCase() ?? ''
  return { fileData: { mimeType: mime ?? MIME_TYPES.get(extension), fileUri: url } }
}

function modelParts(outputs: Output[], needsSignature: boolean, prompt: Prompt): Part[] {
  const parts = mapDefined(outputs, (part) => modelPart(part, prompt))
  const firstCall = parts.find((part) => part.functionCall)
  if (firstCall && needsSignature) firstCall.thoughtSignature ??= PLACEHOLDER_SIGNATURE
  return parts
}

function modelPart(part: Output, prompt: Prompt): Part | undefined {
  const { thoughtSignature }: Part = part.replay ?? {}
  switch (part.type) {
    case 'text':
      return part.text || thoughtSignature ? { text: part.text, thoughtSignature } : undefined
    case 'reasoning':
      return thoughtSignature ? { text: part.text, thought: true, thoughtSignature } : undefined
    case 'tool_call': {
      const args = new RawJson(String(part.arguments)) as unknown as JsonObject
      return { functionCall: { id: idOf(part, prompt), name: part.name, args }, thoughtSignature }
    }
    case 'opaque':
      return part.replay
    default:
      return { ...mediaPart(part), thoughtSignature }
  }
}
