import { BIG, calling, carrierOf, checkRows, declared, FORM, PNG, result, user } from '../../support/compiling.js'

const HI = user('Hi')
const text = (text, more) => ({ type: 'text', text, ...more })
const assistant = (...content) => ({ role: 'assistant', content })
const use = (id, input = {}) => ({ type: 'tool_use', id, name: 'look', input })
const answer = (tool_use_id, content, more) => ({ type: 'tool_result', tool_use_id, content, ...more })
const tool = (name, more) => ({ name, input_schema: FORM, ...more })
const system = (content) => ({ role: 'system', content })
const change = (type, name) => ({ type, tool: { type: 'tool_reference', name } })
const DEFERRED = [tool('look'), tool('later', { defer_loading: true }), tool('never', { defer_loading: true })]
const SIGNED = carrierOf('openai-responses', [
  { type: 'reasoning', text: 'Hm', data: { id: 'rs_1', encrypted_content: 'SIGNED' } },
])
const signedTurn = (signature) => [
  HI,
  assistant({ type: 'thinking', thinking: 'Hm', signature }, use('a')),
  user([answer('a', 'ok')]),
]

checkRows('anthropic', { model: 'm', messages: [HI] }, [
  {
    name: 'thinking that is shown asks for a summary',
    to: 'openai-responses',
    body: { thinking: { type: 'adaptive' } },
    sent: { reasoning: { summary: 'auto' } },
  },
  {
    name: 'thinking that is omitted does not',
    to: 'openai-responses',
    body: { thinking: { type: 'adaptive', display: 'omitted' }, output_config: { effort: 'low' } },
    sent: { reasoning: { effort: 'low' } },
  },
  {
    name: 'settings',
    body: {
      system: 'Rules',
      max_tokens: 9,
      temperature: 0.5,
      stop_sequences: ['END'],
      output_config: { effort: 'low' },
    },
    sent: {
      messages: [{ role: 'system', content: 'Rules' }, HI],
      max_tokens: 9,
      temperature: 0.5,
      stop: ['END'],
      reasoning_effort: 'low',
    },
  },
  { name: 'thinking that is off', body: { thinking: { type: 'disabled' } }, sent: { reasoning_effort: 'none' } },
  {
    name: 'a thinking budget',
    to: 'gemini',
    body: { thinking: { type: 'enabled', budget_tokens: 2000 } },
    holds: ['"thinkingBudget":2000'],
  },
  {
    name: "a system message's effort replaces the request's",
    body: {
      output_config: { effort: 'low' },
      messages: [HI, { role: 'system', content: 'More', output_config: { effort: 'high' } }],
    },
    sent: { reasoning_effort: 'high' },
    holds: ['More'],
  },
  {
    name: 'structured output',
    to: 'gemini',
    body: { output_config: { format: { type: 'json_schema', schema: FORM } } },
    holds: [`"responseJsonSchema":${JSON.stringify(FORM)}`],
  },
  {
    name: "a large limit is clamped to the model's",
    to: 'gemini',
    facts: { maxTokens: 8192 },
    body: { max_tokens: 128_000 },
    holds: ['"maxOutputTokens":8192'],
  },
  {
    name: 'a forced tool, called once',
    body: { tools: [tool('look')], tool_choice: { type: 'tool', name: 'look', disable_parallel_tool_use: true } },
    sent: {
      tools: [declared('look')],
      tool_choice: { type: 'function', function: { name: 'look' } },
      parallel_tool_calls: false,
    },
  },
  {
    name: 'results come before the rest of their message, and arguments keep their digits',
    body: {
      messages: [
        HI,
        assistant(text('Hm'), use('a', { id: 'BIG' }), use('b')),
        user([text('Go on'), answer('b', [text('no')], { is_error: true }), answer('a')]),
      ],
    },
    sent: {
      messages: [
        HI,
        calling('Hm', { id: 'a', name: 'look', args: `{"id":${BIG}}` }, { id: 'b', name: 'look' }),
        result('a', ''),
        result('b', 'Error: no'),
        user('Go on'),
      ],
    },
  },
  {
    name: 'images, documents and search results',
    to: 'gemini',
    body: {
      messages: [
        user([
          { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } },
          { type: 'document', source: { type: 'url', url: 'https://example.com/a' } },
          { type: 'document', title: 'Notes', source: { type: 'text', data: 'Plain' } },
          { type: 'search_result', title: 'Hit', source: 'wiki', content: [text('Found')] },
        ]),
      ],
    },
    holds: [
      `"mimeType":"image/png","data":"${PNG}"`,
      '"mimeType":"application/pdf","fileUri":"https://example.com/a"',
      '"Notes"',
      '"Plain"',
      'Hit (wiki)\\nFound',
    ],
  },
  {
    name: 'a tool_reference loads a deferred tool',
    body: {
      tools: DEFERRED,
      messages: [HI, assistant(use('a')), user([answer('a', [{ type: 'tool_reference', tool_name: 'later' }])])],
    },
    sent: { tools: [declared('look'), declared('later')] },
    holds: ['The tool later can now be called.'],
  },
  {
    name: "without Anthropic's own tool search, every deferred tool is loaded",
    body: { tools: [...DEFERRED, { type: 'tool_search_tool_regex_20251119', name: 'search' }] },
    sent: { tools: [declared('look'), declared('later'), declared('never')] },
    leftOut: ['tool_search_tool_regex_20251119'],
  },
  {
    name: 'what is left out is named in the words of the route',
    to: 'openai-responses',
    body: {
      metadata: { user_id: 'u' },
      'a\r\nb': 1,
      container: null,
      stop_sequences: ['END'],
      system: [text('x-anthropic-billing-header: cch=1;')],
    },
    leftOut: ['metadata', 'a__b', 'x-anthropic-billing-header', 'stop_sequences'],
    lacks: ['cch=1'],
  },
  {
    name: "so are a tool's examples and a document's citations",
    body: {
      tools: [tool('look', { input_examples: [{}] })],
      messages: [user([{ type: 'document', source: { type: 'text', data: 'Plain' }, citations: { enabled: true } }])],
    },
    leftOut: ['tools.input_examples', 'citations'],
  },
  {
    name: 'a cache mark reaches an upstream that needs one',
    to: 'bedrock-converse',
    model: 'anthropic.claude-sonnet-5-6',
    body: { messages: [user([text('Hi', { cache_control: { type: 'ephemeral' } })])] },
    holds: ['cachePoint'],
  },
  {
    name: 'a signature returns to its origin',
    to: 'openai-responses',
    body: { messages: signedTurn(SIGNED) },
    holds: ['"SIGNED"'],
    lacks: [SIGNED],
  },
  {
    name: 'and goes nowhere else',
    to: 'gemini',
    body: { messages: signedTurn(SIGNED) },
    lacks: ['SIGNED', SIGNED, 'Hm'],
  },
  { name: "Anthropic's own signature stays behind", body: { messages: signedTurn('real') }, lacks: ['real', 'Hm'] },
  {
    name: 'so do the blocks of its server tools',
    body: {
      messages: [
        HI,
        assistant(
          { type: 'server_tool_use', id: 's', input: {} },
          { type: 'web_search_tool_result', content: [] },
          text('Found'),
        ),
        HI,
      ],
    },
    sent: { messages: [HI, { role: 'assistant', content: 'Found' }, HI] },
  },
  {
    name: 'an unknown block',
    body: { messages: [user([{ type: 'hologram' }])] },
    refused: /^messages\[0\].content\[0\].type .*hologram/,
  },
  {
    name: 'an uploaded file',
    body: { messages: [user([{ type: 'image', source: { type: 'file', file_id: 'f' } }])] },
    refused: /^messages\[0\].content\[0\].source.type/,
  },
  { name: 'a stored thread', body: { thread: { id: 't' } }, refused: /^thread cannot be translated/ },
  {
    name: 'a tool without a schema',
    body: { tools: [{ name: 'look' }] },
    refused: /^tools\[0\].input_schema is required/,
  },
  {
    name: 'a call without its result',
    body: { system: 'Rules', messages: [HI, assistant(text('Hm'), use('a')), HI] },
    refused: /^messages\[1\].content\[1\] is a tool call without/,
  },
  {
    name: 'a result without its call',
    body: { system: 'Rules', messages: [user([text('Hi'), answer('a')])] },
    refused: /^messages\[0\].content\[1\]/,
  },
  {
    name: 'tools that system messages add and remove',
    body: {
      tools: DEFERRED,
      messages: [
        HI,
        system([change('tool_addition', 'later'), change('tool_removal', 'look'), change('tool_removal', 'never')]),
        system([{ type: 'tool_addition', tool: { type: 'tool_definition', definition: tool('inline') } }]),
        system([change('tool_addition', 'never')]),
      ],
    },
    sent: { tools: [declared('later'), declared('never'), declared('inline')] },
    holds: ['The tool later can now be called.', 'The tool look can no longer be called.'],
  },
  {
    name: 'an added tool without a schema',
    body: {
      messages: [HI, system([{ type: 'tool_addition', tool: { type: 'tool_definition', definition: { name: 'f' } } }])],
    },
    refused: /^messages\[1\].content\[0\].tool.definition.input_schema is required/,
  },
  {
    name: 'a system message that only sets the effort',
    body: { messages: [HI, { role: 'system', output_config: { effort: 'low' } }] },
    sent: { messages: [HI], reasoning_effort: 'low' },
  },
  {
    name: 'a system message that lasts until the next user message',
    body: {
      messages: ['Old', 'New'].flatMap((words) => [HI, { ...system(words), clear_at: 'next_user_message' }]),
    },
    sent: { messages: [HI, HI, system('New')] },
  },
  {
    name: 'a result whose status is failed',
    body: { messages: [HI, assistant(use('a')), user([answer('a', 'no', { status: 'failed' })])] },
    holds: ['Error: no'],
  },
])
