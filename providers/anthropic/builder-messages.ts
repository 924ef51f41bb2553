import type {
  Base64ImageSource,
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  TextBlockParam,
  ToolUseBlockParam,
} from '@anthropic-ai/sdk/resources/messages'
import { type CacheMarks, cacheControl } from '../core/building/cache-marks.js'
import { RawJson } from '../core/building/json-bytes.js'
import { fileText, type Media } from '../core/building/media.js'
import { checkLastRole, inexpressible, type Prompt } from '../core/building/prompt.js'
import { asUserText } from '../core/building/system.js'
import { isBlank, type WithSlices } from '../core/building/text.js'
import { type Input, mediaOf, type Output, type TextPart, type ToolResult, type Turn } from '../core/building/turns.js'
import { dig, isObjectText } from '../core/json.js'
import { mapDefined } from '../core/lists.js'

type Block = WithSlices<ContentBlockParam>
type TextBlock = WithSlices<TextBlockParam>
type MediaBlock = WithSlices<ImageBlockParam | DocumentBlockParam>
type Message = { role: 'user' | 'assistant'; content: Block[] } | { role: 'system'; content: TextBlock[] }

const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'] satisfies Base64ImageSource['media_type'][]

export function messagesOf(turns: Turn[], prompt: Prompt, marks: CacheMarks): Message[] {
  const messages: Message[] = []
  const add = (role: 'user' | 'assistant', content: Block[]): void => {
    const last = messages.at(-1)
    if (last && last.role !== 'system' && last.role === role) for (const block of content) last.content.push(block)
    else if (content.length > 0) messages.push({ role, content })
  }
  // A system message must stand between a user message and the answer to it, so it waits for that place.
  const waiting: TextBlock[] = []
  const addSystem = (): void => {
    const blocks = waiting.splice(0)
    if (blocks.length > 0 && messages.at(-1)?.role === 'user') messages.push({ role: 'system', content: blocks })
    else
      add(
        'user',
        blocks.map((block) => ({ ...block, text: asUserText(block.text) })),
      )
  }
  for (let at = 0; at < turns.length; at++) {
    const turn = turns[at] as Turn
    if (turn.role === 'system') for (const part of turn.parts) waiting.push(textBlock(part, marks))
    else if (turn.role === 'user') add('user', inputBlocks(turn.parts, prompt, marks))
    else if (turn.role === 'tool') add('user', resultBlocks(turn.results, prompt, marks))
    else {
      const content = answerBlocks(turn.parts, turns[at + 1], marks)
      if (content.length > 0 && waiting.length > 0) addSystem()
      add('assistant', content)
    }
  }
  checkLastRole(prompt, messages.at(-1)?.role)
  addSystem()
  trimPrefill(messages.at(-1))
  return messages
}

/** Anthropic refuses a prefill that ends in white space. */
function trimPrefill(message: Message | undefined): void {
  if (message?.role !== 'assistant') return
  for (let last = message.content.at(-1); last?.type === 'text'; last = message.content.at(-1)) {
    last.text = String(last.text).trimEnd()
    if (last.text !== '') return
    message.content.pop()
  }
}

export function textBlock(part: TextPart, marks: CacheMarks): TextBlock {
  return { type: 'text', text: part.text, cache_control: cacheControl(marks.get(part)) }
}

function isBlankText(part: Output): boolean {
  return part.type === 'text' && isBlank(part.text)
}

function inputBlocks(parts: Input[], prompt: Prompt, marks: CacheMarks): (TextBlock | MediaBlock)[] {
  return mapDefined(parts, (part) => {
    if (part.type === 'text') return isBlank(part.text) ? undefined : textBlock(part, marks)
    return { ...mediaBlock(part, prompt), cache_control: cacheControl(marks.get(part)) }
  })
}

