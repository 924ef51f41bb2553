import t from 'tap'
import {
  AGENT,
  after,
  assistant,
  calling,
  FAILED_WITH_IMAGE,
  HI,
  pdf,
  replayOf,
  result,
  SCHEMA,
  testBodies,
  tools,
  user,
} from '../../support/building.js'
import { chat, gemini as g } from '../../support/frames.js'

const unfinished = (token) =>
  assistant([{ type: 'text', text: 'a', replay: replayOf('gemini', { continuationToken: [token] }) }])

testBodies(t, 'gemini', [
  {
    name: 'settings',
    request: { stop: ['x'], output_schema: SCHEMA, reasoning: { effort: 'max' } },
    sent: {
      generationConfig: {
        stopSequences: ['x'],
        responseJsonSchema: SCHEMA,
        thinkingConfig: { thinkingLevel: 'high' },
      },
    },
  },
  {
    name: 'an effort before Gemini 3',
    model: 'gemini-2.5-pro',
    request: { reasoning: { effort: 'low' } },
    sent: { generationConfig: { thinkingConfig: { thinkingBudget: 2048 } } },
  },
  {
    name: 'a strict tool',
    request: { tools: [{ ...tools[0], strict: true }] },
    sent: { toolConfig: { functionCallingConfig: { mode: 'VALIDATED' } } },
  },
  {
    name: 'answers in a row are one turn',
    request: { messages: [HI, { role: 'assistant', content: 'Let me look' }, calling('c'), result('c')] },
    sent: { contents: [{}, { parts: [{ text: 'Let me look' }, { functionCall: {} }] }, {}] },
  },
  {
    name: 'an empty last message',
    request: after('openai-chat', chat.text('Hi'), [
      { role: 'user', content: '' },
      { role: 'system', content: 'Be brief' },
    ]),
    refused: /not empty/,
  },
  {
    name: 'one call at a time',
    request: { tools, parallel_tool_calls: false },
    refused: /parallel_tool_calls cannot be sent/,
  },
  {
    name: 'several candidates',
    request: { extra: { generationConfig: { candidateCount: 2 } } },
    refused: /several choices/,
  },
  {
    name: 'media',
    request: user(pdf, { type: 'image', url: 'https://a/b.JPG?c' }),
    sent: { contents: [{ parts: [{ inlineData: { data: 'BBBB' } }, { fileData: { mimeType: 'image/jpeg' } }] }] },
  },
  {
    name: 'a foreign call, and a failed result with an image',
    request: FAILED_WITH_IMAGE,
    sent: {
      contents: [
        {},
        { parts: [{ thoughtSignature: 'skip_thought_signature_validator' }] },
        { parts: [{ functionResponse: { name: 'f', response: { error: 'bad' }, parts: [{}] } }] },
      ],
    },
  },
  {
    name: 'that image before Gemini 3',
    model: 'gemini-2.5-pro',
    request: FAILED_WITH_IMAGE,
    sent: { contents: [{}, {}, {}, { parts: [{ inlineData: {} }] }] },
  },
  {
    name: 'no placeholder signature before Gemini 3',
    model: 'gemini-2.0-flash',
    request: { messages: [HI, calling('c'), result('c')] },
    sent: { contents: [{}, { parts: [{ functionCall: { name: 'f' }, thoughtSignature: undefined }] }, {}] },
  },
  {
    name: 'a signature returns on its empty part',
    request: after(
      'gemini',
      g.parts([{ text: 'hm', thought: true }, { text: 'Hi' }, { text: '', thoughtSignature: 's' }], 'STOP'),
    ),
    sent: {
      contents: [
        {},
        {
          parts: [
            { text: 'Hi', thoughtSignature: undefined },
            { text: '', thoughtSignature: 's' },
          ],
        },
        {},
      ],
    },
  },
  {
    name: 'a history that opens with a call',
    request: { messages: [calling('c'), result('c')] },
    sent: { contents: [{ role: 'user' }, { role: 'model' }, {}] },
  },
  {
    name: 'a continuation',
    request: { messages: [HI, unfinished('1'), unfinished('2')] },
    sent: { contents: [{ role: 'user' }], continuationToken: '2' },
  },
  {
    name: 'a continuation that was passed over',
    request: { messages: [HI, unfinished('1'), HI] },
    sent: { contents: [{}, { parts: [{ text: 'a' }] }, {}], continuationToken: undefined },
  },
  {
    name: 'Vertex gets only its own ids',
    quirks: { foreign_call_ids: false },
    request: {
      messages: [HI, calling('c'), result('c'), calling('d', '{}', replayOf('gemini', { call_id: 'd' })), result('d')],
    },
    sent: {
      contents: [
        {},
        { parts: [{ functionCall: { id: undefined } }] },
        { parts: [{ functionResponse: { id: undefined } }] },
        { parts: [{ functionCall: { id: 'd' } }] },
        { parts: [{ functionResponse: { id: 'd' } }] },
      ],
    },
  },
  {
    name: 'a model without minimal thinking',
    model: 'gemini-3.8-flash',
    request: { reasoning: { effort: 'minimal' } },
    sent: { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } },
  },
  {
    name: 'a model that always thinks',
    model: 'gemini-2.5-pro',
    request: { reasoning: { effort: 'none' } },
    refused: /cannot be switched off/,
  },
  {
    name: "an agent's settings",
    request: {
      ...AGENT,
      tools,
      parallel_tool_calls: false,
      top_k: 4,
      seed: 2 ** 32 + 1,
      json_mode: true,
      reasoning: { budget_tokens: 31999 },
    },
    sent: {
      generationConfig: {
        topK: 4,
        seed: 1,
        responseMimeType: 'application/json',
        thinkingConfig: { thinkingBudget: 24576 },
      },
    },
    leftOut: ['parallel_tool_calls'],
  },
  {
    name: 'a JSON file',
    request: user({ type: 'file', url: 'data:application/json;base64,e30=' }),
    sent: { contents: [{ parts: [{ inlineData: { mimeType: 'text/plain' } }] }] },
  },
  {
    name: 'a result cannot hold a sound',
    request: { messages: [HI, calling('c'), result('c', [{ type: 'file', url: 'data:audio/wav;base64,AAAA' }])] },
    sent: {
      contents: [
        {},
        {},
        { parts: [{ functionResponse: { parts: undefined } }] },
        { parts: [{ inlineData: { mimeType: 'audio/wav' } }] },
      ],
    },
  },
  {
    name: 'the latest Pro cannot stop thinking',
    model: 'gemini-pro-latest',
    request: { reasoning: { effort: 'none' } },
    refused: /cannot be switched off/,
  },
  {
    name: 'the latest Flash has no minimal thinking',
    model: 'gemini-flash-latest',
    request: { reasoning: { effort: 'minimal' } },
    sent: { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } },
  },
])
