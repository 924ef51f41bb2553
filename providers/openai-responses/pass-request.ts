import { CARRIER_MARK, isCarrier } from '../core/encoding/carrier-format.js'
import type { Passing } from '../core/reading/api.js'
import type { JsonBody } from '../core/reading/json-body.js'
import { changeMarked } from '../core/reading/json-list.js'
import { SESSION_HEADERS } from '../core/reading/session-headers.js'
import { ITEM_ID_MARK, ourIdOf } from './item-ids.js'

export const responsesPassing: Passing = {
  protocol: 'openai-responses',
  headers: [
    'openai-beta',
    'x-codex-beta-features',
    'x-openai-internal-codex-responses-lite',
    'session-id',
    'session_id',
    'thread-id',
    ...SESSION_HEADERS,
  ],
  limitKeys: ['max_output_tokens'],
  changes(body, model) {
    let input = body.source('input')
    input &&= changeMarked(input, CARRIER_MARK, withoutOurReasoning)
    input &&= changeMarked(input, ITEM_ID_MARK, withoutOurId)
    return { model: JSON.stringify(model), stream: 'true', input }
  },
}

function withoutOurReasoning(item: JsonBody): Buffer | undefined {
  return isCarrier(item.get('encrypted_content')) ? undefined : item.bytes
}

/** OpenAI would look for an item with that id, and for the reasoning before it. */
function withoutOurId(item: JsonBody): Buffer | undefined {
  if (!ourIdOf(item)) return item.bytes
  return item.get('type') === 'reasoning' ? undefined : item.with({ id: undefined })
}
