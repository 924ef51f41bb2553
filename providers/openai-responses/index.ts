import { modelIds } from '../decoding/model-ids.js'
import type { Protocol } from '../protocol.js'
import { ResponsesDecoder, responsesUsage } from './decoder.js'
import { buildCodex, buildResponses } from './request.js'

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
