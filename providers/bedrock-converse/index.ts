import type { Protocol } from '../core/protocol.js'
import { buildConverse } from './builder.js'
import { converseDecoding } from './decoder.js'

export const bedrockConverse: Protocol = {
  version: '',
  isWholeBasePath: () => true,
  quirks: {},
  path: (model) => `/model/${encodeURIComponent(model)}/converse-stream`,
  // One host serves many makers' models, and none of them can read another's reasoning.
  replayOrigin: (origin, model) => `${origin}/${model}`,
  build: buildConverse,
  ...converseDecoding,
}
