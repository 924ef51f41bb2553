import t from 'tap'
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
  system,
  testBodies,
  tools,
  user,
} from '../../support/building.js'
import { anthropic as a, chat } from '../../support/frames.js'

const SEARCH = a.block(1, { type: 'server_tool_use', id: 's', name: 'web_search', input: {} }, a.input('{"q":1}'))
const RAN_CODE = [
  HI,
  assistant([{ type: 'text', text: 'a', replay: replayOf('anthropic', { container: { id: 'box' } }) }]),
  HI,
]

testBodies(t, 'anthropic', [
  {
    name: 'blank text is left out',
    request: after('openai-chat', chat.text('\n\n') + chat.call({ id: 'c', name: 'f', args: '{}' })),
    sent: { messages: [{}, { content: [{ type: 'tool_use' }] }, {}] },
  },
  {
    name: 'a partial that ends in thinking',
    request: after('anthropic', a.start() + a.block(0, { type: 'thinking', thinking: 'hm', signature: 's' })),
    sent: { messages: [{ content: [{ text: 'Hi' }, { text: 'Go on' }] }] },
  },
  {
    name: 'the thinking and the unanswered search of a model that a fallback replaced',
    request: after(
      'anthropic',
      a.start() +
        a.block(0, { type: 'thinking', thinking: 'hm', signature: 'declined' }) +
        SEARCH +
        a.text(2, 'Hi') +
        a.block(3, { type: 'fallback', to: { model: 'second' } }) +
        a.block(4, { type: 'thinking', thinking: 'hm', signature: 'kept' }) +
        a.text(5, ' there') +
        a.end(),
    ),
    sent: {
      messages: [
        {},
        { content: [{ text: 'Hi' }, { type: 'fallback' }, { signature: 'kept' }, { text: ' there' }] },
        {},
      ],
    },
  },
  {
    name: 'an empty last message',
    request: after('openai-chat', chat.text('Hi'), [{ role: 'user', content: ' ' }]),
    refused: /not empty/,
  },
  { name: 'the limit falls back', request: {}, sent: { max_tokens: 32768 } },
  {
    name: 'an effort, adaptive',
    request: { reasoning: { effort: 'minimal' } },
    sent: { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } },
  },
  {
    name: 'an effort, as a budget',
    facts: { thinking: 'budget' },
    request: { reasoning: { effort: 'high' }, max_tokens: 5000 },
    sent: { thinking: { budget_tokens: 2500 }, output_config: undefined },
  },
  { name: 'no effort', request: { reasoning: { effort: 'none' } }, sent: { thinking: { type: 'disabled' } } },
  {
    name: 'a budget above the limit',
    request: { reasoning: { budget_tokens: 2000 }, max_tokens: 1500 },
    refused: /below max_tokens/,
  },
  {
    name: 'a budget in a foreign tool loop',
    request: { reasoning: { budget_tokens: 2000 }, messages: [HI, calling('c'), result('c')] },
    sent: { thinking: undefined },
  },
  {
    name: 'one call at a time',
    request: { tools, parallel_tool_calls: false },
    sent: { tool_choice: { type: 'auto', disable_parallel_tool_use: true } },
  },
  {
    name: 'cache',
    request: { cache: true, messages: [{ role: 'system', content: 'S' }, HI] },
    sent: { system: [{ cache_control: {} }], messages: [{ content: [{ cache_control: {} }] }] },
  },
  {
    name: 'media',
    request: user(image, pdf, { type: 'file', url: 'data:text/csv;charset=utf-8;base64,w6k=' }),
    sent: {
      messages: [
        {
          content: [
            { source: { media_type: 'image/png', data: 'AAAA' } },
            { type: 'document', title: 'a.pdf' },
            { source: { data: 'é' } },
          ],
        },
      ],
    },
  },
  {
    name: 'a failed result with an image',
    request: FAILED_WITH_IMAGE,
    sent: { messages: [{}, {}, { content: [{ is_error: true, content: [{ text: 'bad' }] }, { type: 'image' }] }] },
  },
  {
    name: 'redacted thinking and server tools return',
    request: after(
      'anthropic',
      a.start() +
        a.block(0, { type: 'redacted_thinking', data: 'd' }) +
        SEARCH +
        a.block(2, { type: 'web_search_tool_result', tool_use_id: 's' }) +
        a.end(),
    ),
    sent: {
      messages: [
        {},
        { content: [{ type: 'redacted_thinking', data: 'd' }, { input: { q: 1 } }, { tool_use_id: 's' }] },
        {},
      ],
    },
  },
  {
    name: 'a paused server tool returns',
    request: after('anthropic', a.start() + SEARCH + a.end('pause_turn'), []),
    sent: { messages: [{}, { content: [{ id: 's' }] }] },
  },
  {
    name: 'a cut server tool does not',
    request: after('anthropic', a.start() + a.text(0, 'Hi') + SEARCH),
    sent: { messages: [{}, { content: [{ type: 'text' }] }, {}] },
  },
  {
    name: 'ids are made to fit, and unique',
    request: { messages: [HI, calling('a.b'), result('a.b'), calling('c'), result('c'), calling('c'), result('c')] },
    sent: {
      messages: [
        {},
        { content: [{ id: /^call_\w+$/ }] },
        {},
        { content: [{ id: 'c' }] },
        {},
        { content: [{ id: /^call_/ }] },
        { content: [{ tool_use_id: /^call_/ }] },
      ],
    },
  },
  {
    name: 'image/jpg',
    request: user({ type: 'image', url: 'data:image/JPG;base64,AAAA' }),
    sent: { messages: [{ content: [{ source: { media_type: 'image/jpeg' } }] }] },
  },
  {
    name: 'a PNG that is called a JPEG',
    request: user({ type: 'file', url: 'data:image/jpeg;base64,iVBORw0KGgo=' }),
    sent: { messages: [{ content: [{ type: 'image', source: { media_type: 'image/png' } }] }] },
  },
  {
    name: 'an image of another type',
    request: user({ type: 'image', url: 'data:image/heic;base64,AAAA' }),
    refused: /content\[0\] cannot be sent.*image\/heic/,
  },
  {
    name: 'text that is not UTF-8',
    request: user({ type: 'file', url: 'data:text/plain;base64,6Q==' }),
    refused: /UTF-8/,
  },
  {
    name: 'a URL on a cloud',
    quirks: { media_urls: false },
    request: user({ type: 'image', url: 'https://a/b.png' }),
    refused: /fetches no URLs/,
  },
  { name: 'blank system text', request: { messages: [system(' \n'), HI] }, sent: { system: undefined } },
  {
    name: 'an empty error result',
    request: { messages: [HI, calling('c'), result('c', '', { is_error: true })] },
    sent: { messages: [{}, {}, { content: [{ is_error: true, content: 'Error' }] }] },
  },
  {
    name: 'a prefill that ends in white space',
    request: { messages: [HI, assistant('Sure, \n')] },
    sent: { messages: [{}, { content: [{ text: 'Sure,' }] }] },
  },
  {
    name: 'a later system message joins the first',
    request: { messages: [system('1'), HI, system('2')] },
    sent: { system: [{ text: '1' }, { text: '2' }], messages: [{}] },
  },
  {
    name: "an agent's stays in place, as the user's",
    request: { ...AGENT, messages: [HI, system('2')] },
    sent: { system: undefined, messages: [{ content: [{}, { text: '<system>\n2\n</system>' }] }] },
  },
  {
    name: 'from 5.5 it stands before the answer',
    model: 'claude-opus-5-5',
    request: { messages: [system('1'), HI, assistant('a'), system('2'), HI, assistant('b'), HI, system('3')] },
    sent: {
      system: [{ text: '1' }],
      messages: ['user', 'assistant', 'user', 'system', 'assistant', 'user', 'system'].map((role) => ({ role })),
    },
  },
  {
    name: 'but never after one',
    model: 'claude-opus-5-5',
    request: { messages: [HI, assistant('a'), system('2')] },
    sent: { messages: [{}, {}, { role: 'user' }] },
  },
  {
    name: 'a container and a toolset return',
    request: {
      messages: [
        HI,
        calling('c', '{}', replayOf('anthropic', { container: { id: 'box' }, toolset_name: 'browser' })),
        result('c'),
      ],
    },
    sent: {
      container: 'box',
      messages: [{}, { content: [{ toolset_name: 'browser' }] }, { content: [{ toolset_name: 'browser' }] }],
    },
  },
  { name: 'a later turn names no container', request: { messages: RAN_CODE }, sent: { container: undefined } },
  {
    name: 'thinking from a server that signs nothing',
    request: {
      messages: [
        HI,
        assistant([
          { type: 'reasoning', text: 'hm', replay: replayOf('anthropic', { signature: '' }) },
          { type: 'text', text: 'a' },
        ]),
        HI,
      ],
    },
    sent: { messages: [{}, { content: [{ type: 'thinking', signature: '' }, {}] }, {}] },
  },
  { name: 'JSON mode', request: { ...CHAT_ROUTE, json_mode: true }, refused: /^json_mode .*json_schema/ },
  { name: 'a blank stop', model: 'claude-haiku-4-5', request: { stop: ['\n'] }, refused: /^stop .*blank/ },
  {
    name: 'on Vertex',
    upstream: { platform: 'vertex-anthropic' },
    request: {},
    sent: { model: undefined, stream: true, anthropic_version: 'vertex-2023-10-16' },
  },
])
