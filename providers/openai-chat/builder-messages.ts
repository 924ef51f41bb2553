import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionContentPartImage,
  ChatCompletionContentPartText,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions'
import { type CacheMarks, cacheControl } from '../core/building/cache-marks.js'
import { fileName, fileText, type Media } from '../core/building/media.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import type { CacheMark } from '../core/building/prompt-request.js'
import { joinTexts, type Text, type WithSlices } from '../core/building/text.js'
import {
  flaggedParts,
  type Input,
  mediaOf,
  type Output,
  type ToolResult,
  type Turn,
  textOf,
} from '../core/building/turns.js'
import { dig, type JsonObject } from '../core/json.js'
import { PLACEHOLDER_SIGNATURE } from '../gemini/signature.js'

type Message = WithSlices<ChatCompletionMessageParam>
type ContentPart = WithSlices<ChatCompletionContentPart>
type MarkedText = WithSlices<ChatCompletionContentPartText> & { cache_control: unknown }

const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text']
const AUDIO_FORMATS = new Map<string, 'wav' | 'mp3'>([
  ['audio/wav', 'wav'],
  ['audio/x-wav', 'wav'],
  ['audio/mpeg', 'mp3'],
  ['audio/mp3', 'mp3'],
])
/** Google's own names, which mean its compatible endpoint. Routers prefix them, and sign calls themselves. */
const SIGNING_MODEL = /^(?:models\/)?gemini-[3-9]/

export function messagesOf(turns: Turn[], prompt: Prompt, marks: CacheMarks): Message[] {
  const { user_after_tool, rejected_fields } = prompt.target.quirks
  const takesNames = !rejected_fields.includes('name')
  const messages: Message[] = []
  const addUser = (parts: Input[], name?: string): void => {
    if (!user_after_tool && messages.at(-1)?.role === 'tool') {
      messages.push({ role: 'assistant', content: 'I have the results.' })
    }
    messages.push({ role: 'user', name, content: userContent(parts, prompt, marks) })
  }
  for (const turn of turns) {
    if (turn.role === 'tool') {
      for (const result of turn.results) {
        const content = marked(textOf(flaggedParts(result)), marks.get(result))
        messages.push({ role: 'tool', tool_call_id: result.call.id, content })
      }
      const attached = attachments(turn.results)
      if (attached.length > 0) addUser(attached)
      continue
    }
    const name = takesNames ? turn.name : undefined
    if (turn.role === 'user') addUser(turn.parts, name)
    else if (turn.role === 'assistant') messages.push(assistant(turn.parts, name, prompt, marks))
    else if (markOf(turn.parts, marks))
      messages.push({ role: 'system', name, content: turn.parts.map((part) => markedText(part.text, marks.get(part))) })
    else messages.push({ role: 'system', name, content: textOf(turn.parts) })
  }
  return messages
}

/** A tool message holds text alone, and nothing may stand between the results. */
function attachments(results: ToolResult[]): Input[] {
  const attached: Input[] = []
  for (const { call, parts } of results) {
    for (const [at, media] of mediaOf(parts).entries()) {
      if (at === 0) attached.push({ type: 'text', text: `Attached to the result of ${call.id}:` })
      attached.push(media)
    }
  }
  return attached
}

function markOf(parts: Output[], marks: CacheMarks): CacheMark | undefined {
  const part = marks.size > 0 && parts.findLast((one) => marks.has(one))
  return part ? marks.get(part) : undefined
}

function markedText(text: Text, mark: CacheMark | undefined): MarkedText {
  return { type: 'text', text, cache_control: cacheControl(mark) }
}

function marked(text: Text, mark: CacheMark | undefined): Text | MarkedText[] {
  return mark && text ? [markedText(text, mark)] : text
}

function userContent(parts: Input[], prompt: Prompt, marks: CacheMarks): Text | ContentPart[] {
  if (parts.length === 0) return ''
  if (parts.length === 1 && parts[0]?.type === 'text') return marked(parts[0].text, markOf(parts, marks))
  return parts.map((part) => {
    const mark = marks.get(part)
    return part.type === 'text'
      ? markedText(part.text, mark)
      : { ...mediaPart(part, prompt), cache_control: cacheControl(mark) }
  })
}

