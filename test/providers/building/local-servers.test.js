import t from 'tap'
import { AGENT, CHAT_ROUTE, calling, HI, result, SCHEMA, system, testBodies, tools } from '../../support/building.js'

const two = [...tools, { name: 'g', parameters: SCHEMA }]

testBodies(t, 'openai-chat', [
  {
    name: "Ollama: an agent's model thinks if it can",
    dialect: 'ollama',
    request: { ...AGENT, reasoning: { effort: 'high' } },
    sent: { reasoning_effort: undefined },
    leftOut: ['reasoning'],
  },
  {
    name: 'Ollama: an agent switches thinking off',
    dialect: 'ollama',
    request: { ...AGENT, reasoning: { effort: 'none' } },
    sent: { reasoning_effort: 'none' },
  },
  {
    name: 'Ollama: gpt-oss has levels',
    dialect: 'ollama',
    model: 'gpt-oss:20b',
    request: { ...AGENT, reasoning: { effort: 'high' } },
    sent: { reasoning_effort: 'high' },
  },
  {
    name: 'llama.cpp: no reasoning',
    dialect: 'llamacpp',
    request: { reasoning: { effort: 'none' } },
    sent: { chat_template_kwargs: { enable_thinking: false }, reasoning_effort: undefined },
  },
  {
    name: 'llama.cpp: a named tool is the only one',
    dialect: 'llamacpp',
    request: { tools: two, tool_choice: { name: 'g' } },
    sent: { tools: [{ function: { name: 'g' } }], tool_choice: 'required' },
  },
  {
    name: 'llama.cpp: no tool on Messages',
    dialect: 'llamacpp',
    protocol: 'anthropic',
    request: { tools, tool_choice: 'none' },
    sent: { tools: undefined, tool_choice: undefined },
  },
  {
    name: 'llama.cpp: a schema on Responses',
    dialect: 'llamacpp',
    protocol: 'openai-responses',
    request: { output_schema: SCHEMA },
    refused: /^output_schema .*ignores it/,
  },
  {
    name: 'llama.cpp: no reasoning on Responses',
    dialect: 'llamacpp',
    protocol: 'openai-responses',
    request: { reasoning: { effort: 'none' } },
    refused: /^reasoning.effort/,
  },
  {
    name: 'Ollama: no tool',
    dialect: 'ollama',
    request: { tools, tool_choice: 'none', parallel_tool_calls: true },
    sent: { tools: undefined, tool_choice: undefined, parallel_tool_calls: undefined },
  },
  {
    name: 'Ollama: a forced tool',
    dialect: 'ollama',
    request: { tools, tool_choice: 'required' },
    refused: /^tool_choice .*cannot force/,
  },
  {
    name: "Ollama: an agent's named tool",
    dialect: 'ollama',
    request: { ...AGENT, tools: two, tool_choice: { name: 'g' } },
    sent: { tools: [{}], tool_choice: undefined },
    leftOut: ['tool_choice'],
  },
  {
    name: 'Ollama: one call at a time',
    dialect: 'ollama',
    request: { tools, parallel_tool_calls: false },
    refused: /^parallel_tool_calls/,
  },
  {
    name: 'Ollama: the least effort',
    dialect: 'ollama',
    request: { reasoning: { effort: 'minimal' } },
    sent: { reasoning_effort: 'low' },
  },
  {
    name: 'Ollama: the most effort',
    dialect: 'ollama',
    request: { reasoning: { effort: 'max' } },
    sent: { reasoning_effort: 'high' },
  },
  {
    name: 'Ollama: a schema binds at once',
    dialect: 'ollama',
    request: { output_schema: SCHEMA },
    sent: { reasoning_effort: 'none' },
  },
  {
    name: 'Ollama: a schema after reasoning',
    dialect: 'ollama',
    request: { output_schema: SCHEMA, reasoning: { effort: 'low' } },
    sent: { reasoning_effort: 'low' },
  },
  {
    name: 'vLLM: one system message',
    dialect: 'vllm',
    request: { messages: [system('1'), system('2'), HI] },
    sent: { messages: [{ content: '1\n\n2' }, {}] },
  },
  {
    name: "vLLM: an agent's turns alternate",
    dialect: 'vllm',
    request: { ...AGENT, messages: [HI, HI, system('S')] },
    sent: { messages: [{ role: 'user', content: [{ text: 'Hi' }, { text: 'Hi' }, { text: /^<system>/ }] }] },
  },
  {
    name: 'vLLM: broken arguments',
    dialect: 'vllm',
    request: { ...CHAT_ROUTE, messages: [HI, calling('c', '{"n'), result('c')] },
    sent: { messages: [{}, { tool_calls: [{ function: { arguments: '{"invalid_json":"{\\"n"}' } }] }, {}] },
  },
  {
    name: 'a model that cannot reason',
    quirks: { rejected_fields: ['reasoning'] },
    request: { ...AGENT, reasoning: { effort: 'high' } },
    sent: { reasoning_effort: undefined },
    leftOut: ['reasoning'],
  },
])
