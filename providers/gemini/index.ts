import { dependsOnModelLimit } from '../core/building/output-limit.js'
import { tokens } from '../core/decoding/token-counts.js'
import { dig } from '../core/json.js'
import type { Protocol } from '../core/protocol.js'
import { buildGemini } from './builder.js'
import { geminiDecoding } from './decoder.js'
import { bareName } from './model-names.js'

const modelPath = (model: string): string => `/models/${encodeURIComponent(bareName(model))}`

export const gemini: Protocol = {
  version: 'v1beta',
  isWholeBasePath: (path) => /\/v\d\w*$|\/publishers\/google$/.test(path),
  quirks: { auth_header: 'x-goog-api-key', max_stops: 5 },
  path: (model) => `${modelPath(model)}:streamGenerateContent?alt=sse`,
  countPath: (model) => `${modelPath(model)}:countTokens`,
  build: buildGemini,
  lookUp: {
    path: modelPath,
    needed: dependsOnModelLimit,
    read: (body) => ({ maxTokens: tokens(body.outputTokenLimit) || undefined }),
  },
  catalogue: {
    path: '/models?pageSize=1000',
    read: (body) =>
      [dig(body, 'models')].flat().flatMap((model) => {
        const name = dig(model, 'name')
        const methods = dig(model, 'supportedGenerationMethods')
        const generates = !Array.isArray(methods) || methods.includes('generateContent')
        return typeof name === 'string' && generates ? bareName(name) : []
      }),
  },
  ...geminiDecoding,
}
