import { modelIds } from '../core/decoding/model-ids.js'
import type { Protocol } from '../core/protocol.js'
import { buildChat } from './builder.js'
import { chatDecoding } from './decoder.js'

export const openaiChat: Protocol = {
  version: 'v1',
  isWholeBasePath: (path) => path !== '',
  quirks: { call_ids: 'max40', parses_arguments: false },
  path: () => '/chat/completions',
  embeddingsPath: '/embeddings',
  build: buildChat,
  catalogue: { path: '/models', read: modelIds },
  ...chatDecoding,
}
