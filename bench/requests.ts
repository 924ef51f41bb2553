// A prompt in the words of each API.
import type { ApiName } from '../providers/core/reading/api.js'
import type { Outgoing } from './client.js'
import type { Prompt, Turn } from './prompts.js'

const LIMIT = 100_000
const dataUrl = (base64: string): string => `data:image/png;base64,${base64}`

type Speller = (model: string, prompt: Prompt, stream: boolean) => [path: string, body: object]

/** Calls go into the assistant message before them, which is how clients send them back. */
function messagesOf<T>(turns: Turn[], spell: (turn: Turn, last: T) => T[]): T[] {
  const messages: T[] = []
  for (const turn of turns) messages.push(...spell(turn, messages.at(-1) as T))
  return messages
}

type Message = { role: string; content?: unknown; parts?: unknown[]; [field: string]: unknown }

const SPELLERS: Record<ApiName, Speller> = {
  native(model, { turns, tools }, stream) {
    const messages = messagesOf<Message>(turns, (turn, last) => {
      if ('text' in turn) return [{ role: turn.role, content: turn.text }]
      if ('image' in turn) return [{ role: 'user', content: [{ type: 'image', url: dataUrl(turn.image) }] }]
      const { id, name, input, result } = turn
      last.content = [
        { type: 'text', text: last.content },
        { type: 'tool_call', id, name, arguments: JSON.stringify(input) },
      ]
      return [{ role: 'tool', tool_call_id: id, content: result }]
    })
    return ['/v1/stream', { model, stream, max_tokens: LIMIT, messages, tools }]
  },
  'openai-chat'(model, { turns, tools }, stream) {
    const messages = messagesOf<Message>(turns, (turn, last) => {
      if ('text' in turn) return [{ role: turn.role, content: turn.text }]
      if ('image' in turn)
        return [{ role: 'user', content: [{ type: 'image_url', image_url: { url: dataUrl(turn.image) } }] }]
      const { id, name, input, result } = turn
      last.tool_calls = [{ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }]
      return [{ role: 'tool', tool_call_id: id, content: result }]
    })
    const functions = tools?.map((tool) => ({ type: 'function', function: tool }))
    return ['/v1/chat/completions', { model, stream, max_tokens: LIMIT, messages, tools: functions }]
  },
  'openai-responses'(model, { turns, tools }, stream) {
    const input = messagesOf<object>(turns, (turn) => {
      if ('text' in turn) return [{ role: turn.role, content: turn.text }]
      if ('image' in turn) return [{ role: 'user', content: [{ type: 'input_image', image_url: dataUrl(turn.image) }] }]
      const { id: call_id, name, input, result: output } = turn
      return [
        { type: 'function_call', call_id, name, arguments: JSON.stringify(input) },
        { type: 'function_call_output', call_id, output },
      ]
    })
    const functions = tools?.map((tool) => ({ type: 'function', ...tool }))
    return ['/v1/responses', { model, stream, store: false, max_output_tokens: LIMIT, input, tools: functions }]
  },
  anthropic(model, { turns, tools }, stream) {
    const messages = messagesOf<Message>(turns, (turn, last) => {
      if ('text' in turn) return [{ role: turn.role, content: turn.text }]
      if ('image' in turn) {
        return [
          {
            role: 'user',
            content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: turn.image } }],
          },
        ]
      }
      const { id, name, input, result } = turn
      last.content = [
        { type: 'text', text: last.content },
        { type: 'tool_use', id, name, input },
      ]
      return [{ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] }]
    })
    const declared = tools?.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }))
    return ['/v1/messages', { model, stream, max_tokens: LIMIT, messages, tools: declared }]
  },
  gemini(model, { turns, tools }, stream) {
    const contents = messagesOf<Message>(turns, (turn, last) => {
      if ('text' in turn) return [{ role: turn.role === 'user' ? 'user' : 'model', parts: [{ text: turn.text }] }]
      if ('image' in turn)
        return [{ role: 'user', parts: [{ inlineData: { mimeType: 'image/png', data: turn.image } }] }]
      const { id, name, input: args, result: output } = turn
      last.parts?.push({ functionCall: { id, name, args } })
      return [{ role: 'user', parts: [{ functionResponse: { id, name, response: { output } } }] }]
    })
    const functionDeclarations = tools?.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }))
    const body = { contents, generationConfig: { maxOutputTokens: LIMIT }, tools: tools && [{ functionDeclarations }] }
    return [`/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`, body]
  },
}

export function requestIn(api: ApiName, model: string, prompt: Prompt, stream = true): Outgoing {
  const [path, body] = SPELLERS[api](model, prompt, stream)
  const json = JSON.stringify(body)
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
  const text = prompt.escapes ? json.replace(/[^ -~]/g, escaped) : json
  return { path, headers: { 'content-type': 'application/json' }, body: Buffer.from(text) }
}
