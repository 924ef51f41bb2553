import { eventFrame } from '../../../sse/writer.js'
import {
  INPUT_TOKENS,
  outputTokens,
  type Script,
  type ScriptPart,
  SIGNATURE,
  type WireFormat,
  type WireFrame,
} from '../script.js'
import { openaiChat, padding } from './openai-chat.js'

export const openaiResponses: WireFormat = {
  frames,
  errorBody: openaiChat.errorBody,
  errorFrame: (code, message) =>
    eventFrame('error', JSON.stringify({ type: 'error', error: { type: code, code, message, param: null } })),
}

type Emit = (name: string, fields: object, marks?: Omit<WireFrame, 'text'>) => void

function frames(script: Script): WireFrame[] {
  const result: WireFrame[] = []
  const emit: Emit = (name, fields, marks) => {
    const type = `response.${name}`
    const event = { type, sequence_number: result.length, ...fields }
    const json = JSON.stringify(marks?.delta ? { ...event, obfuscation: padding(result.length) } : event)
    result.push({ text: eventFrame(type, json), ...marks })
  }
  const base = { id: 'resp_demo', object: 'response', created_at: 1767225600, model: script.model, error: null }
  for (const name of ['created', 'in_progress'])
    emit(name, { response: { ...base, status: 'in_progress', output: [] } })
  const output = script.parts.map((part, index) => emitItem(part, index, emit))
  const output_tokens = outputTokens(script)
  const usage = {
    input_tokens: INPUT_TOKENS,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: INPUT_TOKENS + output_tokens,
  }
  const status = script.stop === 'length' ? 'incomplete' : 'completed'
  const incomplete_details = script.stop === 'length' ? { reason: 'max_output_tokens' } : null
  emit(status, { response: { ...base, status, incomplete_details, output, usage } }, { stop: true, usage: true })
  return result
}

/** Emits one item's events, and returns the finished item. */
function emitItem(part: ScriptPart, output_index: number, emit: Emit): object {
  const id = `item_${String(output_index).padStart(48, '0')}`
  const text = part.deltas.join('')
  const { item, stream, place, final, boundary } = spell(part)
  const at = { item_id: id, output_index, ...place }
  emit('output_item.added', { output_index, item: { id, status: 'in_progress', ...item(undefined) } })
  if (boundary) emit(`${boundary.name}.added`, { ...at, part: boundary.part('') })
  for (const delta of part.deltas) emit(`${stream}.delta`, { ...at, delta }, { delta: true })
  emit(`${stream}.done`, { ...at, [final]: text })
  if (boundary) emit(`${boundary.name}.done`, { ...at, part: boundary.part(text) })
  const done = { id, status: 'completed', ...item(text) }
  emit('output_item.done', { output_index, item: done })
  return done
}

interface Spelling {
  /** The item with its whole text, or without any yet. */
  item(text: string | undefined): object
  stream: string
  final: string
  place?: object
  boundary?: { name: string; part(text: string): object }
}

function spell(part: ScriptPart): Spelling {
  if (part.type === 'tool_call') {
    const item = (text = ''): object => ({ type: 'function_call', call_id: part.id, name: part.name, arguments: text })
    return { item, stream: 'function_call_arguments', final: 'arguments' }
  }
  if (part.type === 'reasoning') {
    const summary = (text: string): object => ({ type: 'summary_text', text })
    return {
      item: (text) => ({ type: 'reasoning', summary: text ? [summary(text)] : [], encrypted_content: SIGNATURE }),
      stream: 'reasoning_summary_text',
      final: 'text',
      place: { summary_index: 0 },
      boundary: { name: 'reasoning_summary_part', part: summary },
    }
  }
  const content = (text: string): object => ({ type: 'output_text', annotations: [], logprobs: [], text })
  return {
    item: (text) => ({ type: 'message', role: 'assistant', content: text ? [content(text)] : [] }),
    stream: 'output_text',
    final: 'text',
    place: { content_index: 0, logprobs: [] },
    boundary: { name: 'content_part', part: content },
  }
}
