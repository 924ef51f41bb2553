import { modelIds } from '../core/decoding/model-ids.js'
import { tokens } from '../core/decoding/stream-facts.js'
import { dig } from '../core/json.js'
import type { Protocol } from '../core/protocol.js'
import { buildAnthropic } from './builder.js'
import { anthropicDecoding } from './decoder.js'
import { dependsOnThinkingMode } from './thinking.js'

export const anthropic: Protocol = {
  version: 'v1',
  quirks: { auth_header: 'x-api-key' },
  headers: (quirks) => ({ 'anthropic-version': quirks.anthropic_version }),
  path: () => '/messages',
  build: buildAnthropic,
  preflight: {
    path: (model) => `/models/${encodeURIComponent(model)}`,
    needed: (prompt) => prompt.maxTokens === undefined || dependsOnThinkingMode(prompt),
    read(body) {
      const supports = (mode: string): unknown => dig(body, 'capabilities', 'thinking', 'types', mode, 'supported')
      const budgetOnly = !supports('adaptive') && supports('enabled')
      return { maxTokens: tokens(body.max_tokens) || undefined, thinking: budgetOnly ? 'budget' : 'level' }
    },
  },
  catalogue: { path: '/models?limit=1000', read: modelIds },
  ...anthropicDecoding,
}
