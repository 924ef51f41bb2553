import t from 'tap'
import { anyOrigin } from '#built/providers/core/building/prompt-request'
import {
  AGENT,
  after,
  assistant,
  CHAT_ROUTE,
  calling,
  FAILED_WITH_IMAGE,
  HI,
  image,
  pdf,
  replayOf,
  result,
  SCHEMA,
  system,
  testBodies,
  tools,
  user,
} from '../../support/building.js'
import { chat, DONE } from '../../support/frames.js'

const untagged = (data) => ({ origin: anyOrigin('openai-chat'), data })

testBodies(t, 'openai-chat', [
  {
    name: 'extra names another model in capitals',
    request: { extra: { Model: 'other' } },
    refused: /^extra.Model cannot/,
  },
  {
    name: 'extra spells stream as Go may read it',
    request: { extra: { ſtream: false } },
    refused: /switch streaming off/,
  },
  {
    name: 'settings',
    request: { max_tokens: 5, temperature: 0, top_p: 1, stop: 'x', reasoning: { effort: 'low' } },
    sent: { max_tokens: 5, temperature: 0, top_p: 1, stop: ['x'], reasoning_effort: 'low' },
  },
  {
    name: 'tools',
    request: { tools, tool_choice: 'required', parallel_tool_calls: false },
    sent: {
      tools: [{ function: { name: 'f', strict: undefined } }],
      tool_choice: 'required',
      parallel_tool_calls: false,
    },
  },
  {
    name: 'a closed schema is strict',
    request: { output_schema: SCHEMA },
    sent: { response_format: { json_schema: { strict: true } } },
  },
  {
    name: 'a schema with an untyped value is not',
    request: { output_schema: { ...SCHEMA, properties: { n: {} } } },
    sent: { response_format: { json_schema: { strict: false } } },
  },
  {
    name: 'a server that takes no user message after a result',
    quirks: { user_after_tool: false },
    request: FAILED_WITH_IMAGE,
    sent: { messages: ['user', 'assistant', 'tool', 'assistant', 'user'].map((role) => ({ role })) },
  },
  {
    name: 'an open schema is not',
    request: { output_schema: { ...SCHEMA, properties: { n: { type: 'object' } } } },
    sent: { response_format: { json_schema: { strict: false } } },
  },
  {
    name: 'media',
    request: user(image, pdf),
    sent: {
      messages: [{ content: [{ image_url: { url: image.url } }, { file: { filename: 'a.pdf', file_data: pdf.url } }] }],
    },
  },
  {
    name: 'a file by URL',
    request: user({ type: 'file', url: 'https://a/b.pdf' }),
    refused: /messages\[0\].content\[0\].url cannot be sent to the upstream "up"/,
  },
  {
    name: 'a failed result with an image',
    request: FAILED_WITH_IMAGE,
    sent: {
      messages: [
        {},
        { content: null },
        { content: 'Error: bad' },
        { role: 'user', content: [{}, { type: 'image_url' }] },
      ],
    },
  },
  { name: 'a budget', request: { reasoning: { budget_tokens: 2000 } }, refused: /reasoning.budget_tokens/ },
  {
    name: 'extra merges and appends',
    request: { stop: 'a', extra: { stop: ['b'], stream_options: { x: 1 }, n: 1 } },
    sent: { stop: ['a', 'b'], stream_options: { include_usage: true, x: 1 } },
  },
  {
    name: 'reasoning returns in its field',
    request: after('openai-chat', chat.delta({ reasoning: 'hm' }) + chat.text('Hi', 'stop')),
    sent: { messages: [{}, { reasoning: 'hm', reasoning_content: undefined }, {}] },
  },
  {
    name: "a model's own id and extra content return",
    request: after(
      'openai-chat',
      chat.call({ id: 'functions.f:0', name: 'f', extra_content: { google: 's' } }) + chat.finish() + DONE,
    ),
    sent: {
      messages: [
        {},
        { tool_calls: [{ id: 'functions.f:0', extra_content: { google: 's' } }] },
        { tool_call_id: 'functions.f:0' },
      ],
    },
  },
  {
    name: 'a generated image is shown by the user',
    request: { messages: [HI, { role: 'assistant', content: [image] }] },
    sent: { messages: [{}, { role: 'user', content: [{}, { type: 'image_url' }] }] },
  },
  {
    name: 'a tool without properties',
    request: { tools: [{ name: 'f', parameters: {} }] },
    sent: { tools: [{ function: { parameters: { type: 'object', properties: {} } } }] },
  },
  {
    name: 'a text file is text',
    request: user({ type: 'file', name: 'a.json', url: 'data:application/json;base64,e30=' }),
    sent: { messages: [{ content: [{ type: 'text', text: 'a.json:\n{}' }] }] },
  },
  {
    name: 'audio',
    request: user({ type: 'file', url: 'data:audio/mpeg;base64,AAAA' }),
    sent: { messages: [{ content: [{ input_audio: { data: 'AAAA', format: 'mp3' } }] }] },
  },
  {
    name: "an image's detail, a name, a tier and a cache key",
    request: {
      ...CHAT_ROUTE,
      messages: [{ role: 'user', name: 'ann', content: [{ ...image, detail: 'low' }] }],
      service_tier: 'flex',
      prompt_cache_key: 'k',
    },
    sent: {
      messages: [{ name: 'ann', content: [{ image_url: { detail: 'low' } }] }],
      service_tier: 'flex',
      prompt_cache_key: 'k',
      cache_control: undefined,
    },
  },
  {
    name: "a client's own reasoning and extra content",
    request: {
      ...CHAT_ROUTE,
      messages: [
        HI,
        assistant([
          { type: 'reasoning', text: 'hm', replay: untagged({ field: 'reasoning_content' }) },
          { type: 'text', text: 'a', replay: untagged({ extra_content: { x: 1 } }) },
        ]),
        HI,
      ],
    },
    sent: { messages: [{}, { reasoning_content: 'hm', extra_content: { x: 1 } }, {}] },
  },
  {
    name: 'Mistral gets none of it',
    dialect: 'mistral',
    request: {
      ...CHAT_ROUTE,
      messages: [
        HI,
        assistant([
          { type: 'reasoning', text: 'hm', replay: untagged({ field: 'reasoning_content', extra_content: {} }) },
        ]),
        HI,
      ],
    },
    sent: { messages: [{}, { reasoning_content: undefined, extra_content: undefined }, {}] },
  },
  {
    name: "Mistral's thinking keeps its signature",
    dialect: 'mistral',
    request: {
      messages: [
        HI,
        assistant([
          { type: 'reasoning', text: 'hm', replay: replayOf('openai-chat', { field: 'thinking', signature: 's' }) },
        ]),
        HI,
      ],
    },
    sent: { messages: [{}, { content: [{ type: 'thinking', signature: 's' }] }, {}] },
  },
  {
    name: 'a PDF for Mistral',
    dialect: 'mistral',
    request: user(pdf),
    sent: { messages: [{ content: [{ type: 'document_url', document_url: pdf.url }] }] },
  },
  {
    name: 'DeepSeek, and a client that drops reasoning',
    dialect: 'deepseek',
    request: { tools, reasoning: { effort: 'xhigh' }, messages: [HI, calling('c'), result('c')] },
    sent: { messages: [{}, { reasoning_content: '' }, {}], reasoning_effort: 'high' },
  },
  {
    name: "Gemini's compatible endpoint, and a client that drops signatures",
    model: 'gemini-3.5-flash',
    request: { messages: [HI, calling('c'), result('c')] },
    sent: { messages: [{}, { tool_calls: [{ extra_content: { google: { thought_signature: /^skip/ } } }] }, {}] },
  },
  {
    name: 'Groq does without bookkeeping',
    dialect: 'groq',
    request: { ...CHAT_ROUTE, prompt_cache_key: 'k', safety_identifier: 's' },
    sent: { prompt_cache_key: undefined, safety_identifier: undefined },
  },
  {
    name: 'system messages stay in place',
    request: { messages: [system('1'), HI, system('2')] },
    sent: { messages: [{ content: '1' }, {}, { role: 'system' }] },
  },
  {
    name: 'Qwen gets one system message',
    model: 'Qwen/Qwen3.5',
    request: { messages: [system('1'), system('2'), HI, system('3')] },
    sent: { messages: [{ content: '1\n\n2\n\n3' }, { role: 'user' }] },
  },
  {
    name: "an agent's budget becomes an effort",
    request: { ...AGENT, reasoning: { budget_tokens: 31999 } },
    sent: { reasoning_effort: 'high' },
  },
  {
    name: 'a budget for OpenRouter',
    dialect: 'openrouter',
    request: { reasoning: { budget_tokens: 2000 } },
    sent: { reasoning: { max_tokens: 2000 } },
  },
  {
    name: "an agent's settings that Chat lacks",
    request: { ...AGENT, top_k: 64, verbosity: 'low' },
    sent: { top_k: undefined, verbosity: undefined },
    leftOut: ['top_k', 'verbosity'],
  },
  {
    name: 'JSON mode',
    request: { ...CHAT_ROUTE, json_mode: true },
    sent: { response_format: { type: 'json_object' } },
  },
  {
    name: 'five stops for OpenAI',
    dialect: 'openai-chat',
    request: { stop: [...'abcde'] },
    refused: /^stop .*at most 4/,
  },
  {
    name: "Cerebras is spared a client's reasoning_content",
    dialect: 'cerebras',
    request: {
      messages: [
        HI,
        assistant([
          { type: 'reasoning', text: 'Hm', replay: { origin: 'openai-chat@*', data: { field: 'reasoning_content' } } },
          { type: 'text', text: 'a' },
        ]),
        HI,
      ],
    },
    sent: { messages: [{}, { content: 'a', reasoning_content: undefined }, {}] },
  },
])
