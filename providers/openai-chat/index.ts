import { modelIds } from '../core/decoding/model-ids.js'
import type { Protocol } from '../core/protocol.js'
import { buildChat } from './builder.js'
import { chatDecoding } from './decoder.js'

export const openaiChat: Protocol = {
  version: 'v1',
  quirks: { call_ids: 'max40' },
  path: () => '/chat/completions',
  build: buildChat,
  catalogue: { path: '/models', read: modelIds },
  ...chatDecoding,
}
