import type {
  ResponseCreateParamsStreaming,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputMessage,
  ResponseOutputText,
  ResponseReasoningItem,
} from 'openai/resources/responses/responses'
import { fileName } from '../core/building/media.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import { suitsStrictMode } from '../core/building/strict-schema.js'
import { flaggedParts, type Input, mediaOf, type Output, type Turn, textOf } from '../core/building/turns.js'
import type { JsonObject } from '../core/json.js'

const MIN_OUTPUT_TOKENS = 16

/** The SDK requires `id` and `status` here, but the API takes a message that it did not write without them. */
type AssistantMessage = Omit<ResponseOutputMessage, 'id' | 'status'> & Partial<ResponseOutputMessage>
type InputItem = ResponseInputItem | AssistantMessage
type Body = Omit<ResponseCreateParamsStreaming, 'input'> & { input: InputItem[] }

export function buildResponses(prompt: Prompt): Body {
  const { toolChoice: choice, outputSchema: schema, reasoning, maxTokens } = prompt
  if (prompt.stop) throw inexpressible(prompt, 'stop', 'it has no stop sequences')
  if (reasoning?.budget !== undefined) throw inexpressible(prompt, 'reasoning.budget_tokens', 'use reasoning.effort')
  if (maxTokens !== undefined && maxTokens < MIN_OUTPUT_TOKENS) {
    throw inexpressible(prompt, 'max_tokens', `its minimum is ${MIN_OUTPUT_TOKENS}`)
  }
  return {
    model: prompt.model,
    stream: true,
    store: false,
    include: ['reasoning.encrypted_content'],
    input: prompt.turns.flatMap(items),
    tools: prompt.tools?.map(({ name, description, parameters, strict }) => ({
      type: 'function',
      name,
      description: description ?? undefined,
      parameters,
      // Left out, this protocol would turn strict mode on.
      strict: strict ?? false,
    })),
    tool_choice: typeof choice === 'object' ? { type: 'function', name: choice.name } : choice,
    parallel_tool_calls: prompt.parallelCalls,
    max_output_tokens: maxTokens,
    temperature: prompt.temperature,
    top_p: prompt.topP,
    reasoning: reasoning && { effort: reasoning.effort, summary: reasoning.effort === 'none' ? undefined : 'auto' },
    text: schema && { format: { type: 'json_schema', name: 'output', schema, strict: suitsStrictMode(schema) } },
  }
}

export function buildCodex(prompt: Prompt): Body {
  const unsupported = { max_tokens: prompt.maxTokens, temperature: prompt.temperature, top_p: prompt.topP }
  for (const [field, value] of Object.entries(unsupported)) {
    if (value !== undefined) throw inexpressible(prompt, field, 'the subscription backend refuses it')
  }
  return buildResponses(prompt)
}

function items(turn: Turn): InputItem | InputItem[] {
  switch (turn.role) {
    case 'system':
      // Not `instructions`: recent models place those after the input, which defeats caching.
      return { role: 'developer', content: turn.parts.map(content) }
    case 'user':
      return { role: 'user', content: turn.parts.map(content) }
    case 'assistant':
      return outputItems(turn.parts)
    case 'tool':
      return turn.results.map((result) => {
        const parts = flaggedParts(result)
        const output = mediaOf(parts).length > 0 ? parts.map(content) : textOf(parts)
        return { type: 'function_call_output', call_id: result.call.id, output }
      })
  }
}

function content(part: Input): ResponseInputContent {
  if (part.type === 'text') return { type: 'input_text', text: part.text }
  if (part.type === 'image') return { type: 'input_image', image_url: part.url, detail: 'auto' }
  if (!part.inline) return { type: 'input_file', file_url: part.url }
  return { type: 'input_file', filename: fileName(part), file_data: part.url }
}

function outputItems(parts: Output[]): InputItem[] {
  const result: InputItem[] = []
  // An item id ties the item to the reasoning before it, so one is sent only with the other.
  let reasoned = false
  let message: AssistantMessage | undefined
  // Reasoning without an item after it, as in a partial, is refused.
  for (const part of parts.slice(0, parts.findLastIndex(({ type }) => type !== 'reasoning') + 1)) {
    const { id: ownId, phase, annotations = [], namespace, status }: Replayed = part.replay ?? {}
    const id = reasoned ? ownId : undefined
    if (part.type === 'text') {
      // Texts that came in one message go back in one, and others stay apart so that each keeps its phase.
      if (!message || message !== result.at(-1) || message.id !== id || message.phase !== phase) {
        message = { type: 'message', role: 'assistant', id, status: id ? 'completed' : undefined, phase, content: [] }
        result.push(message)
      }
      message.content.push({ type: 'output_text', text: part.text, annotations })
    } else if (part.type === 'tool_call') {
      const { name } = part
      result.push({ type: 'function_call', id, call_id: part.id, name, namespace, arguments: part.arguments, status })
    } else if (part.type === 'reasoning') {
      const item = reasoningItem(part.replay)
      if (item) result.push(item)
      reasoned = item !== undefined
    } else {
      const image = part.type === 'opaque' ? undefined : { result: part.inline?.base64 }
      result.push({ ...part.replay, ...image } as ResponseInputItem)
    }
  }
  return result
}

interface Replayed {
  id?: string
  phase?: ResponseOutputMessage['phase']
  annotations?: ResponseOutputText['annotations']
  namespace?: string
  status?: ResponseOutputMessage['status']
}

/** With `store: false` the server keeps nothing, so an item without its reasoning would name something unknown. */
function reasoningItem(replay: JsonObject): ResponseReasoningItem | undefined {
  const { id = '', summary, content, encrypted_content } = replay as Partial<ResponseReasoningItem>
  if (!encrypted_content && !content?.length) return undefined
  return {
    type: 'reasoning',
    id,
    summary: summary ?? [],
    content: content?.length ? content : undefined,
    encrypted_content: encrypted_content ?? undefined,
  }
}
