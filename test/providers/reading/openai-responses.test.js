import t from 'tap'
import { calling, carrierOf, checkRows, compile, declared, FORM, PNG, result, user } from '../../support/compiling.js'

const HI = user('Hi')
const tool = (name, more) => ({ type: 'function', name, parameters: FORM, ...more })
const namespace = (name, ...tools) => ({ type: 'namespace', name, tools })
const call = (call_id, more) => ({ type: 'function_call', call_id, name: 'look', arguments: '{}', ...more })
const output = (call_id, given = 'ok') => ({ type: 'function_call_output', call_id, output: given })
const reply = (aliases, store = true) => ({ store, aliases: new Map(Object.entries(aliases)) })
const SEARCH = { type: 'tool_search', execution: 'client', parameters: FORM }
const SIGNED = carrierOf('anthropic', [{ type: 'reasoning', text: 'Hm', data: { signature: 'SIGNED' } }])
const signedTurn = (encrypted_content) => [
  HI,
  { type: 'reasoning', summary: [{ text: 'Hm' }], encrypted_content },
  call('a'),
  output('a'),
]
const fromAgent = (encrypted_content) => ({
  type: 'agent_message',
  author: '/root',
  recipient: '/root/worker',
  content: [
    { type: 'input_text', text: 'Payload:' },
    { type: 'encrypted_content', encrypted_content },
  ],
})

