import { eventFrame } from '../../../sse/writer.js'
import {
  callsTools,
  INPUT_TOKENS,
  outputTokens,
  type Script,
  type ScriptPart,
  SIGNATURE,
  type WireFormat,
  type WireFrame,
} from '../script.js'

export const anthropic: WireFormat = {
  frames,
  errorBody: (_status, type, message) => ({ type: 'error', error: { type, message } }),
  errorFrame: (type, message) => event('error', { error: { type, message } }),
}

const DELTAS = {
  text: ['text_delta', 'text'],
  reasoning: ['thinking_delta', 'thinking'],
  tool_call: ['input_json_delta', 'partial_json'],
} as const

function event(type: string, fields?: object): string {
  return eventFrame(type, JSON.stringify({ type, ...fields }))
}

function frames(script: Script): WireFrame[] {
  const usage = {
    input_tokens: INPUT_TOKENS,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: 1,
  }
  const message = {
    id: 'msg_demo',
    type: 'message',
    role: 'assistant',
    model: script.model,
    content: [],
    stop_reason: null,
    usage,
  }
  const stop_reason = script.stop === 'length' ? 'max_tokens' : callsTools(script) ? 'tool_use' : 'end_turn'
  const ending = {
    delta: { stop_reason, stop_sequence: null },
    usage: { ...usage, output_tokens: outputTokens(script) },
  }
  return [
    { text: event('message_start', { message }) },
    ...script.parts.flatMap(block),
    { text: event('message_delta', ending), stop: true, usage: true },
    { text: event('message_stop') },
  ]
}

function block(part: ScriptPart, index: number): WireFrame[] {
  const [type, field] = DELTAS[part.type]
  const delta = (fields: object): string => event('content_block_delta', { index, delta: fields })
  const content_block =
    part.type === 'tool_call'
      ? { type: 'tool_use', id: part.id, name: part.name, input: {} }
      : { type: field, [field]: '' }
  return [
    { text: event('content_block_start', { index, content_block }) },
    ...part.deltas.map((text) => ({ text: delta({ type, [field]: text }), delta: true })),
    ...(part.type === 'reasoning' ? [{ text: delta({ type: 'signature_delta', signature: SIGNATURE }) }] : []),
    { text: event('content_block_stop', { index }) },
  ]
}
