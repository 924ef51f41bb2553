import t from 'tap'
import { AGENT, CHAT_ROUTE, calling, HI, result, system, testBodies, tools, user } from '../../support/building.js'

testBodies(t, 'openai-chat', [
  {
    name: 'a call without its result',
    request: { messages: [HI, calling('c'), HI] },
    refused: /messages\[1\].content\[0\] is a tool call without its result/,
  },
  {
    name: 'a result twice',
    request: { messages: [HI, calling('c'), result('c'), result('c')] },
    refused: /messages\[3\].tool_call_id "c" already has a result/,
  },
  { name: 'a result for no call', request: { messages: [HI, result('c')] }, refused: /answers no call/ },
  {
    name: 'half a call',
    request: { messages: [HI, calling('c', '{"n'), result('c')] },
    refused: /messages\[1\].content\[0\] is an unfinished tool call/,
  },
  { name: 'a choice of no tool', request: { tools, tool_choice: { name: 'g' } }, refused: /tool_choice.name "g"/ },
  {
    name: 'a data URL without base64',
    request: user({ type: 'image', url: 'data:image/png,x' }),
    refused: /content\[0\].url must have the form/,
  },
  {
    name: 'a plain http URL',
    request: user({ type: 'image', url: 'http://a' }),
    refused: /content\[0\].url must be an https: or data: URL/,
  },
  {
    name: 'a part in the wrong role',
    request: user({ type: 'reasoning', text: '' }),
    refused: /content\[0\].type must be one of: text, image, file/,
  },
  {
    name: 'a wrong choice',
    request: { tool_choice: 'any' },
    refused: /tool_choice must be one of: auto, none, required/,
  },
  { name: 'a number as text', request: { max_tokens: '5' }, refused: /max_tokens must be a whole number/ },
  {
    name: 'an answered call with broken arguments',
    request: { ...CHAT_ROUTE, messages: [HI, calling('c', '{"n'), result('c')] },
    sent: { messages: [{}, { tool_calls: [{ function: { arguments: '{"n' } }] }, {}] },
  },
  {
    name: 'where arguments are an object',
    protocol: 'anthropic',
    request: { ...CHAT_ROUTE, messages: [HI, calling('c', '{"n'), result('c')] },
    sent: { messages: [{}, { content: [{ input: { invalid_json: '{"n' } }] }, {}] },
  },
  {
    name: 'blank arguments',
    request: { ...AGENT, messages: [HI, calling('c', ''), result('c')] },
    sent: { messages: [{}, { tool_calls: [{ function: { arguments: '{}' } }] }, {}] },
  },
  {
    name: 'what stands between calls and their results',
    request: { ...AGENT, messages: [HI, calling('c'), system('S'), calling('d'), result('d'), result('c'), HI] },
    sent: {
      messages: [
        {},
        { tool_calls: [{}, {}] },
        { tool_call_id: 'c' },
        { tool_call_id: 'd' },
        { role: 'system' },
        { role: 'user' },
      ],
    },
  },
  {
    name: "errors use the route's words",
    request: { translation: { lenient: true, locate: (at) => `input[${at}]` }, messages: [HI, calling('c'), HI] },
    refused: /^input\[1\] is a tool call without its result.*"c"/,
  },
  {
    name: 'so does what is left out',
    request: { translation: { lenient: true, names: { top_k: 'topK' } }, top_k: 4, tool_choice: 'required' },
    leftOut: ['tool_choice', 'topK'],
  },
])
