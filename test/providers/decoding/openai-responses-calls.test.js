import t from 'tap'
import { call, completed, incomplete, testTable, text, VIOLATION } from '../../support/decoding.js'
import { responses as r } from '../../support/frames.js'

const ends = (...output) => r.end('completed', { output })
const args = (at, item_id, delta) => r.on('function_call_arguments.delta', at, { item_id, delta })
const custom = (input, more) => ({ type: 'custom_tool_call', call_id: 'c', name: 'patch', input, ...more })
const input = (delta) => r.on('custom_tool_call_input.delta', 0, { delta })
const shell = (more) => ({ type: 'shell_call', id: 'sh', call_id: 'c', action: { commands: ['ls'] }, ...more })
const unnumbered = (call_id, text) => r.call(text, { id: undefined, call_id })
const second = (text) => r.call(text, { id: 'fc2', call_id: 'c2' })

testTable(t, 'openai-responses', [
  {
    name: 'arguments only in the closing item',
    wire: r.added(0, r.call('')) + r.done(0, r.call('{"x":1}')) + r.end(),
    verdict: completed([call('{"x":1}')]),
  },
  { name: 'no arguments', wire: r.done(0, r.call('')) + ends(r.call('')), verdict: completed([call('{}')]) },
  {
    name: 'no arguments, which only the terminal writes as {}',
    wire: r.done(0, r.call('')) + ends(r.call('{}')),
    verdict: completed([call('{}')]),
  },
  {
    name: 'a terminal that spells the same arguments anew',
    wire: r.done(0, r.call('{"x":1,"y":"é"}')) + ends(r.call('{"y": "\\u00e9", "x": 1}')),
    verdict: completed([call('{"x":1,"y":"é"}')]),
  },
  {
    name: 'a terminal with other arguments',
    wire: r.done(0, r.call('{"x":"a b"}')) + ends(r.call('{"x":"ab"}')),
    verdict: VIOLATION,
  },
  { name: 'two cut arguments', wire: r.done(0, r.call('{"x"')) + ends(r.call('{"y"')), verdict: VIOLATION },
  { name: 'white space counts in free text', wire: r.done(0, custom(' a')) + ends(custom('a')), verdict: VIOLATION },
  {
    name: 'a call marked incomplete',
    wire: ends(r.call('', { status: 'incomplete' })),
    verdict: incomplete('malformed_tool_call', { content: [call('')] }),
  },
  {
    name: 'a call that is never closed gets no {}',
    wire: r.added(0, r.call('')) + ends(),
    verdict: incomplete('malformed_tool_call', { content: [call('')] }),
  },
  {
    name: 'a call still in progress',
    wire: ends(r.call('', { status: 'in_progress' })),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a call marked failed',
    wire: ends(r.call('{}', { status: 'failed' })),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a call that is closed under another index',
    wire: r.added(0, r.call('')) + r.done(1, r.call('{"x":1}')) + ends(r.call('{"x":1}')),
    verdict: completed([call('{"x":1}')]),
  },
  {
    name: 'arguments only in the opening item',
    wire: r.added(0, r.call('{"x":1}')) + r.done(0, r.call(null)) + r.end(),
    verdict: completed([call('{"x":1}')]),
  },
  {
    name: 'arguments as an object keep their digits',
    wire: (r.done(0, r.call('X')) + ends(r.call('X'))).replaceAll('"X"', '{"n":9007199254740993}'),
    verdict: completed([call('{"n":9007199254740993}')]),
  },
  {
    name: 'a name and an id that come with the closing item',
    wire:
      r.added(0, r.call('', { name: '', call_id: null })) +
      args(0, 'fc', '{"x"') +
      r.done(0, r.call('{"x":1}')) +
      r.end(),
    verdict: completed([call('{"x":1}', { id: 'c', name: 'f' })]),
  },
  { name: 'a name that never comes', wire: r.done(0, r.call('{}', { name: ' ' })) + r.end(), verdict: VIOLATION },
  {
    name: 'an id that never comes',
    wire: r.done(0, r.call('{}', { call_id: '' })) + r.end(),
    verdict: completed([{ id: /^call_/ }]),
  },
  { name: 'a name that changes', wire: r.added(0, r.call('')) + ends(r.call('{}', { name: 'g' })), verdict: VIOLATION },
  {
    name: "llama.cpp's calls have neither an index nor an id",
    wire:
      r.added(undefined, unnumbered('a', '')) +
      args(undefined, 'a', '{') +
      r.added(undefined, unnumbered('b', '')) +
      r.done(undefined, unnumbered('a', '{}')) +
      ends(unnumbered('a', '{}'), unnumbered('b', '{"x":1}')),
    verdict: completed([call('{}', { id: 'a' }), call('{"x":1}', { id: 'b' })]),
  },
  {
    name: "Ollama's calls take the index of the text or call before them",
    wire:
      r.added(0, r.message([])) +
      r.text('Hi') +
      r.added(0, r.call('')) +
      r.done(0, r.call('{}')) +
      r.added(0, second('')) +
      args(0, 'fc2', '{"x":1}') +
      ends(r.call('{}'), second('{"x":1}')),
    verdict: completed([text('Hi'), call('{}'), call('{"x":1}')]),
  },
  {
    name: 'a call cannot take the index of an unfinished one',
    wire: r.added(0, r.call('')) + r.added(0, second('')),
    verdict: VIOLATION,
  },

  {
    name: "a custom tool's text becomes arguments",
    wire: r.added(0, custom('')) + input('a "b') + r.done(0, custom('a "b"\n')) + ends(custom('a "b"\n')),
    verdict: completed(
      [call(JSON.stringify({ input: 'a "b"\n' }), { name: 'patch', replay: { data: { item: custom('a "b"\n') } } })],
      { reason: 'tool_calls' },
    ),
  },
  {
    name: 'a custom call that is never closed',
    wire: r.added(0, custom('')) + input('half') + r.end(),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a custom call marked incomplete',
    wire: ends(custom('half', { status: 'incomplete' })),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a local shell call',
    wire: r.added(0, shell()) + ends(shell()),
    verdict: completed([
      call('{"action":{"commands":["ls"]}}', { id: 'c', name: 'shell', replay: { data: { item: shell() } } }),
    ]),
  },
  {
    name: 'a shell call that is never closed',
    wire: r.added(0, shell()) + r.end(),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: 'a shell call marked incomplete',
    wire: r.done(0, shell()) + ends(shell({ status: 'incomplete' })),
    verdict: incomplete('malformed_tool_call'),
  },
  {
    name: "a hosted shell is the provider's own",
    wire: ends(shell({ environment: { type: 'container_reference' } })),
    verdict: completed([{ kind: 'shell_call' }], { reason: 'stop' }),
  },
  ...['local_shell', 'apply_patch', 'computer', 'hologram'].map((name) => ({
    name: `${name}_call is a tool call`,
    wire: ends({ type: `${name}_call`, call_id: 'c' }),
    verdict: completed([call('{}', { name })]),
  })),
])
