import {
  anyOrigin,
  NO_PARAMETERS,
  type PromptRequest,
  type Replay,
  type RequestInput,
  type RequestMessage,
  type RequestPart,
} from '../core/building/prompt-request.js'
import { joinTexts, type Text } from '../core/building/text.js'
import { dataUrl } from '../core/data-url.js'
import type { JsonObject } from '../core/json.js'
import type { RequestReader, Translated } from '../core/reading/api.js'
import { restore } from '../core/reading/restore-turn.js'
import { located, Transcript } from '../core/reading/transcript.js'
import { invalid } from '../core/rejection.js'
import { validator } from '../core/schema/validate.js'
import { extraFor } from './extra-fields.js'
import { unpackDetails } from './reasoning-details.js'
import { type AssistantMessage, CHAT_PLACES, type ChatMessage, ChatRequest, type InputPart } from './request-schema.js'

const validate = validator(ChatRequest, 'The body', invalid)

const NAMES = {
  reasoning: 'reasoning_effort',
  'reasoning.effort': 'reasoning_effort',
  output_schema: 'response_format',
  json_mode: 'response_format json_object',
}
const COMPLETION_NAMES = { ...NAMES, max_tokens: 'max_completion_tokens' }

export const chatReader: RequestReader = {
  places: CHAT_PLACES,
  read: (body) => translate(body.parse(validate)),
}

function translate(chat: ChatRequest): Translated {
  const { response_format: format, reasoning_effort: effort } = chat
  const transcript = new Transcript('messages')
  for (const [at, message] of chat.messages.entries()) transcript.add(toMessage(message, at), at)
  const schema = format?.type === 'json_schema' ? format.json_schema : undefined
  const names = chat.max_completion_tokens ? COMPLETION_NAMES : NAMES
  const request: PromptRequest = {
    messages: transcript.messages,
    ...toolsOf(chat),
    parallel_tool_calls: chat.parallel_tool_calls,
    max_tokens: chat.max_completion_tokens ?? chat.max_tokens,
    temperature: chat.temperature,
    top_p: chat.top_p,
    frequency_penalty: chat.frequency_penalty,
    presence_penalty: chat.presence_penalty,
    verbosity: chat.verbosity,
    seed: chat.seed,
    stop: chat.stop,
    reasoning: effort ? { effort } : undefined,
    output_schema: schema?.schema,
    output_format: schema && { name: schema.name, description: schema.description, strict: schema.strict },
    json_mode: format?.type === 'json_object',
    cache_control: chat.cache_control,
    prompt_cache_key: chat.prompt_cache_key,
    safety_identifier: chat.safety_identifier,
    service_tier: chat.service_tier,
    translation: { lenient: false, names, locate: transcript.locate },
  }
  const reply = { includeUsage: chat.stream_options?.include_usage === true }
  return { request, leftOut: [], reply, extraFor: (target) => extraFor(chat, target) }
}

function toolsOf({ tools: given, tool_choice: choice }: ChatRequest): Pick<PromptRequest, 'tools' | 'tool_choice'> {
  const tools = given?.map(({ function: tool, cache_control }) => ({
    name: tool.name,
    description: tool.description,
    parameters: tool.parameters ?? NO_PARAMETERS,
    strict: tool.strict,
    cache_control: cache_control ?? tool.cache_control,
  }))
  if (!choice || typeof choice === 'string') return { tools, tool_choice: choice }
  if (!('allowed_tools' in choice)) return { tools, tool_choice: { name: choice.function.name } }
  const allowed = new Set(choice.allowed_tools.tools.map((tool) => tool.function.name))
  return { tools: tools?.filter(({ name }) => allowed.has(name)), tool_choice: choice.allowed_tools.mode }
}

function toMessage(message: ChatMessage, at: number): RequestMessage {
  const { cache_control } = message
  switch (message.role) {
    case 'system':
    case 'developer':
      return { role: 'system', content: message.content, name: message.name, cache_control }
    case 'user':
      return { role: 'user', content: toInput(message.content, at), name: message.name, cache_control }
    case 'tool': {
      const content = toInput(message.content ?? '', at)
      return { role: 'tool', tool_call_id: message.tool_call_id, content, cache_control }
    }
    case 'assistant':
      return { role: 'assistant', content: toOutput(message, at), name: message.name, cache_control }
  }
}

function toInput(content: Text | InputPart[], at: number): Text | RequestInput[] {
  if (!Array.isArray(content)) return content
  return content.map((part, index): RequestInput => {
    if (part.type === 'text') return part
    const { cache_control } = part
    const field = `messages[${at}].content[${index}].${part.type}`
    if (part.type === 'file') {
      return located({ type: 'file', url: part.file.file_data, name: part.file.filename, cache_control }, field)
    }
    if (part.type === 'input_audio') {
      const { data, format } = part.input_audio
      return located({ type: 'file', url: joinTexts([dataUrl(`audio/${format}`, ''), data]), cache_control }, field)
    }
    const { url, detail } = typeof part.image_url === 'string' ? { url: part.image_url } : part.image_url
    return located({ type: 'image', url, detail, cache_control }, field)
  })
}

function toOutput(message: AssistantMessage, at: number): Text | RequestPart[] {
  const { content, tool_calls, refusal, extra_content, reasoning_content: text, reasoning_details } = message
  const isPlain = (tool_calls ?? refusal ?? extra_content ?? text ?? reasoning_details) == null
  if (isPlain && !Array.isArray(content)) return content ?? ''
  const parts = speechOf(message)
  for (const [index, { id, function: call, extra_content, cache_control }] of (tool_calls ?? []).entries()) {
    const replay = extra_content && untagged({ extra_content })
    const part = {
      type: 'tool_call',
      id,
      name: call.name,
      arguments: call.arguments ?? '',
      replay,
      cache_control,
    } as const
    parts.push(located(part, `messages[${at}].tool_calls[${index}]`))
  }
  const packed = reasoning_details && unpackDetails(reasoning_details)
  if (packed) return restore(packed, parts)
  if (typeof text !== 'string' && !reasoning_details?.length) return parts
  const replay = untagged({ field: typeof text === 'string' ? 'reasoning_content' : undefined, reasoning_details })
  return [{ type: 'reasoning', text: text ?? '', replay }, ...parts]
}

function speechOf({ content, refusal, extra_content }: AssistantMessage): RequestPart[] {
  const parts: RequestPart[] = Array.isArray(content)
    ? content.map((part) =>
        part.type === 'text'
          ? { type: 'text', text: part.text, cache_control: part.cache_control }
          : { type: 'text', text: part.refusal },
      )
    : []
  if (content && !Array.isArray(content)) parts.push({ type: 'text', text: content })
  if (refusal) parts.push({ type: 'refusal', text: refusal })
  if (extra_content) parts.push({ type: 'text', text: '', replay: untagged({ extra_content }) })
  return parts
}

/** What a client has from a Chat server itself goes to any Chat upstream as it came. */
function untagged(data: JsonObject): Replay {
  return { origin: anyOrigin('openai-chat'), data }
}
