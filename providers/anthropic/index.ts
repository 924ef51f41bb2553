import { dependsOnModelLimit } from '../core/building/output-limit.js'
import { modelIds } from '../core/decoding/model-ids.js'
import { dig } from '../core/json.js'
import type { Protocol } from '../core/protocol.js'
import { buildAnthropic } from './builder.js'
import { anthropicDecoding } from './decoder.js'
import { readModel } from './models.js'

export const anthropic: Protocol = {
  version: 'v1',
  isWholeBasePath: (path) => /\/v\d\w*$/.test(path),
  quirks: { auth_header: 'x-api-key' },
  headers: (quirks) => ({ 'anthropic-version': quirks.anthropic_version }),
  headersFor: (body) =>
    dig(body, 'thinking', 'block_binding') ? { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' } : undefined,
  path: () => '/messages',
  countPath: () => '/messages/count_tokens',
  build: buildAnthropic,
  lookUp: {
    path: (model) => `/models/${encodeURIComponent(model)}`,
    needed: (prompt) =>
      dependsOnModelLimit(prompt) || (prompt.reasoning !== undefined && prompt.target.quirks.thinking === 'auto'),
    read: readModel,
  },
  catalogue: { path: '/models?limit=1000', read: modelIds },
  ...anthropicDecoding,
}
