import t from 'tap'
import { built, CLAUDE, LLAMA, NOVA } from '../../support/converse.js'

const ARN = 'arn:aws:bedrock:us-east-1:111122223333:application-inference-profile/a1b2c3'
const GPT_OSS = 'openai.gpt-oss-120b-1:0'
const NOVA_2 = 'us.amazon.nova-2-lite-v1:0'
const AGENT = { translation: { lenient: true } }
const SCHEMA = { type: 'object', properties: { a: { type: 'string' } } }
const TOOLS = [{ name: 'f', description: '', parameters: SCHEMA, strict: false }]
const SPEC = { toolSpec: { name: 'f', inputSchema: { json: SCHEMA } } }
const POINT = { cachePoint: { type: 'default' } }
const INSTRUCTED = [
  { role: 'system', content: 'Be brief.' },
  { role: 'user', content: 'Hi' },
]
const HIGH = { reasoning: { effort: 'high' } }
const format = (schema) => ({
  textFormat: { type: 'json_schema', structure: { jsonSchema: { name: 'output', schema: JSON.stringify(schema) } } },
})

/** `sent` has the top-level fields that are checked. */
const ROWS = [
  {
    name: 'nothing is sent unasked',
    model: NOVA,
    sent: {
      system: undefined,
      inferenceConfig: undefined,
      toolConfig: undefined,
      additionalModelRequestFields: undefined,
    },
  },
  { name: 'Claude always gets a limit', model: CLAUDE, sent: { inferenceConfig: { maxTokens: 32768 } } },
  {
    name: 'sampling',
    model: NOVA,
    request: { max_tokens: 9, temperature: 0, top_p: 0.5, stop: 'x' },
    sent: { inferenceConfig: { maxTokens: 9, temperature: 0, topP: 0.5, stopSequences: ['x'] } },
  },
  {
    name: 'Claude is spared a neutral top_p',
    model: CLAUDE,
    request: { max_tokens: 9, temperature: 0, top_p: 1 },
    sent: { inferenceConfig: { maxTokens: 9, temperature: 0 } },
  },
  ...[
    { tool_choice: 'auto', toolChoice: { auto: {} } },
    { tool_choice: 'required', toolChoice: { any: {} } },
    { tool_choice: { name: 'f' }, toolChoice: { tool: { name: 'f' } } },
  ].map(({ tool_choice, toolChoice }) => ({
    name: `tool_choice ${JSON.stringify(tool_choice)}`,
    model: NOVA,
    request: { tools: TOOLS, tool_choice },
    sent: { toolConfig: { tools: [SPEC], toolChoice } },
  })),
  {
    name: 'tool_choice none offers no tools',
    model: NOVA,
    request: { tools: TOOLS, tool_choice: 'none' },
    sent: { toolConfig: undefined },
  },
  {
    name: "tool_choice none offers none of extra's tools",
    model: NOVA,
    request: { tool_choice: 'none', extra: { toolConfig: { tools: [SPEC] } } },
    refusal: /^tool_choice/,
  },
  {
    name: 'Llama gets no tool choice',
    model: LLAMA,
    request: { tools: TOOLS, tool_choice: 'auto' },
    sent: { toolConfig: { tools: [SPEC] } },
  },
  {
    name: 'a schema is closed, and is a string',
    model: GPT_OSS,
    request: { output_schema: SCHEMA },
    sent: { outputConfig: format({ ...SCHEMA, additionalProperties: false }) },
  },
  ...[
    { model: CLAUDE, fields: { thinking: { type: 'enabled', budget_tokens: 16384 } } },
    {
      model: 'global.anthropic.claude-opus-5-5',
      fields: { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'high' } },
    },
    { model: GPT_OSS, fields: { reasoning_effort: 'high' } },
    { model: 'moonshot.kimi-k2-thinking', fields: { reasoning_effort: 'high' } },
    { model: 'us.openai.gpt-5.5', fields: { reasoning: { effort: 'high' } } },
    {
      model: NOVA_2,
      fields: { reasoningConfig: { type: 'enabled', maxReasoningEffort: 'high' } },
    },
  ].map(({ model, fields }) => ({
    name: `effort on ${model}`,
    model,
    request: HIGH,
    sent: { additionalModelRequestFields: fields },
  })),
  {
    name: 'the nearest effort',
    model: GPT_OSS,
    request: { reasoning: { effort: 'max' } },
    sent: { additionalModelRequestFields: { reasoning_effort: 'high' } },
  },
  {
    name: 'no reasoning, where there is none',
    model: NOVA,
    request: { reasoning: { effort: 'none' } },
    sent: { additionalModelRequestFields: undefined },
  },
  {
    name: 'a cache point after the instructions',
    model: NOVA,
    request: { cache: true, messages: INSTRUCTED },
    sent: { system: [{ text: 'Be brief.' }, POINT] },
  },
  {
    name: "a cache point after Claude's tools",
    model: CLAUDE,
    request: { cache: true, tools: TOOLS },
    sent: { toolConfig: { tools: [SPEC, POINT] } },
  },
  {
    name: "no cache point in Nova's tools",
    model: NOVA,
    request: { cache: true, tools: TOOLS },
    sent: { toolConfig: { tools: [SPEC] } },
  },
  {
    name: 'no cache point for other families',
    model: LLAMA,
    request: { cache: true, messages: INSTRUCTED },
    sent: { system: [{ text: 'Be brief.' }], messages: [{ role: 'user', content: [{ text: 'Hi' }] }] },
  },
  {
    name: 'Llama cannot be forced',
    model: LLAMA,
    request: { tools: TOOLS, tool_choice: 'required' },
    refusal: /^tool_choice/,
  },
  {
    name: 'one call at a time',
    model: CLAUDE,
    request: { tools: TOOLS, parallel_tool_calls: false },
    refusal: /^parallel_tool_calls/,
  },
  { name: 'reasoning on an unknown family', model: ARN, request: HIGH, refusal: /^reasoning/ },
  {
    name: 'a budget where there are only levels',
    model: GPT_OSS,
    request: { reasoning: { budget_tokens: 2000 } },
    refusal: /^reasoning\.budget_tokens/,
  },
  {
    name: 'Nova 2 takes no limit at its highest effort',
    model: NOVA_2,
    request: { ...HIGH, max_tokens: 9000 },
    refusal: /^reasoning\.effort .* only without max_tokens/,
  },
  {
    name: 'so an agent keeps its limit, and gets the next effort',
    model: NOVA_2,
    request: { ...HIGH, ...AGENT, max_tokens: 9000 },
    sent: {
      inferenceConfig: { maxTokens: 9000 },
      additionalModelRequestFields: { reasoningConfig: { type: 'enabled', maxReasoningEffort: 'medium' } },
    },
  },
  { name: 'gpt-oss always reasons', model: GPT_OSS, request: { reasoning: { effort: 'none' } }, refusal: /^reasoning/ },
]

