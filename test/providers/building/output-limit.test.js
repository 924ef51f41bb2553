import t from 'tap'
import { AGENT, CHAT_ROUTE, testBodies } from '../../support/building.js'

const facts = { maxTokens: 8192 }

testBodies(t, 'anthropic', [
  { name: 'without a limit the facts matter', request: {}, yields: { wantsFacts: true, outputLimit: 32768 } },
  { name: "the model's limit", facts, request: {}, yields: { wantsFacts: false, outputLimit: 8192 } },
  { name: 'a cloud is not asked', upstream: { looksUp: false }, request: {}, yields: { wantsFacts: false } },
  {
    name: "the upstream's setting replaces the look-up",
    upstream: { maxTokens: 500 },
    request: {},
    yields: { wantsFacts: false, outputLimit: 500 },
  },
  { name: 'a native limit is never clamped', facts, request: { max_tokens: 32000 }, sent: { max_tokens: 32000 } },
  { name: 'a small limit needs no look-up', request: { ...AGENT, max_tokens: 4096 }, yields: { wantsFacts: false } },
  {
    name: 'a large one does',
    protocol: 'gemini',
    request: { ...CHAT_ROUTE, max_tokens: 32000 },
    yields: { wantsFacts: true },
  },
  {
    name: 'and is clamped',
    protocol: 'gemini',
    facts,
    request: { ...CHAT_ROUTE, max_tokens: 32000 },
    yields: { outputLimit: 8192 },
  },
  {
    name: "the upstream's setting clamps an agent",
    protocol: 'openai-chat',
    upstream: { maxTokens: 500 },
    request: { ...AGENT, max_tokens: 4096 },
    sent: { max_tokens: 500 },
  },
  {
    name: 'but no Chat caller',
    upstream: { maxTokens: 500 },
    request: { ...CHAT_ROUTE, max_tokens: 32000 },
    sent: { max_tokens: 32000 },
  },
  {
    name: 'the limit in extra is the one that was sent',
    request: { max_tokens: 99, extra: { max_tokens: 7 } },
    yields: { outputLimit: 7 },
  },
])
