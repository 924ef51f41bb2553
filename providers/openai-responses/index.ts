import { modelIds } from '../core/decoding/model-ids.js'
import { digestOf } from '../core/digest.js'
import type { Protocol } from '../core/protocol.js'
import { buildCodex, buildResponses } from './builder.js'
import { responsesDecoding } from './decoder.js'

export const openaiResponses: Protocol = {
  version: 'v1',
  isWholeBasePath: (path) => path !== '',
  quirks: { parses_arguments: false },
  path: () => '/responses',
  embeddingsPath: '/embeddings',
  build: buildResponses,
  catalogue: { path: '/models', read: modelIds },
  ...responsesDecoding,
}

export const codex: Protocol = {
  ...openaiResponses,
  usesLogin: true,
  // The backend routes a session to the machine that has its prompt cached.
  headersFor: ({ prompt_cache_key: key }) =>
    typeof key === 'string' ? { 'session-id': /^[!-~]{1,128}$/.test(key) ? key : digestOf(key) } : undefined,
  embeddingsPath: undefined,
  quirks: {
    ...openaiResponses.quirks,
    system_role: 'developer',
    rejected_fields: ['max_tokens', 'temperature', 'top_p', 'safety_identifier'],
  },
  build: buildCodex,
  catalogue: undefined,
  mayOmitContentType: true,
}
