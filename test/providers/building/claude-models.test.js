import t from 'tap'
import { anthropic } from '#built/providers/anthropic/index'
import { AGENT, testBodies, tools } from '../../support/building.js'

const OLD = 'claude-haiku-4-5'
const NEW = 'claude-sonnet-5-6'
const YES = { supported: true }
const NO = { supported: false }
const lookedUp = (capabilities) => anthropic.lookUp.read({ capabilities })

testBodies(t, 'anthropic', [
  { name: 'a neutral top_p', request: { temperature: 0.7, top_p: 1 }, sent: { temperature: 0.7, top_p: undefined } },
  {
    name: 'a neutral temperature',
    request: { temperature: 1, top_p: 0.9 },
    sent: { temperature: undefined, top_p: 0.9 },
  },
  { name: 'both, for Claude', model: OLD, request: { temperature: 0.7, top_p: 0.9 }, refused: /^top_p .*temperature/ },
  {
    name: 'both, for another model',
    request: { temperature: 0.7, top_p: 0.9 },
    sent: { temperature: 0.7, top_p: 0.9 },
  },
  { name: 'a temperature above 1', model: OLD, request: { temperature: 1.5 }, refused: /^temperature .*maximum/ },
  {
    name: 'sampling beside thinking',
    model: OLD,
    request: { ...AGENT, reasoning: {}, temperature: 1, top_p: 0.95, top_k: 64 },
    sent: { temperature: undefined, top_p: 0.95, top_k: undefined },
    leftOut: ['top_k'],
  },
  { name: 'a model without sampling', model: NEW, request: { temperature: 0 }, refused: /^temperature .*no sampling/ },
  {
    name: 'neutral sampling for it',
    model: NEW,
    request: { temperature: 1, top_p: 1 },
    sent: { temperature: undefined, top_p: undefined },
  },
  {
    name: 'a version without sampling',
    quirks: { anthropic_version: '2026-10-21' },
    request: { ...AGENT, temperature: 0 },
    leftOut: ['temperature'],
  },
  {
    name: 'a model that cannot be forced',
    model: NEW,
    request: { ...AGENT, tools, tool_choice: 'required' },
    sent: { tool_choice: undefined },
    leftOut: ['tool_choice'],
  },
  {
    name: 'a derived budget with little room',
    model: OLD,
    request: { reasoning: { effort: 'low' }, max_tokens: 200 },
    refused: /^reasoning.effort .*below max_tokens/,
  },
  {
    name: 'a derived budget with a forced tool',
    model: OLD,
    request: { reasoning: { effort: 'low' }, tools, tool_choice: 'required' },
    refused: /forced tool_choice/,
  },
  {
    name: "a budget above the model's limit",
    facts: { maxTokens: 8192 },
    request: { reasoning: { budget_tokens: 9000 } },
    refused: /below max_tokens, which is 8192/,
  },
  {
    name: 'a budget above the fallback',
    request: { reasoning: { budget_tokens: 40000 } },
    sent: { max_tokens: 48192 },
    yields: { wantsFacts: true },
  },
  {
    name: "an agent's budget is clamped with its limit",
    facts: { maxTokens: 8192 },
    request: { ...AGENT, max_tokens: 32000, reasoning: { budget_tokens: 31999 } },
    sent: { max_tokens: 8192, thinking: { budget_tokens: 4096 } },
  },
  {
    name: 'a budget for a model that has none',
    facts: lookedUp({ thinking: { types: { adaptive: YES, enabled: NO } } }),
    request: { reasoning: { budget_tokens: 2000 } },
    refused: /use reasoning.effort/,
  },
  {
    name: "an agent's budget for it",
    model: NEW,
    request: { ...AGENT, reasoning: { budget_tokens: 2000 } },
    sent: { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } },
  },
  {
    name: 'an effort that the model lacks',
    facts: lookedUp({ effort: { low: YES, high: YES, xhigh: null, max: YES } }),
    request: { reasoning: { effort: 'xhigh' } },
    sent: { output_config: { effort: 'high' } },
  },
  {
    name: 'a model that always thinks',
    facts: lookedUp({ thinking: { types: { adaptive: YES, disabled: NO } } }),
    request: { reasoning: { effort: 'none' } },
    refused: /cannot be switched off/,
  },
  {
    name: 'a model that never thinks',
    facts: lookedUp({ thinking: NO }),
    request: { ...AGENT, reasoning: { effort: 'high' } },
    sent: { thinking: undefined, output_config: undefined },
    leftOut: ['reasoning'],
  },
  {
    name: 'the quirk overrides the name',
    model: OLD,
    quirks: { thinking: 'level' },
    request: { reasoning: {}, max_tokens: 99 },
    sent: { thinking: { type: 'adaptive' } },
    yields: { wantsFacts: false },
  },
  ...[
    { model: 'us.anthropic.claude-sonnet-4-20250514-v1:0', type: 'enabled' },
    { model: 'claude-haiku-4-5@20251001', type: 'enabled' },
    { model: 'claude-3-7-sonnet-latest', type: 'enabled' },
    { model: 'claude-sonnet-4-6', type: 'adaptive' },
    { model: 'global.anthropic.claude-opus-5', type: 'adaptive' },
  ].map(({ model, type }) => ({
    name: `thinking by name: ${model}`,
    model,
    request: { reasoning: { effort: 'high' } },
    sent: { thinking: { type } },
  })),
])

const UNBOUND = { type: 'adaptive', block_binding: { prefix_mismatch_behavior: 'drop_block' } }
const BETA = 'thinking-binding-controls-2026-08-01'

testBodies(
  t,
  'anthropic',
  [
    { name: 'an agent may change its history', request: { ...AGENT, reasoning: {} }, thinking: UNBOUND, beta: BETA },
    { name: 'also where the model thinks unasked', request: AGENT, thinking: UNBOUND, beta: BETA },
    { name: 'Haiku is not made to think', model: 'claude-haiku-5-5', request: AGENT },
    { name: 'an older model binds nothing', model: 'claude-opus-5', request: AGENT },
    { name: 'a server without the beta', dialect: 'vertex-anthropic', request: AGENT },
    { name: 'a native caller is told of a changed history', request: {} },
  ].map(({ thinking, beta, ...row }) => ({
    model: 'claude-opus-5-5',
    ...row,
    sent: { thinking },
    yields: { headers: { 'anthropic-beta': beta } },
  })),
)
