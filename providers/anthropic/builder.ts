import type {
  Base64ImageSource,
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  TextBlockParam,
  Tool,
  ToolChoice,
  ToolUseBlockParam,
} from '@anthropic-ai/sdk/resources/messages'
import { RawJson } from '../core/building/json-bytes.js'
import { checkLastRole, inexpressible, type Prompt } from '../core/building/prompt.js'
import { splitSystem } from '../core/building/system.js'
import type { Input, Output, Turn } from '../core/building/turns.js'
import { dig, isObjectText } from '../core/json.js'
import type { ModelFacts } from '../core/protocol.js'
import { thinkingFor } from './thinking.js'

/** For servers that do not tell a model's limit. */
const FALLBACK_MAX_TOKENS = 32768

/** The SDK describes a later API version, which has no sampling settings. */
type Body = MessageCreateParamsStreaming & { temperature?: number; top_p?: number }
type Message = MessageParam & { content: ContentBlockParam[] }
type InputBlock = TextBlockParam | ImageBlockParam | DocumentBlockParam

export function buildAnthropic(prompt: Prompt, facts: ModelFacts): Body {
  const maxTokens = prompt.maxTokens ?? facts.maxTokens ?? FALLBACK_MAX_TOKENS
  const { thinking, effort } = thinkingFor(prompt, facts, maxTokens)
  const format = prompt.outputSchema && { type: 'json_schema' as const, schema: prompt.outputSchema }
  const system = splitSystem(prompt)
    .system.map((part) => part.text)
    .map((text): TextBlockParam => ({ type: 'text', text }))
  const messages = messagesOf(prompt)
  const tools = prompt.tools?.map(
    ({ name, description, parameters, strict }): Tool => ({
      name,
      description: description ?? undefined,
      input_schema: { type: 'object', ...parameters },
      strict: strict ?? undefined,
    }),
  )
  if (prompt.cache) {
    // One mark after what rarely changes, and one at the end for the next turn.
    const last = messages.findLast((message) => message.role === 'user')?.content.at(-1)
    for (const block of [system.at(-1) ?? tools?.at(-1), last]) {
      if (block) Object.assign(block, { cache_control: { type: 'ephemeral' } })
    }
  }
  return {
    model: prompt.model,
    stream: true,
    max_tokens: maxTokens,
    system: system.length > 0 ? system : undefined,
    messages,
    tools,
    tool_choice: toolChoice(prompt),
    temperature: prompt.temperature,
    top_p: prompt.topP,
    stop_sequences: prompt.stop,
    thinking,
    output_config: effort || format ? { effort, format } : undefined,
  }
}

function toolChoice({ toolChoice: choice, parallelCalls }: Prompt): ToolChoice | undefined {
  const disable_parallel_tool_use = parallelCalls === false || undefined
  if (choice === 'none') return { type: 'none' }
  if (typeof choice === 'object') return { type: 'tool', name: choice.name, disable_parallel_tool_use }
  if (choice === undefined && !disable_parallel_tool_use) return undefined
  return { type: choice === 'required' ? 'any' : 'auto', disable_parallel_tool_use }
}

function messagesOf(prompt: Prompt): Message[] {
  const messages: Message[] = []
  for (const [at, turn] of prompt.turns.entries()) {
    const role = turn.role === 'assistant' ? 'assistant' : 'user'
    const content = blocks(turn, prompt.turns[at + 1], prompt)
    const last = messages.at(-1)
    if (last?.role === role) for (const block of content) last.content.push(block)
    else if (content.length > 0) messages.push({ role, content })
  }
  checkLastRole(prompt, messages.at(-1)?.role)
  return messages
}

function blocks(turn: Turn, next: Turn | undefined, prompt: Prompt): ContentBlockParam[] {
  switch (turn.role) {
    case 'system':
      return []
    case 'user':
      return inputBlocks(turn.parts, prompt)
    case 'assistant': {
      // Blank text is refused, but Anthropic's own blocks between cited ones go back as they came.
      const cites = turn.parts.some((part) => part.replay?.citations)
      const content = turn.parts.flatMap((part) => ((cites || !isBlank(part)) && outputBlock(part)) || [])
      if (next?.role === 'assistant') return content
      return withoutLastThoughts(next?.role === 'user' ? withoutUnanswered(content) : content)
    }
    case 'tool':
      return turn.results.map(({ call, parts, isError }) => {
        const content = inputBlocks(parts, prompt)
        return {
          type: 'tool_result',
          tool_use_id: call.id,
          content: content.length > 0 ? content : undefined,
          is_error: isError || undefined,
        }
      })
  }
}

/** A partial may end in a server tool's call without its result. Only a paused turn may be continued that way. */
function withoutUnanswered(content: ContentBlockParam[]): ContentBlockParam[] {
  if (!content.some((block) => block.type.endsWith('_tool_use'))) return content
  const answered = new Set(content.map((block) => dig(block, 'tool_use_id')))
  return content.filter((block) => !block.type.endsWith('_tool_use') || answered.has(dig(block, 'id')))
}

/** A partial may also end in thinking, which no message may. */
function withoutLastThoughts(content: ContentBlockParam[]): ContentBlockParam[] {
  return content.slice(0, content.findLastIndex((block) => !block.type.endsWith('thinking')) + 1)
}

function isBlank(part: Output): boolean {
  return part.type === 'text' && String(part.text).trim() === ''
}

function inputBlocks(parts: Input[], prompt: Prompt): InputBlock[] {
  return parts.filter((part) => !isBlank(part)).map((part) => inputBlock(part, prompt))
}

function inputBlock(part: Input, prompt: Prompt): InputBlock {
  if (part.type === 'text') return { type: 'text', text: part.text }
  const { inline, url, name: title } = part
  if (part.type === 'image') {
    if (!inline) return { type: 'image', source: { type: 'url', url } }
    const media_type = inline.mime as Base64ImageSource['media_type']
    return { type: 'image', source: { type: 'base64', media_type, data: inline.base64 } }
  }
  if (!inline) return { type: 'document', source: { type: 'url', url }, title }
  if (inline.mime === 'application/pdf') {
    return { type: 'document', source: { type: 'base64', media_type: inline.mime, data: inline.base64 }, title }
  }
  if (!inline.mime.startsWith('text/')) throw inexpressible(prompt, part.field(), 'a file must be a PDF or text')
  const data = Buffer.from(inline.base64, 'base64').toString()
  return { type: 'document', source: { type: 'text', media_type: 'text/plain', data }, title }
}

function outputBlock(part: Output): ContentBlockParam | undefined {
  const { signature, block, input, citations, caller }: Replayed = part.replay ?? {}
  if (part.type === 'text') return part.text === '' ? undefined : { type: 'text', text: part.text, citations }
  if (part.type === 'tool_call') {
    return { type: 'tool_use', id: part.id, name: part.name, input: new RawJson(String(part.arguments)), caller }
  }
  if (part.type === 'reasoning' && signature) return { type: 'thinking', thinking: part.text, signature }
  if (typeof block?.type !== 'string') return undefined
  return typeof input === 'string' && isObjectText(input)
    ? Object.assign({}, block, { input: new RawJson(String(input)) })
    : block
}

interface Replayed {
  signature?: string
  block?: ContentBlockParam
  input?: unknown
  citations?: TextBlockParam['citations']
  caller?: ToolUseBlockParam['caller']
}
