import { tokens } from '../core/decoding/stream-facts.js'
import { dig } from '../core/json.js'
import type { Protocol } from '../core/protocol.js'
import { buildGemini } from './builder.js'
import { geminiDecoding } from './decoder.js'

/** Google's own lists call a model `models/<id>`, and people copy that. */
const bare = (model: string): string => model.replace(/^models\//, '')
const modelPath = (model: string): string => `/models/${encodeURIComponent(bare(model))}`

export const gemini: Protocol = {
  version: 'v1beta',
  quirks: { auth_header: 'x-goog-api-key' },
  path: (model) => `${modelPath(model)}:streamGenerateContent?alt=sse`,
  build: buildGemini,
  preflight: {
    path: modelPath,
    needed: (prompt) => prompt.maxTokens === undefined,
    read: (body) => ({ maxTokens: tokens(body.outputTokenLimit) || undefined }),
  },
  catalogue: {
    path: '/models?pageSize=1000',
    read: (body) =>
      [dig(body, 'models')].flat().flatMap((model) => {
        const name = dig(model, 'name')
        const methods = dig(model, 'supportedGenerationMethods')
        const generates = !Array.isArray(methods) || methods.includes('generateContent')
        return typeof name === 'string' && generates ? bare(name) : []
      }),
  },
  ...geminiDecoding,
}
