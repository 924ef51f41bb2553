// The smallest frames that Converse allows, and the bodies that are built for it.
import { buildRequest } from '#built/providers/request-body'
import { eventStreamFrame } from '#built/sse/event-stream'
import { target } from './decoding.js'

export const CONVERSE = 'bedrock-converse'
export const CLAUDE = 'us.anthropic.claude-sonnet-4-5-20250929-v1:0'
export const NOVA = 'us.amazon.nova-micro-v1:0'
export const LLAMA = 'us.meta.llama4-maverick-17b-instruct-v1:0'

export const join = (...frames) => Buffer.concat(frames)
export const frame = (name, json, kind = 'event') =>
  eventStreamFrame({ [`:${kind}-type`]: name, ':message-type': kind }, JSON.stringify(json) ?? '')

export const START = frame('messageStart', { role: 'assistant' })
export const open = (contentBlockIndex, start) => frame('contentBlockStart', { contentBlockIndex, start })
export const delta = (contentBlockIndex, delta) => frame('contentBlockDelta', { contentBlockIndex, delta })
export const close = (contentBlockIndex) => frame('contentBlockStop', { contentBlockIndex })
export const block = (at, start, ...deltas) =>
  join(...(start ? [open(at, start)] : []), ...deltas.map((fields) => delta(at, fields)), close(at))
export const stop = (stopReason = 'end_turn', more) => frame('messageStop', { stopReason, ...more })
export const usage = (counts, more) =>
  frame('metadata', { usage: { inputTokens: 3, outputTokens: 5, ...counts }, ...more })
export const end = (word) => join(stop(word), usage())

export const originOf = (model) => `${target(CONVERSE).origin}/${model}`

export function built(model, request) {
  const to = { target: target(CONVERSE), model }
  const result = buildRequest({ model, messages: [{ role: 'user', content: 'Hi' }], ...request }, to, undefined)
  return { ...result, text: String(result.body), body: JSON.parse(result.body) }
}
