// Whole answers in each protocol, written without the product's encoders so that those can be judged by them.
import { anthropic as a, chat as c, DONE, event, gemini as g, responses as r } from './frames.js'

const INPUT_TOKENS = 12
const SIGNATURE = 'ZGVtbyBzaWduYXR1cmU='

const plain = (text) => ({ text })
const delta = (text) => ({ text, delta: true })
const last = (text) => ({ text, stop: true, usage: true })

function chat({ parts, isShort, hasCall, output }) {
  const content = parts.flatMap(({ type, id, name, deltas }, index) => {
    if (type === 'tool_call') {
      return [plain(c.call({ index, id, name, args: '' })), ...deltas.map((args) => delta(c.call({ index, args })))]
    }
    return deltas.map((text) => delta(c.delta({ [type === 'text' ? 'content' : 'reasoning_content']: text })))
  })
  const usage = { prompt_tokens: INPUT_TOKENS, completion_tokens: output, total_tokens: INPUT_TOKENS + output }
  return [
    plain(c.delta({ role: 'assistant', content: '' })),
    ...content,
    { text: c.finish(isShort ? 'length' : hasCall ? 'tool_calls' : 'stop'), stop: true },
    { text: c.usage(usage), usage: true },
    plain(DONE),
  ]
}

const RESPONSES_DELTAS = {
  text: 'output_text',
  reasoning: 'reasoning_summary_text',
  tool_call: 'function_call_arguments',
}

function responsesItem({ type, id, name }, at, text) {
  if (type === 'text') return r.said(text, { id: `msg_${at}` })
  if (type === 'tool_call') return r.call(text, { id: `fc_${at}`, call_id: id, name })
  return { type, id: `rs_${at}`, summary: [{ type: 'summary_text', text }], encrypted_content: SIGNATURE }
}

function responses({ parts, isShort, output: output_tokens }) {
  const output = parts.map((part, at) => responsesItem(part, at, part.deltas.join('')))
  const fields = { output, usage: { input_tokens: INPUT_TOKENS, output_tokens } }
  const incomplete_details = { reason: 'max_output_tokens' }
  return [
    plain(event('response.created', { response: { id: 'resp', status: 'in_progress' } })),
    ...parts.flatMap((part, at) => [
      plain(r.added(at, responsesItem(part, at, ''))),
      ...part.deltas.map((text) => delta(r.on(`${RESPONSES_DELTAS[part.type]}.delta`, at, { delta: text }))),
      plain(r.done(at, output[at])),
    ]),
    last(isShort ? r.end('incomplete', { ...fields, incomplete_details }) : r.end('completed', fields)),
  ]
}

function anthropicBlock({ type, id, name, deltas }, at) {
  const field = type === 'text' ? 'text' : 'thinking'
  const isCall = type === 'tool_call'
  return [
    plain(a.open(at, isCall ? { type: 'tool_use', id, name, input: {} } : { type: field, [field]: '' })),
    ...deltas.map((text) => delta(a.delta(at, isCall ? a.input(text) : { type: `${field}_delta`, [field]: text }))),
    ...(type === 'reasoning' ? [plain(a.delta(at, { type: 'signature_delta', signature: SIGNATURE }))] : []),
    plain(a.close(at)),
  ]
}

function anthropic({ parts, isShort, hasCall, output }) {
  return [
    plain(a.start({ usage: { input_tokens: INPUT_TOKENS, output_tokens: 1 } })),
    ...parts.flatMap(anthropicBlock),
    last(a.reason(isShort ? 'max_tokens' : hasCall ? 'tool_use' : 'end_turn', { output_tokens: output })),
    plain(a.stop),
  ]
}

function gemini({ parts, isShort, output }) {
  const content = parts.flatMap(({ type, id, name, deltas }) => {
    if (type !== 'tool_call')
      return deltas.map((text) => g.parts([{ text, thought: type === 'reasoning' || undefined }]))
    const frame = g.parts([{ functionCall: { id, name, args: 'ARGS' }, thoughtSignature: SIGNATURE }])
    return frame.replace('"ARGS"', () => deltas.join(''))
  })
  const usage = { promptTokenCount: INPUT_TOKENS, candidatesTokenCount: output }
  const frames = [...content.map(delta), last(g.parts([{ text: '' }], isShort ? 'MAX_TOKENS' : 'STOP', {}, usage))]
  return frames.map((frame) => ({ ...frame, text: frame.text.replaceAll('\n', '\r\n') }))
}

export const WRITERS = { 'openai-chat': chat, 'openai-responses': responses, anthropic, gemini }

/** The frames of an answer, each marked if it has a `delta`, the `stop` or the final `usage`. */
export function framesOf(protocol, parts, stop = 'finished') {
  const output = parts.reduce((sum, { deltas }) => sum + deltas.length, 0)
  const hasCall = parts.some(({ type }) => type === 'tool_call')
  return WRITERS[protocol]({ parts, isShort: stop === 'length', hasCall, output })
}
