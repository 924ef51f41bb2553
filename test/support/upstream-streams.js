import { anthropic as a, chat as c, DONE, data, event, responses as r } from './frames.js'

const ARGS = '{"x":9007199254740993}'

const message = { id: 'msg', type: 'message', role: 'assistant', content: [] }
const said = { ...message, content: [{ type: 'output_text', text: 'Hi there', annotations: [] }] }
const item = (args) => r.call(args, { call_id: 'call_1', name: 'look' })
const usage = { input_tokens: 3, output_tokens: 5 }
const counted = { promptTokenCount: 3, candidatesTokenCount: 5 }
const fromModel = (part, finishReason) =>
  data({
    candidates: [{ content: { role: 'model', parts: [part] }, finishReason }],
    usageMetadata: finishReason && counted,
  })

/** For each protocol, frames that say "Hi there" and call `look`, and the endings that may follow either. */
export const STREAMS = {
  'openai-chat': {
    text: [c.delta({ role: 'assistant' }), c.text('Hi'), c.text(' there')],
    call: [c.call({ index: 0, id: 'call_1', name: 'look', args: '' }), c.call({ index: 0, args: ARGS })],
    finish: (calls) => [
      c.finish(calls ? 'tool_calls' : 'stop'),
      c.usage({ prompt_tokens: 3, completion_tokens: 5 }),
      DONE,
    ],
    limit: () => [c.finish('length'), DONE],
  },
  'openai-responses': {
    text: [
      event('response.created', { response: { id: 'resp', status: 'in_progress', output: [] } }),
      r.added(0, message),
      r.on('content_part.added', 0, { content_index: 0, part: { type: 'output_text', text: '', annotations: [] } }),
      r.text('Hi'),
      r.text(' there'),
      r.done(0, said),
    ],
    call: [r.added(1, item('')), r.on('function_call_arguments.delta', 1, { delta: ARGS }), r.done(1, item(ARGS))],
    finish: (calls) => [r.end('completed', { output: calls ? [said, item(ARGS)] : [said], usage })],
    limit: (calls) => [
      r.end('incomplete', {
        incomplete_details: { reason: 'max_output_tokens' },
        output: calls ? [said, item(ARGS)] : [said],
      }),
    ],
  },
  anthropic: {
    text: [
      a.start({ role: 'assistant', usage: { input_tokens: 3, output_tokens: 1 } }),
      a.open(0, { type: 'text', text: '' }),
      a.delta(0, { type: 'text_delta', text: 'Hi' }),
      a.delta(0, { type: 'text_delta', text: ' there' }),
      a.close(0),
    ],
    call: [
      a.open(1, { type: 'tool_use', id: 'call_1', name: 'look', input: {} }),
      a.delta(1, a.input(ARGS)),
      a.close(1),
    ],
    finish: (calls) => [a.reason(calls ? 'tool_use' : 'end_turn', { output_tokens: 5 }), a.stop],
    limit: () => [a.reason('max_tokens', { output_tokens: 5 }), a.stop],
  },
  gemini: {
    text: [fromModel({ text: 'Hi' }), fromModel({ text: ' there' })],
    call: [fromModel({ functionCall: { id: 'call_1', name: 'look', args: 'ARGS' } }).replace('"ARGS"', ARGS)],
    finish: () => [fromModel({ text: '' }, 'STOP')],
    limit: () => [fromModel({ text: '' }, 'MAX_TOKENS')],
  },
}

export const FORMATS = Object.keys(STREAMS)

/** The frames of a named scenario. */
export function scenario(protocol, name) {
  const { text, call, finish, limit } = STREAMS[protocol]
  return {
    text: [...text, ...finish(false)],
    call: [...text, ...call, ...finish(true)],
    cut: [...text, ...call],
    limit: [...text, ...limit(false)],
    'call-at-limit': [...text, ...call, ...limit(true)],
  }[name]
}