for (const { name, model, request, sent, refusal } of ROWS) {
  if (refusal) {
    t.throws(() => built(model, request), { message: refusal }, name)
  } else {
    const { body } = built(model, request)
    t.strictSame(Object.fromEntries(Object.keys(sent).map((field) => [field, body[field]])), sent, name)
  }
}

t.test('a lenient request lists what it loses', async (t) => {
  const asked = {
    tools: TOOLS,
    tool_choice: 'required',
    parallel_tool_calls: false,
    top_k: 5,
    json_mode: true,
    ...HIGH,
  }
  const { leftOut } = built(LLAMA, { ...asked, translation: { lenient: true } })
  t.strictSame(leftOut.sort(), ['json_mode', 'parallel_tool_calls', 'reasoning', 'tool_choice', 'top_k'])
})

t.test('the limit that was sent is known, also from extra', async (t) => {
  t.equal(built(NOVA, { max_tokens: 9, extra: { inferenceConfig: { maxTokens: 7 } } }).outputLimit, 7)
})

const REFUSED = [
  { model: CLAUDE, leftOut: [] },
  { model: 'us.anthropic.claude-opus-4-7', leftOut: ['temperature', 'tools.strict'] },
  { model: 'global.anthropic.claude-opus-5-5', leftOut: ['temperature', 'tools.strict'] },
  { model: NOVA, leftOut: ['tools.strict'] },
  { model: LLAMA, leftOut: ['tools.strict'] },
  { model: GPT_OSS, leftOut: ['stop'] },
  { model: 'qwen.qwen3-32b-v1:0', leftOut: ['stop'] },
  { model: 'mistral.mistral-large-3-675b-instruct', leftOut: ['stop'] },
  { model: 'us.moonshotai.kimi-k3', leftOut: ['stop', 'temperature'] },
  { model: 'us.openai.gpt-5.6-sol', leftOut: ['stop', 'temperature', 'tools.strict'] },
]

for (const { model, leftOut } of REFUSED) {
  const got = built(model, { ...AGENT, tools: [{ ...TOOLS[0], strict: true }], stop: 'x', temperature: 0 })
  const { stopSequences: stop, temperature } = got.body.inferenceConfig ?? {}
  const sent = { stop, temperature, 'tools.strict': got.body.toolConfig.tools[0].toolSpec.strict }
  const missing = Object.keys(sent).filter((field) => sent[field] === undefined)
  t.strictSame([missing, got.leftOut.sort()], [leftOut, leftOut], `what an agent does without on ${model}`)
}
