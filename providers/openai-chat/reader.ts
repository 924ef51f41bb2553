import type { Target } from '../core/protocol.js'
import type { InputPart, Message, Part } from '../core/schema/messages.js'
import type { Request } from '../core/schema/request.js'
import { extraFor } from './extra-fields.js'
import { restore, unpackDetails } from './reasoning-details.js'
import type { AssistantMessage, ChatMessage, InputPart as ChatPart, ChatRequest } from './request-schema.js'

/** Translates a Chat Completions request into the unified one. Throws a `Rejection`. */
export function toRequest(chat: ChatRequest, target: Target): Request {
  const { tool_choice: choice, response_format: format, reasoning_effort: effort } = chat
  return {
    model: chat.model,
    messages: chat.messages.map((message) => toMessage(message, target)),
    tools: chat.tools?.map(({ function: { name, description, parameters, strict } }) => ({
      name,
      description,
      parameters: parameters ?? { type: 'object', properties: {} },
      strict,
    })),
    tool_choice: choice && typeof choice === 'object' ? { name: choice.function.name } : choice,
    parallel_tool_calls: chat.parallel_tool_calls,
    max_tokens: chat.max_completion_tokens ?? chat.max_tokens,
    temperature: chat.temperature,
    top_p: chat.top_p,
    stop: chat.stop,
    reasoning: effort ? { effort } : undefined,
    output_schema: format?.type === 'json_schema' ? format.json_schema.schema : undefined,
    extra: extraFor(chat, target),
    stream: chat.stream === true,
  }
}

function toMessage(message: ChatMessage, target: Target): Message {
  switch (message.role) {
    case 'system':
    case 'developer':
      return { role: 'system', content: message.content }
    case 'user':
      return { role: 'user', content: toInput(message.content) }
    case 'tool':
      return { role: 'tool', tool_call_id: message.tool_call_id, content: toInput(message.content ?? '') }
    case 'assistant':
      return { role: 'assistant', content: toOutput(message, target) }
  }
}

function toInput(content: string | ChatPart[]): string | InputPart[] {
  if (typeof content === 'string') return content
  return content.map((part): InputPart => {
    if (part.type === 'text') return part
    if (part.type === 'file') return { type: 'file', url: part.file.file_data, name: part.file.filename }
    return { type: 'image', url: typeof part.image_url === 'string' ? part.image_url : part.image_url.url }
  })
}

function toOutput(message: AssistantMessage, target: Target): Part[] {
  const { content, refusal, reasoning_content: reasoning } = message
  const texts = typeof content === 'string' ? [content] : content?.map((p) => (p.type === 'text' ? p.text : p.refusal))
  const parts = (texts ?? []).map((text): Part => ({ type: 'text', text }))
  if (refusal) parts.push({ type: 'refusal', text: refusal })
  for (const { id, function: call } of message.tool_calls ?? []) {
    parts.push({ type: 'tool_call', id, name: call.name, arguments: call.arguments || '{}' })
  }
  const packed = message.reasoning_details && unpackDetails(message.reasoning_details)
  if (packed) return restore(packed, parts)
  if (!reasoning || target.protocol !== 'openai-chat') return parts
  // Its origin is unknown, so it reaches only the servers that always want their reasoning back.
  return [{ type: 'reasoning', text: reasoning, replay: { origin: target.origin, data: {} } }, ...parts]
}
