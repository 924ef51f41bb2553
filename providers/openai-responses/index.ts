import { modelIds } from '../core/decoding/model-ids.js'
import type { Protocol } from '../core/protocol.js'
import { buildCodex, buildResponses } from './builder.js'
import { ResponsesDecoder, responsesUsage } from './decoder.js'

export const openaiResponses: Protocol = {
  version: 'v1',
  quirks: {},
  path: () => '/responses',
  build: buildResponses,
  catalogue: { path: '/models', read: modelIds },
  typedEvents: /^response\./,
  decoder: (draft, report) => new ResponsesDecoder(draft, report),
  usage: responsesUsage,
}

export const codex: Protocol = {
  ...openaiResponses,
  build: buildCodex,
  catalogue: undefined,
  mayOmitContentType: true,
}
