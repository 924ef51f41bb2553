import { dependsOnModelLimit } from '../core/building/prompt.js'
import { modelIds } from '../core/decoding/model-ids.js'
import { tokens } from '../core/decoding/stream-facts.js'
import { dig } from '../core/json.js'
import type { Protocol } from '../core/protocol.js'
import { buildAnthropic } from './builder.js'
import { anthropicDecoding } from './decoder.js'
import { dependsOnThinkingMode } from './thinking.js'

export const anthropic: Protocol = {
  format: 'anthropic',
  version: 'v1',
  isWholeBasePath: (path) => /\/v\d\w*$/.test(path),
  quirks: { auth_header: 'x-api-key' },
  headers: (quirks) => ({ 'anthropic-version': quirks.anthropic_version }),
  path: () => '/messages',
  countPath: () => '/messages/count_tokens',
  build: buildAnthropic,
  lookUp: {
    path: (model) => `/models/${encodeURIComponent(model)}`,
    needed: (prompt) => dependsOnModelLimit(prompt) || dependsOnThinkingMode(prompt),
    read(body) {
      const supports = (mode: string): unknown => dig(body, 'capabilities', 'thinking', 'types', mode, 'supported')
      const budgetOnly = !supports('adaptive') && supports('enabled')
      return { maxTokens: tokens(body.max_tokens) || undefined, thinking: budgetOnly ? 'budget' : 'level' }
    },
  },
  catalogue: { path: '/models?limit=1000', read: modelIds },
  ...anthropicDecoding,
}
