import { modelIds } from '../core/decoding/model-ids.js'
import type { Protocol } from '../core/protocol.js'
import { buildCodex, buildResponses } from './builder.js'
import { responsesDecoding } from './decoder.js'

export const openaiResponses: Protocol = {
  version: 'v1',
  quirks: {},
  path: () => '/responses',
  build: buildResponses,
  catalogue: { path: '/models', read: modelIds },
  ...responsesDecoding,
}

export const codex: Protocol = {
  ...openaiResponses,
  build: buildCodex,
  catalogue: undefined,
  mayOmitContentType: true,
}
