import type {
  ResponseFunctionShellCallOutputContent,
  ResponseFunctionToolCall,
  ResponseInputContent,
  ResponseInputImage,
  ResponseInputItem,
  ResponseOutputMessage,
  ResponseOutputText,
  ResponseReasoningItem,
} from 'openai/resources/responses/responses'
import { fileName } from '../core/building/media.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import type { Text, WithSlices } from '../core/building/text.js'
import {
  flaggedParts,
  type Input,
  mediaOf,
  type Output,
  type ToolResult,
  type Turn,
  textOf,
} from '../core/building/turns.js'
import { dig, type JsonObject, tryParse } from '../core/json.js'

/** The SDK requires `id` and `status` here, but the API takes a message that it did not write without them. */
type AssistantMessage = WithSlices<Omit<ResponseOutputMessage, 'id' | 'status'> & Partial<ResponseOutputMessage>>
export type InputItem = WithSlices<ResponseInputItem> | AssistantMessage

export function itemsOf(turns: Turn[], prompt: Prompt): InputItem[] {
  const items: InputItem[] = []
  for (const turn of turns) {
    if (turn.role === 'assistant') addOutputs(turn.parts, items)
    else if (turn.role === 'tool') for (const result of turn.results) items.push(resultItem(result, prompt))
    // Not `instructions`: recent models place those after the input, which defeats caching.
    else
      items.push({
        role: turn.role === 'user' ? 'user' : prompt.target.quirks.system_role,
        content: turn.parts.map(content),
      })
  }
  return items
}

function content(part: Input): WithSlices<ResponseInputContent> {
  if (part.type === 'text') return { type: 'input_text', text: part.text }
  if (part.type === 'image') {
    return { type: 'input_image', image_url: part.url, detail: (part.detail ?? 'auto') as ResponseInputImage['detail'] }
  }
  if (!part.inline) return { type: 'input_file', file_url: part.url }
  return { type: 'input_file', filename: fileName(part), file_data: part.url }
}

function addOutputs(parts: Output[], items: InputItem[]): void {
  // An item id ties the item to the reasoning before it, so each is sent only with the other.
  let reasoned = false
  let message: AssistantMessage | undefined
  const waiting: ResponseReasoningItem[] = []
  for (const part of parts) {
    if (part.type === 'reasoning') {
      const item = reasoningItem(part.replay)
      if (item) waiting.push(item)
      reasoned = item !== undefined
      continue
    }
    const { id: ownId, item, phase, annotations = [], namespace, caller, status }: Replayed = part.replay ?? {}
    // Reasoning is left out if nothing follows it, as in a partial.
    if (waiting.length > 0) for (const thought of waiting.splice(0)) items.push(thought)
    const id = reasoned ? (ownId ?? item?.id) : undefined
    if (part.type === 'text') {
      // Texts that came in one message go back in one, and others stay apart so that each keeps its phase.
      const text = { type: 'output_text' as const, text: part.text, annotations }
      if (message && message === items.at(-1) && message.id === id && message.phase === phase) {
        message.content.push(text)
      } else {
        const status = id ? 'completed' : undefined
        message = { type: 'message', role: 'assistant', id, status, phase, content: [text] }
        items.push(message)
      }
    } else if (part.type === 'tool_call') {
      const { name, id: call_id } = part
      if (item) items.push({ ...item, id, call_id } as ResponseInputItem)
      else
        items.push({ type: 'function_call', id, call_id, name, namespace, caller, arguments: part.arguments, status })
    } else {
      const image = part.type === 'opaque' ? undefined : { result: part.inline?.base64 }
      items.push({ ...part.replay, ...image } as InputItem)
    }
  }
}

interface Replayed {
  id?: string
  /** A call of another kind than a function's, as it came. */
  item?: { type: string; id?: string }
  phase?: ResponseOutputMessage['phase']
  annotations?: ResponseOutputText['annotations']
  namespace?: string
  caller?: ResponseFunctionToolCall['caller']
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

/** Each kind of call has its own kind of result. */
function resultItem(result: ToolResult, prompt: Prompt): InputItem {
  const { call, isError } = result
  const call_id = call.id
  const { item, caller }: Replayed = call.replay ?? {}
  switch (item?.type) {
    case 'apply_patch_call':
      return {
        type: 'apply_patch_call_output',
        call_id,
        status: isError ? 'failed' : 'completed',
        output: textOf(result.parts),
      }
    case 'local_shell_call':
      // The SDK names the call in `id`, and the API in `call_id`.
      return { type: 'local_shell_call_output', call_id, output: textOf(flaggedParts(result)) } as unknown as InputItem
    case 'shell_call': {
      const text = textOf(result.parts)
      const outcome = { type: 'exit' as const, exit_code: isError ? 1 : 0 }
      const plain = [{ stdout: isError ? '' : text, stderr: isError ? text : '', outcome }]
      return { type: 'shell_call_output', call_id, output: commandOutputs(text) ?? plain }
    }
    case 'computer_call': {
      const image_url = mediaOf(result.parts).at(-1)?.url
      if (!image_url) throw inexpressible(prompt, `The result of "${call_id}"`, 'it must be a screenshot')
      return { type: 'computer_call_output', call_id, output: { type: 'computer_screenshot', image_url } }
    }
    default: {
      const parts = flaggedParts(result)
      const output = parts.some((part) => part.type !== 'text') ? parts.map(content) : textOf(parts)
      if (typeof item?.type === 'string') return { type: `${item.type}_output`, call_id, output } as InputItem
      return { type: 'function_call_output', call_id, caller, output }
    }
  }
}

/** A caller that ran several commands gives the API's own list of their outputs, as JSON text. */
function commandOutputs(text: Text): ResponseFunctionShellCallOutputContent[] | undefined {
  const list = tryParse(String(text))
  return Array.isArray(list) && list.length > 0 && list.every((entry) => dig(entry, 'outcome')) ? list : undefined
}