checkRows('openai-responses', { model: 'm', input: 'Hi' }, [
  {
    name: "long integers in a namespace's schemas keep their digits",
    body: {
      tools: [{ type: 'namespace', name: 'n', tools: [{ type: 'function', name: 'f', parameters: { const: 'BIG' } }] }],
    },
    holds: ['"const":9007199254740993'],
  },
  ...[
    { to: 'codex', holds: ['"phase":"final_answer"'] },
    { to: 'openai-chat', lacks: ['phase'] },
  ].map((row) => ({
    name: `a message's phase, for ${row.to}`,
    body: { input: [HI, { role: 'assistant', content: 'Done.', phase: 'final_answer' }, HI] },
    ...row,
  })),
  {
    name: 'settings',
    body: {
      instructions: 'Rules',
      max_output_tokens: 99,
      reasoning: { effort: 'low' },
      store: false,
    },
    sent: {
      messages: [{ role: 'system', content: 'Rules' }, HI],
      max_tokens: 99,
      reasoning_effort: 'low',
    },
    reply: reply({}, false),
  },
  {
    name: "the SDKs' empty defaults ask for nothing",
    body: { include: [], tools: [], previous_response_id: null, background: false, text: {}, reasoning: {} },
    sent: { tools: undefined, reasoning_effort: undefined },
    reply: reply({}),
  },
  {
    name: 'structured output',
    body: { text: { format: { type: 'json_schema', name: 'form', schema: FORM, strict: false } } },
    sent: { response_format: { type: 'json_schema', json_schema: { name: 'form', schema: FORM, strict: false } } },
  },
  {
    name: 'JSON mode',
    body: { text: { format: { type: 'json_object' } } },
    sent: { response_format: { type: 'json_object' } },
  },
  { name: 'a cache key asks for marks', to: 'anthropic', body: { prompt_cache_key: 'k' }, holds: ['cache_control'] },
  {
    name: 'the items of one answer become one message',
    body: {
      input: [
        HI,
        { role: 'assistant', content: [{ type: 'output_text', text: 'Hm' }] },
        { type: 'web_search_call' },
        call('a'),
        call('b', { arguments: '{"x":' }),
        output('a'),
        output('b', [{ type: 'input_text', text: 'no' }]),
      ],
    },
    sent: {
      messages: [
        HI,
        calling('Hm', { id: 'a', name: 'look' }, { id: 'b', name: 'look', args: '{"x":' }),
        result('a', 'ok'),
        result('b', 'no'),
      ],
    },
  },
  {
    name: 'images and files',
    body: {
      input: [
        user([
          { type: 'input_image', image_url: `data:image/png;base64,${PNG}`, detail: 'low' },
          { type: 'input_file', filename: 'a.pdf', file_data: 'data:application/pdf;base64,JVBERi0x' },
        ]),
      ],
    },
    holds: [PNG, '"detail":"low"', '"filename":"a.pdf"'],
  },
  {
    name: 'a custom tool is a function of one string, with its grammar',
    body: {
      tools: [{ type: 'custom', name: 'patch', format: { type: 'grammar', syntax: 'lark', definition: 'start: "x"' } }],
      tool_choice: { type: 'custom', name: 'patch' },
      input: [
        HI,
        { type: 'custom_tool_call', call_id: 'a', name: 'patch', input: 'a "b"' },
        { ...output('a'), type: 'custom_tool_call_output' },
      ],
    },
    sent: {
      messages: [HI, calling(null, { id: 'a', name: 'patch', args: '{"input":"a \\"b\\""}' }), result('a', 'ok')],
      tool_choice: { type: 'function', function: { name: 'patch' } },
    },
    holds: ['lark grammar:\\nstart'],
    reply: reply({ patch: { type: 'custom', name: 'patch' } }),
  },
  {
    name: "namespaces, also in Codex's additional_tools",
    body: {
      input: [
        { type: 'additional_tools', tools: [namespace('functions', tool('look')), namespace('maps', tool('look'))] },
        HI,
        call('a'),
        call('b', { namespace: 'maps' }),
        output('a'),
        output('b'),
      ],
    },
    sent: {
      tools: [declared('look'), declared('maps__look')],
      messages: [
        HI,
        calling(null, { id: 'a', name: 'look' }, { id: 'b', name: 'maps__look' }),
        result('a', 'ok'),
        result('b', 'ok'),
      ],
    },
    reply: reply({
      look: { type: 'function', namespace: 'functions', name: 'look' },
      maps__look: { type: 'function', namespace: 'maps', name: 'look' },
    }),
  },
  {
    name: "the client's search loads deferred tools",
    body: {
      tools: [SEARCH, tool('later', { defer_loading: true }), tool('never', { defer_loading: true })],
      input: [
        HI,
        { type: 'tool_search_call', call_id: 'a', execution: 'client', arguments: { q: 1 } },
        {
          type: 'tool_search_output',
          call_id: 'a',
          execution: 'client',
          tools: [tool('later', { defer_loading: true })],
        },
      ],
    },
    sent: {
      tools: [declared('tool_search'), declared('later')],
      messages: [
        HI,
        calling(null, { id: 'a', name: 'tool_search', args: '{"q":1}' }),
        result('a', 'These tools can now be called: later'),
      ],
    },
  },
  {
    name: "without OpenAI's own search, every deferred tool is loaded",
    body: { tools: [{ type: 'tool_search' }, tool('later', { defer_loading: true })] },
    sent: { tools: [declared('later')] },
    leftOut: ['tool_search'],
  },
  {
    name: 'allowed tools',
    body: {
      tools: [tool('a'), tool('b')],
      tool_choice: { type: 'allowed_tools', mode: 'required', tools: [{ type: 'function', name: 'b' }] },
    },
    sent: { tools: [declared('b')], tool_choice: 'required' },
  },
  {
    name: 'hosted tools and unknown settings are named',
    body: {
      tools: [{ type: 'web_search' }],
      tool_choice: { type: 'web_search' },
      truncation: 'auto',
      reasoning: { context: 'all_turns' },
      include: ['reasoning.encrypted_content', 'web_search_call.results'],
    },
    sent: { tools: undefined, tool_choice: undefined },
    leftOut: ['truncation', 'reasoning.context', 'include.web_search_call.results', 'web_search', 'tool_choice'],
  },
  {
    name: 'the Codex backend gets a translation',
    to: 'codex',
    body: { max_output_tokens: 99 },
    sent: { store: false, max_output_tokens: undefined },
    leftOut: ['max_output_tokens'],
  },
  {
    name: 'a signature returns to its origin',
    to: 'anthropic',
    body: { input: signedTurn(SIGNED) },
    holds: ['"signature":"SIGNED"'],
  },
  {
    name: "OpenAI's own reasoning does not reach Codex",
    to: 'codex',
    body: { input: signedTurn('real') },
    lacks: ['real', 'Hm'],
  },
  { name: 'a stored response', body: { previous_response_id: 'resp_1' }, refused: /^previous_response_id/ },
  { name: 'a stored conversation', body: { conversation: 'conv_1' }, refused: /^conversation/ },
  { name: 'a background call', body: { background: true }, refused: /^background/ },
  {
    name: 'a compaction',
    body: { input: [{ type: 'compaction', encrypted_content: 'x' }, HI] },
    refused: /^input\[0\] is a compaction/,
  },
  {
    name: "Codex's remote compaction",
    body: { input: [HI, { type: 'compaction_trigger' }] },
    refused: /another name than/,
  },
  { name: 'an unknown item', body: { input: [{ type: 'hologram' }] }, refused: /^input\[0\].type .*hologram/ },
  {
    name: 'an uploaded file',
    body: { input: [user([{ type: 'input_file', file_id: 'f' }])] },
    refused: /^input\[0\].content\[0\].*file_id/,
  },
  {
    name: 'a function without a name',
    body: { tools: [{ type: 'function' }] },
    refused: /^tools\[0\].name is required/,
  },
  {
    name: 'a call without its result',
    body: { instructions: 'Rules', input: [HI, call('a'), call('b'), output('a')] },
    refused: /^input\[2\] is a tool call without/,
  },
  {
    name: "a message from another of Codex's agents",
    body: { input: [fromAgent('Count the files')] },
    sent: { messages: [user(['Payload:', 'Count the files'].map((text) => ({ type: 'text', text })))] },
  },
  {
    name: 'one that OpenAI has encrypted',
    body: { input: [fromAgent('gAAAAABpX0c')] },
    refused: /^input\[0\].content\[1\] is encrypted/,
  },
  {
    name: 'no parameter is to be encrypted',
    to: 'codex',
    body: {
      tools: [
        {
          type: 'function',
          name: 'spawn_agent',
          parameters: { type: 'object', properties: { encrypted: { type: 'string', encrypted: true } } },
        },
      ],
    },
    holds: ['"properties":{"encrypted":{"type":"string"}}'],
  },
  {
    name: 'the latest configuration_update sets the effort',
    body: {
      reasoning: { effort: 'low' },
      input: [
        ...['medium', 'high'].map((effort) => ({ type: 'configuration_update', reasoning: { effort } })),
        user('Hi'),
      ],
    },
    sent: { messages: [user('Hi')], reasoning_effort: 'high' },
  },
  {
    name: 'an output that Codex adds without a call',
    body: { input: [{ type: 'function_call_output', name: 'automation_update', output: 'It is noon' }] },
    sent: {
      messages: [user(['The output of automation_update:', 'It is noon'].map((text) => ({ type: 'text', text })))],
    },
  },
  {
    name: 'an output with neither call nor name',
    body: { input: [{ type: 'function_call_output', output: 'x' }] },
    refused: /^input\[0\].call_id is required/,
  },
  {
    name: 'a program that OpenAI ran',
    body: { input: [{ type: 'program', code: '1' }, { type: 'program_output', result: '1' }, user('Hi')] },
    sent: { messages: [user('Hi')] },
  },
])

t.test('names that collide or are too long get portable ones of their own', async (t) => {
  const tools = [
    tool('a__b'),
    namespace('a', tool('b')),
    namespace('n'.repeat(64), tool('b')),
    namespace('a.b', tool('c')),
  ]
  const { sent, reply } = compile('openai-responses', { model: 'm', input: 'Hi', tools }, 'openai-chat')
  const names = sent.tools.map((declaration) => declaration.function.name)
  t.equal(new Set(names.filter((name) => /^[\w-]{1,64}$/.test(name))).size, 4)
  t.strictSame(
    names.map((name) => reply.aliases.get(name)?.namespace),
    tools.map(({ type, name }) => (type === 'namespace' ? name : undefined)),
  )
})