function mediaPart(media: Media, prompt: Prompt): ContentPart {
  const { url, inline } = media
  if (media.type === 'image') {
    const detail = media.detail as ChatCompletionContentPartImage.ImageURL['detail']
    // Only Responses has `original`.
    return { type: 'image_url', image_url: { url, detail: media.detail === 'original' ? 'high' : detail } }
  }
  // A file part takes a PDF alone.
  const text = fileText(media)
  if (text !== undefined) return { type: 'text', text: media.name ? `${media.name}:\n${text}` : text }
  const format = AUDIO_FORMATS.get(inline?.mime ?? '')
  if (inline && format) return { type: 'input_audio', input_audio: { data: inline.base64, format } }
  if (prompt.target.quirks.file_part === 'document_url') {
    return { type: 'document_url', document_url: url, document_name: media.name } as unknown as ContentPart
  }
  if (!inline) throw inexpressible(prompt, `${media.field()}.url`, 'a file must be a data: URL')
  return { type: 'file', file: { filename: fileName(media), file_data: url } }
}

function assistant(parts: Output[], name: string | undefined, prompt: Prompt, marks: CacheMarks): Message {
  const text = textOf(parts, '')
  const message: WithSlices<ChatCompletionAssistantMessageParam> = {
    role: 'assistant',
    name,
    content: marked(text, markOf(parts, marks)),
  }
  const isPlain = parts.every((part) => part.type === 'text' && !part.replay)
  if (isPlain && prompt.target.quirks.reasoning_echo !== 'always') return message
  const takesExtra = !prompt.target.quirks.rejected_fields.includes('extra_content')
  const calls = parts.filter((part) => part.type === 'tool_call')
  if (calls.length > 0) {
    message.content ||= null
    const unsigned = SIGNING_MODEL.test(prompt.model)
      ? { google: { thought_signature: PLACEHOLDER_SIGNATURE } }
      : undefined
    message.tool_calls = calls.map((call, at) => ({
      id: call.id,
      type: 'function',
      function: { name: call.name, arguments: call.arguments },
      extra_content: takesExtra ? (call.replay?.extra_content ?? (at === 0 ? unsigned : undefined)) : undefined,
    }))
  }
  const extra_content =
    takesExtra && parts.find((part) => part.type !== 'tool_call' && part.replay?.extra_content)?.replay?.extra_content
  return Object.assign(message, extra_content && { extra_content }, echo(parts, text, prompt))
}

/** Earlier reasoning goes back in the form in which this server sent it. */
function echo(parts: Output[], answer: Text, prompt: Prompt): JsonObject | undefined {
  const { reasoning_echo: mode, rejected_fields } = prompt.target.quirks
  const thoughts = parts.filter((part) => part.type === 'reasoning')
  if (mode === 'never' || (mode === 'as_received' && thoughts.length === 0)) return undefined
  const text = joinTexts(thoughts.map((part) => part.text))
  if (mode === 'always') return text || prompt.tools ? { reasoning_content: text } : undefined
  const source = thoughts.find((part) => part.replay.field)?.replay.field
  if (source === 'thinking') {
    const signature = thoughts.findLast((part) => part.replay.signature)?.replay.signature
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text }], signature }
    return { content: answer ? [thinking, { type: 'text', text: answer }] : [thinking] }
  }
  const details = thoughts.flatMap((part) => part.replay.reasoning_details ?? []).filter(isWholeDetail)
  const field = REASONING_FIELDS.find((name) => name === source && !rejected_fields.includes(name))
  const takesDetails = details.length > 0 && !rejected_fields.includes('reasoning_details')
  return { ...(field && { [field]: text }), reasoning_details: takesDetails ? details : undefined }
}

/** A cut leaves Claude's reasoning without the signature that it needs. */
function isWholeDetail(detail: unknown): boolean {
  const isClaudes = dig(detail, 'type') === 'reasoning.text' && dig(detail, 'format') === 'anthropic-claude-v1'
  return !isClaudes || Boolean(dig(detail, 'signature'))
}
