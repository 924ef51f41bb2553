import t from 'tap'
import { AGENT, CHAT_ROUTE, calling, HI, result, system, testBodies, tools, user } from '../../support/building.js'

const MARKED = { cache_control: { type: 'ephemeral' } }
const BARE = { cache_control: undefined }
const marked = (text) => ({ type: 'text', text, ...MARKED })

testBodies(t, 'anthropic', [
  {
    name: "an upstream's cache",
    upstream: { cache: true },
    request: { tools },
    sent: { tools: [MARKED], messages: [{ content: [MARKED] }] },
  },
  {
    name: 'a request may decline it',
    upstream: { cache: true },
    request: { cache: false },
    sent: { messages: [{ content: [BARE] }] },
  },
  {
    name: 'a cache key',
    request: { ...AGENT, prompt_cache_key: 'k', messages: [HI, calling('c'), result('c')] },
    sent: { messages: [{ content: [BARE] }, {}, { content: [MARKED] }] },
  },
  {
    name: "the caller's own marks",
    request: {
      ...CHAT_ROUTE,
      messages: [{ ...system('S'), cache_control: { ttl: '1h' } }, HI, calling('c'), result('c', [marked('r')])],
    },
    sent: {
      system: [{ cache_control: { type: 'ephemeral', ttl: '1h' } }],
      messages: [{ content: [BARE] }, {}, { content: [{ ...MARKED, content: [BARE] }] }],
    },
  },
  {
    name: 'no more than four',
    request: { ...CHAT_ROUTE, ...user(...[...'abcdef'].map(marked)) },
    sent: { messages: [{ content: [MARKED, BARE, BARE, MARKED, MARKED, MARKED] }] },
  },
  {
    name: 'OpenRouter places the mark',
    protocol: 'openai-chat',
    dialect: 'openrouter',
    request: { cache: true },
    sent: { ...MARKED, messages: [{ content: 'Hi' }] },
  },
  {
    name: "OpenRouter gets the caller's marks",
    protocol: 'openai-chat',
    dialect: 'openrouter',
    request: { ...AGENT, messages: [system([marked('S')]), HI, calling('c'), result('c', 'ok', MARKED)] },
    sent: { ...BARE, messages: [{ content: [MARKED] }, { content: 'Hi' }, {}, { content: [MARKED] }] },
  },
  {
    name: 'other Chat servers get none',
    protocol: 'openai-chat',
    request: { ...AGENT, cache: true, ...user(marked('a')) },
    sent: { ...BARE, messages: [{ content: 'a' }] },
  },
])
