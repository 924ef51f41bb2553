import t from 'tap'
import { AGENT, CHAT_ROUTE, testBodies } from '../../support/building.js'

const facts = { maxTokens: 8192 }
const LARGE = { ...AGENT, max_tokens: 128000 }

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

const BY_NAME = [
  { protocol: 'bedrock-converse', model: 'us.amazon.nova-pro-v1:0', limit: 10000 },
  { protocol: 'bedrock-converse', model: 'us.meta.llama3-3-70b-instruct-v1:0', limit: 8192 },
  { protocol: 'bedrock-converse', model: 'meta.llama3-8b-instruct-v1:0', limit: 2048 },
  { protocol: 'bedrock-converse', model: 'us.anthropic.claude-haiku-4-5-20251001-v1:0', limit: 64000 },
  { protocol: 'anthropic', model: 'claude-opus-4-1@20250805', limit: 32000 },
  { protocol: 'anthropic', model: 'claude-opus-4-6', limit: 128000 },
  { protocol: 'gemini', model: 'gemini-3.5-flash', limit: 65535 },
  { protocol: 'gemini', model: 'gemini-2.0-flash', limit: 8192 },
  { protocol: 'openai-chat', model: 'gpt-4o-mini', limit: 16384 },
  { protocol: 'openai-responses', model: 'gpt-4.1', limit: 32768 },
  { protocol: 'openai-responses', model: 'gpt-5.5', limit: 128000 },
]

testBodies(t, 'openai-chat', [
  ...BY_NAME.map(({ limit, ...options }) => ({
    name: `an agent's limit on ${options.model}`,
    ...options,
    request: LARGE,
    yields: { outputLimit: limit },
  })),
  {
    name: 'a name clamps no native limit',
    model: 'gpt-4o',
    request: { max_tokens: 32000 },
    sent: { max_tokens: 32000 },
  },
  { name: 'a name gives no default', model: 'gpt-4o', request: AGENT, sent: { max_tokens: undefined } },
  {
    name: 'the look-up counts before the name',
    protocol: 'anthropic',
    model: 'claude-opus-4-1',
    facts: { maxTokens: 50000 },
    request: LARGE,
    sent: { max_tokens: 50000 },
  },
  {
    name: "vLLM gives an agent the context's room",
    dialect: 'vllm',
    request: LARGE,
    sent: { max_tokens: undefined },
    leftOut: ['max_tokens'],
  },
  {
    name: 'but keeps a smaller limit',
    dialect: 'vllm',
    request: { ...AGENT, max_tokens: 8000 },
    sent: { max_tokens: 8000 },
  },
  {
    name: 'Codex refuses a native limit, however large',
    protocol: 'codex',
    request: { max_tokens: 32000 },
    refused: /^max_tokens cannot be sent/,
  },
])
