// The smallest frames that each protocol allows, for tables of wire bytes.

export const data = (json) => `data: ${JSON.stringify(json)}\n\n`
export const event = (type, fields) => `event: ${type}\n${data({ type, ...fields })}`
export const DONE = 'data: [DONE]\n\n'

export const chat = {
  delta: (delta, finish_reason) => data({ choices: [{ delta, finish_reason }] }),
  text: (content, finish) => chat.delta({ content }, finish),
  call: ({ index, id, name, args, ...more }) =>
    chat.delta({ tool_calls: [{ index, id, function: { name, arguments: args }, ...more }] }),
  finish: (word = 'stop') => chat.delta({}, word),
  usage: (usage) => data({ choices: [], usage }),
}

export const responses = {
  on: (name, output_index, fields) => event(`response.${name}`, { output_index, ...fields }),
  added: (at, item) => responses.on('output_item.added', at, { item }),
  done: (at, item) => responses.on('output_item.done', at, { item }),
  text: (delta, at = 0) => responses.on('output_text.delta', at, { content_index: 0, delta }),
  refuse: (delta, content_index = 0) => responses.on('refusal.delta', 0, { content_index, delta }),
  refused: (refusal, content_index = 0) => responses.on('refusal.done', 0, { content_index, refusal }),
  message: (content, more) => ({ type: 'message', id: 'msg', content, ...more }),
  said: (text, more) => responses.message([{ type: 'output_text', text }], more),
  call: (args, more) => ({ type: 'function_call', id: 'fc', call_id: 'c', name: 'f', arguments: args, ...more }),
  end: (status = 'completed', fields) => event(`response.${status}`, { response: { status, ...fields } }),
}

export const anthropic = {
  start: (fields) => event('message_start', { message: { id: 'msg', content: [], ...fields } }),
  open: (index, content_block) => event('content_block_start', { index, content_block }),
  delta: (index, delta) => event('content_block_delta', { index, delta }),
  close: (index) => event('content_block_stop', { index }),
  block: (index, block, ...deltas) =>
    anthropic.open(index, block) +
    deltas.map((delta) => anthropic.delta(index, delta)).join('') +
    anthropic.close(index),
  text: (index, text) => anthropic.block(index, { type: 'text', text: '' }, { type: 'text_delta', text }),
  input: (partial_json) => ({ type: 'input_json_delta', partial_json }),
  reason: (stop_reason = 'end_turn', usage) => event('message_delta', { delta: { stop_reason }, usage }),
  stop: event('message_stop'),
  end: (word, usage) => anthropic.reason(word, usage) + anthropic.stop,
}

export const gemini = {
  parts: (parts, finishReason, more, usageMetadata) =>
    data({ candidates: [{ content: { parts }, finishReason, ...more }], usageMetadata }),
  text: (text, finish) => gemini.parts([{ text }], finish),
}