function mediaBlock(media: Media, prompt: Prompt): MediaBlock {
  const { inline, url, name: title } = media
  const refuse = (reason: string): Error => inexpressible(prompt, media.field(), reason)
  if (!inline) {
    if (!prompt.target.quirks.media_urls) throw refuse('it fetches no URLs, so send a data: URL')
    const source = { type: 'url' as const, url }
    return media.type === 'image' ? { type: 'image', source } : { type: 'document', source, title }
  }
  const { mime, base64: data } = inline
  const media_type = IMAGE_TYPES.find((type) => type === mime)
  if (media_type) return { type: 'image', source: { type: 'base64', media_type, data } }
  if (mime === 'application/pdf') return { type: 'document', source: { type: 'base64', media_type: mime, data }, title }
  const text = fileText(media)
  if (text === undefined) throw refuse(`it is ${mime}, and must be JPEG, PNG, GIF, WebP, PDF or text in UTF-8`)
  return { type: 'document', source: { type: 'text', media_type: 'text/plain', data: text }, title }
}

/** An error result must have content, and only text. Its media follow the results. */
function resultBlocks(results: ToolResult[], prompt: Prompt, marks: CacheMarks): Block[] {
  const blocks = results.map((result): Block => {
    const { call, parts, isError } = result
    const content = inputBlocks(isError ? parts.filter((part) => part.type === 'text') : parts, prompt, marks)
    const { toolset_name }: Replayed = call.replay ?? {}
    return {
      type: 'tool_result',
      tool_use_id: call.id,
      toolset_name,
      content: content.length > 0 ? content : isError ? 'Error' : undefined,
      is_error: isError || undefined,
      cache_control: cacheControl(marks.get(result)),
    }
  })
  const media = results.filter((result) => result.isError).flatMap((result) => mediaOf(result.parts))
  return media.length > 0 ? [...blocks, ...inputBlocks(media, prompt, marks)] : blocks
}

function answerBlocks(parts: Output[], next: Turn | undefined, marks: CacheMarks): Block[] {
  // Blank text is refused, but Anthropic's own blocks between cited ones go back as they came.
  const cites = parts.some((part) => part.replay?.citations)
  let content = mapDefined(parts, (part) => (cites || !isBlankText(part) ? outputBlock(part, marks) : undefined))
  // Only Anthropic's own blocks, which have replay data, need what follows.
  if (!parts.some((part) => part.replay)) return content
  content = withoutDeclinedWork(content)
  if (next?.role === 'assistant') return content
  if (next && next.role !== 'tool') content = withoutUnanswered(content)
  // A partial may end in thinking, which no message may.
  while (content.at(-1)?.type.endsWith('thinking')) content.pop()
  return content
}

/** Anthropic refuses the thinking, and the unanswered server calls, of a model that a `fallback` block replaced. */
function withoutDeclinedWork(content: Block[]): Block[] {
  const fallback = content.findLastIndex((block) => dig(block, 'type') === 'fallback')
  if (fallback < 0) return content
  const kept = withoutUnanswered(content.slice(0, fallback)).filter((block) => !block.type.endsWith('thinking'))
  return [...kept, ...content.slice(fallback)]
}

/** A partial may end in a server tool's call without its result. Only a paused turn may be continued that way. */
function withoutUnanswered(content: Block[]): Block[] {
  if (!content.some((block) => block.type.endsWith('_tool_use'))) return content
  const answered = new Set(content.map((block) => dig(block, 'tool_use_id')))
  return content.filter((block) => !block.type.endsWith('_tool_use') || answered.has(dig(block, 'id')))
}

function outputBlock(part: Output, marks: CacheMarks): Block | undefined {
  const { signature, block, input, citations, caller, toolset_name }: Replayed = part.replay ?? {}
  const cache_control = cacheControl(marks.get(part))
  if (part.type === 'text') return part.text ? { type: 'text', text: part.text, citations, cache_control } : undefined
  if (part.type === 'tool_call') {
    const { id, name } = part
    return {
      type: 'tool_use',
      id,
      name,
      input: new RawJson(String(part.arguments)),
      caller,
      toolset_name,
      cache_control,
    }
  }
  // An empty signature is from a server that signs nothing, and takes its thinking back all the same.
  if (part.type === 'reasoning' && signature !== undefined) return { type: 'thinking', thinking: part.text, signature }
  if (typeof block?.type !== 'string') return undefined
  return Object.assign({}, block, typeof input === 'string' && isObjectText(input) && { input: new RawJson(input) })
}

interface Replayed extends Pick<ToolUseBlockParam, 'caller' | 'toolset_name'>, Pick<TextBlockParam, 'citations'> {
  signature?: string
  block?: ContentBlockParam
  input?: unknown
}
