import { CARRIER_MARK, isCarrier } from '../core/encoding/carrier-format.js'
import type { Passing } from '../core/reading/api.js'
import type { Changes, JsonBody } from '../core/reading/json-body.js'
import { changeMarked, isEmptyList } from '../core/reading/json-list.js'
import { SESSION_HEADERS } from '../core/reading/session-headers.js'

export const messagesPassing: Passing = {
  protocol: 'anthropic',
  headers: ['anthropic-version', 'anthropic-beta', 'x-claude-code-session-id', ...SESSION_HEADERS],
  limitKeys: ['max_tokens'],
  changes: (body, model) => ({ ...countChanges(body, model), stream: 'true' }),
  countChanges,
}

function countChanges(body: JsonBody, model: string): Changes {
  const messages = body.source('messages')
  return {
    model: JSON.stringify(model),
    messages: messages && changeMarked(messages, CARRIER_MARK, withoutOurThinking),
  }
}

/** Anthropic refuses thinking that it did not sign, and a message with no content. */
function withoutOurThinking(message: JsonBody): Buffer | undefined {
  const blocks = message.source('content')
  if (!blocks || message.get('role') !== 'assistant') return message.bytes
  const content = changeMarked(blocks, CARRIER_MARK, (block) => (isMadeUp(block) ? undefined : block.bytes))
  if (content === blocks) return message.bytes
  return isEmptyList(content) ? undefined : message.with({ content })
}

function isMadeUp(block: JsonBody): boolean {
  return isCarrier(block.get('signature') ?? block.get('data'))
}
