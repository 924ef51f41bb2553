import t from 'tap'
import { readPrompt } from '#built/providers/core/building/prompt'
import { readRequest } from '#built/providers/core/schema/request'
import { buildBody } from '#built/providers/request-body'
import { anthropic as a, chat, DONE, gemini as g, responses as r } from '../support/frames.js'
import { assertHas, PROTOCOLS, read, target, wireOf } from '../support/reading.js'

const HI = { role: 'user', content: 'Hi' }
const SCHEMA = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false }
const tools = [{ name: 'f', parameters: SCHEMA }]
const image = { type: 'image', url: 'data:image/png;base64,AAAA' }
const pdf = { type: 'file', url: 'data:application/pdf;base64,BBBB', name: 'a.pdf' }
const calling = (id, args = '{}') => ({
  role: 'assistant',
  content: [{ type: 'tool_call', id, name: 'f', arguments: args }],
})
const result = (tool_call_id, content = 'ok', more) => ({ role: 'tool', tool_call_id, content, ...more })
const user = (...content) => ({ messages: [{ role: 'user', content }] })
const FAILED_WITH_IMAGE = {
  messages: [HI, calling('c'), result('c', [{ type: 'text', text: 'bad' }, image], { is_error: true })],
}

function raw(protocol, request, { quirks, facts = {}, model = 'm', host } = {}) {
  const valid = readRequest({ model: `up/${model}`, messages: [HI], ...request })
  return buildBody(readPrompt(valid, target(protocol, quirks, host), model), facts).toString()
}
const build = (...args) => JSON.parse(raw(...args))

/** The request that sends back the answer in `wire`, with a result for each of its calls. */
function after(protocol, wire, next = [{ role: 'user', content: 'Go on' }]) {
  const { content } = read(protocol, wire)
  const results = content.filter(({ type }) => type === 'tool_call').map(({ id }) => result(id))
  return { tools, messages: [HI, { role: 'assistant', content }, ...(results.length > 0 ? results : next)] }
}

const SEARCH = a.block(1, { type: 'server_tool_use', id: 's', name: 'web_search', input: {} }, a.input('{"q":1}'))
const THOUGHT = { type: 'reasoning', id: 'rs', summary: [], encrypted_content: 'e' }

// Each row is `[request, expected, options]`. A pattern is expected of the rejection.
const TABLES = {
  'openai-chat': {
    settings: [
      { max_tokens: 5, temperature: 0, top_p: 1, stop: 'x', reasoning: { effort: 'low' } },
      { max_tokens: 5, temperature: 0, top_p: 1, stop: ['x'], reasoning_effort: 'low' },
    ],
    tools: [
      { tools, tool_choice: 'required', parallel_tool_calls: false },
      { tools: [{ function: { name: 'f', strict: undefined } }], tool_choice: 'required', parallel_tool_calls: false },
    ],
    'a closed schema is strict': [{ output_schema: SCHEMA }, { response_format: { json_schema: { strict: true } } }],
    'a schema with an untyped value is not': [
      { output_schema: { ...SCHEMA, properties: { n: {} } } },
      { response_format: { json_schema: { strict: false } } },
    ],
    'a server that takes no user message after a result': [
      FAILED_WITH_IMAGE,
      { messages: ['user', 'assistant', 'tool', 'assistant', 'user'].map((role) => ({ role })) },
      { quirks: { user_after_tool: false } },
    ],
    'an open schema is not': [
      { output_schema: { ...SCHEMA, properties: { n: { type: 'object' } } } },
      { response_format: { json_schema: { strict: false } } },
    ],
    media: [
      user(image, pdf),
      {
        messages: [
          { content: [{ image_url: { url: image.url } }, { file: { filename: 'a.pdf', file_data: pdf.url } }] },
        ],
      },
    ],
    'a file by URL': [
      user({ type: 'file', url: 'https://a/b.pdf' }),
      /messages\[0\].content\[0\].url cannot be sent to the upstream "up"/,
    ],
    'a failed result with an image': [
      FAILED_WITH_IMAGE,
      {
        messages: [
          {},
          { content: null },
          { content: 'Error: bad' },
          { role: 'user', content: [{}, { type: 'image_url' }] },
        ],
      },
    ],
    'a budget': [{ reasoning: { budget_tokens: 2000 } }, /reasoning.budget_tokens/],
    'extra merges and appends': [
      { stop: 'a', extra: { stop: ['b'], stream_options: { x: 1 }, n: 1 } },
      { stop: ['a', 'b'], stream_options: { include_usage: true, x: 1 } },
    ],
    'reasoning returns in its field': [
      after('openai-chat', chat.delta({ reasoning: 'hm' }) + chat.text('Hi', 'stop')),
      { messages: [{}, { reasoning: 'hm', reasoning_content: undefined }, {}] },
    ],
    "a model's own id and extra content return": [
      after(
        'openai-chat',
        chat.call({ id: 'functions.f:0', name: 'f', extra_content: { google: 's' } }) + chat.finish() + DONE,
      ),
      {
        messages: [
          {},
          { tool_calls: [{ id: 'functions.f:0', extra_content: { google: 's' } }] },
          { tool_call_id: 'functions.f:0' },
        ],
      },
    ],
    'a generated image is shown by the user': [
      { messages: [HI, { role: 'assistant', content: [image] }] },
      { messages: [{}, { role: 'user', content: [{}, { type: 'image_url' }] }] },
    ],
  },
  'openai-responses': {
    settings: [
      { max_tokens: 16, reasoning: { effort: 'high' }, tools },
      {
        max_output_tokens: 16,
        store: false,
        reasoning: { effort: 'high', summary: 'auto' },
        tools: [{ strict: false }],
      },
    ],
    system: [
      { messages: [{ role: 'system', content: 'Be brief' }, HI] },
      { instructions: undefined, input: [{ role: 'developer' }, { role: 'user' }] },
    ],
    stop: [{ stop: 'x' }, /^stop cannot be sent/],
    'a tiny limit': [{ max_tokens: 1 }, /max_tokens.*minimum is 16/],
    media: [
      user(image, pdf, { type: 'file', url: 'https://a' }),
      { input: [{ content: [{ image_url: image.url }, { file_data: pdf.url }, { file_url: 'https://a' }] }] },
    ],
    'a failed result with an image': [
      FAILED_WITH_IMAGE,
      { input: [{}, {}, { output: [{ text: 'Error: bad' }, { type: 'input_image' }] }] },
    ],
    'reasoning, phases and ids return': [
      after(
        'openai-responses',
        r.end('completed', {
          output: [
            THOUGHT,
            r.said('a', { phase: 'commentary' }),
            r.said('b', { id: 'm2', phase: 'final_answer' }),
            r.call('{}'),
          ],
        }),
      ),
      {
        input: [
          {},
          THOUGHT,
          { id: 'msg', phase: 'commentary' },
          { id: 'm2', phase: 'final_answer' },
          { id: 'fc', call_id: 'c' },
          {},
        ],
      },
    ],
    'without its reasoning an item has no id': [
      after(
        'openai-responses',
        r.end('completed', { output: [{ ...THOUGHT, encrypted_content: null }, r.call('{}')] }),
      ),
      { input: [{}, { type: 'function_call', id: undefined }, {}] },
    ],
    'a partial that ends in reasoning': [
      after('openai-responses', r.done(0, THOUGHT)),
      { input: [{ role: 'user' }, { role: 'user' }] },
    ],
  },
  codex: {
    'a limit': [{ max_tokens: 99 }, /max_tokens cannot be sent/],
    'nothing from public Responses': [
      after('openai-responses', r.end('completed', { output: [THOUGHT, r.call('{}')] })),
      { input: [{}, { type: 'function_call', id: undefined }, {}] },
    ],
  },
  anthropic: {
    'blank text is left out': [
      after('openai-chat', chat.text('\n\n') + chat.call({ id: 'c', name: 'f', args: '{}' })),
      { messages: [{}, { content: [{ type: 'tool_use' }] }, {}] },
    ],
    'a partial that ends in thinking': [
      after('anthropic', a.start() + a.block(0, { type: 'thinking', thinking: 'hm', signature: 's' })),
      { messages: [{ content: [{ text: 'Hi' }, { text: 'Go on' }] }] },
    ],
    'an empty last message': [after('openai-chat', chat.text('Hi'), [{ role: 'user', content: ' ' }]), /not empty/],
    'the limit falls back': [{}, { max_tokens: 32768 }],
    'an effort, adaptive': [
      { reasoning: { effort: 'minimal' } },
      { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } },
    ],
    'an effort, as a budget': [
      { reasoning: { effort: 'high' }, max_tokens: 5000 },
      { thinking: { budget_tokens: 2500 }, output_config: undefined },
      { facts: { thinking: 'budget' } },
    ],
    'no effort': [{ reasoning: { effort: 'none' } }, { thinking: { type: 'disabled' } }],
    'a budget above the limit': [{ reasoning: { budget_tokens: 2000 }, max_tokens: 1500 }, /below max_tokens/],
    'a budget in a foreign tool loop': [
      { reasoning: { budget_tokens: 2000 }, messages: [HI, calling('c'), result('c')] },
      { thinking: undefined },
    ],
    'one call at a time': [
      { tools, parallel_tool_calls: false },
      { tool_choice: { type: 'auto', disable_parallel_tool_use: true } },
    ],
    cache: [
      { cache: true, messages: [{ role: 'system', content: 'S' }, HI] },
      { system: [{ cache_control: {} }], messages: [{ content: [{ cache_control: {} }] }] },
    ],
    media: [
      user(image, pdf, { type: 'file', url: 'data:text/csv;charset=utf-8;base64,w6k=' }),
      {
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
    ],
    'a failed result with an image': [
      FAILED_WITH_IMAGE,
      { messages: [{}, {}, { content: [{ is_error: true, content: [{ text: 'bad' }, { type: 'image' }] }] }] },
    ],
    'redacted thinking and server tools return': [
      after(
        'anthropic',
        a.start() +
          a.block(0, { type: 'redacted_thinking', data: 'd' }) +
          SEARCH +
          a.block(2, { type: 'web_search_tool_result', tool_use_id: 's' }) +
          a.end(),
      ),
      {
        messages: [
          {},
          { content: [{ type: 'redacted_thinking', data: 'd' }, { input: { q: 1 } }, { tool_use_id: 's' }] },
          {},
        ],
      },
    ],
    'a paused server tool returns': [
      after('anthropic', a.start() + SEARCH + a.end('pause_turn'), []),
      { messages: [{}, { content: [{ id: 's' }] }] },
    ],
    'a cut server tool does not': [
      after('anthropic', a.start() + a.text(0, 'Hi') + SEARCH),
      { messages: [{}, { content: [{ type: 'text' }] }, {}] },
    ],
    'ids are made to fit, and unique': [
      { messages: [HI, calling('a.b'), result('a.b'), calling('c'), result('c'), calling('c'), result('c')] },
      {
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
    ],
  },
  gemini: {
    settings: [
      { stop: ['x'], output_schema: SCHEMA, reasoning: { effort: 'max' } },
      {
        generationConfig: {
          stopSequences: ['x'],
          responseJsonSchema: SCHEMA,
          thinkingConfig: { thinkingLevel: 'high' },
        },
      },
    ],
    'an effort before Gemini 3': [
      { reasoning: { effort: 'low' } },
      { generationConfig: { thinkingConfig: { thinkingBudget: 2048 } } },
      { model: 'gemini-2.5-pro' },
    ],
    'a strict tool': [
      { tools: [{ ...tools[0], strict: true }] },
      { toolConfig: { functionCallingConfig: { mode: 'VALIDATED' } } },
    ],
    'answers in a row are one turn': [
      { messages: [HI, { role: 'assistant', content: 'Let me look' }, calling('c'), result('c')] },
      { contents: [{}, { parts: [{ text: 'Let me look' }, { functionCall: {} }] }, {}] },
    ],
    'an empty last message': [
      after('openai-chat', chat.text('Hi'), [
        { role: 'user', content: '' },
        { role: 'system', content: 'Be brief' },
      ]),
      /not empty/,
    ],
    'one call at a time': [{ tools, parallel_tool_calls: false }, /parallel_tool_calls cannot be sent/],
    'several candidates': [{ extra: { generationConfig: { candidateCount: 2 } } }, /several choices/],
    media: [
      user(pdf, { type: 'image', url: 'https://a/b.JPG?c' }),
      { contents: [{ parts: [{ inlineData: { data: 'BBBB' } }, { fileData: { mimeType: 'image/jpeg' } }] }] },
    ],
    'a foreign call, and a failed result with an image': [
      FAILED_WITH_IMAGE,
      {
        contents: [
          {},
          { parts: [{ thoughtSignature: 'skip_thought_signature_validator' }] },
          { parts: [{ functionResponse: { name: 'f', response: { error: 'bad' }, parts: [{}] } }] },
        ],
      },
    ],
    'that image before Gemini 3': [
      FAILED_WITH_IMAGE,
      { contents: [{}, {}, {}, { parts: [{ inlineData: {} }] }] },
      { model: 'gemini-2.5-pro' },
    ],
    'no placeholder signature before Gemini 3': [
      { messages: [HI, calling('c'), result('c')] },
      { contents: [{}, { parts: [{ functionCall: { name: 'f' }, thoughtSignature: undefined }] }, {}] },
      { model: 'gemini-2.0-flash' },
    ],
    'a signature returns on its empty part': [
      after(
        'gemini',
        g.parts([{ text: 'hm', thought: true }, { text: 'Hi' }, { text: '', thoughtSignature: 's' }], 'STOP'),
      ),
      {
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
    ],
  },
}

Object.assign(TABLES['openai-chat'], {
  'a call without its result': [
    { messages: [HI, calling('c'), HI] },
    /messages\[1\].content\[0\] is a tool call without its result/,
  ],
  'a result twice': [
    { messages: [HI, calling('c'), result('c'), result('c')] },
    /messages\[3\].tool_call_id "c" already has a result/,
  ],
  'a result for no call': [{ messages: [HI, result('c')] }, /answers no call/],
  'half a call': [
    { messages: [HI, calling('c', '{"n'), result('c')] },
    /messages\[1\].content\[0\] is an unfinished tool call/,
  ],
  'a choice of no tool': [{ tools, tool_choice: { name: 'g' } }, /tool_choice.name "g"/],
  'a data URL without base64': [
    user({ type: 'image', url: 'data:image/png,x' }),
    /content\[0\].url must have the form/,
  ],
  'a plain http URL': [user({ type: 'image', url: 'http://a' }), /content\[0\].url must be an https: or data: URL/],
  'a part in the wrong role': [
    user({ type: 'reasoning', text: '' }),
    /content\[0\].type must be one of: text, image, file/,
  ],
  'a wrong choice': [{ tool_choice: 'any' }, /tool_choice must be one of: auto, none, required/],
  'a number as text': [{ max_tokens: '5' }, /max_tokens must be a whole number/],
})

for (const [protocol, rows] of Object.entries(TABLES)) {
  for (const [name, [request, expected, options]] of Object.entries(rows)) {
    const run = () => build(protocol, request, options)
    if (expected instanceof RegExp)
      t.throws(run, { code: 'invalid_request', message: expected }, `${protocol}: ${name}`)
    else t.doesNotThrow(() => assertHas(run(), expected), `${protocol}: ${name}`)
  }
}

const NULLS = {
  tools: [],
  tool_choice: null,
  max_tokens: null,
  temperature: null,
  stop: null,
  reasoning: null,
  extra: null,
}
const TURN = [
  { type: 'reasoning', deltas: ['SECRET'] },
  { type: 'tool_call', id: 'c', name: 'f', deltas: ['{"n":9007199254740993,"s":"$&"}'] },
]

for (const from of PROTOCOLS) {
  t.equal(raw(from, NULLS), raw(from, {}), `${from}: null means absent`)
  t.notMatch(raw(from, {}), /temperature|top_?p|tool|stop|think|null/i, `${from}: nothing is defaulted`)
  const request = after(from, wireOf(from, TURN))
  const replayed = /SECRET|ZGVtby/
  t.notMatch(raw(from, request, { host: 'elsewhere.test' }), replayed, `${from}: replay stays with its host`)
  for (const to of PROTOCOLS) {
    const body = raw(to, request)
    t.match(body, /9007199254740993,\\?"s\\?":\\?"\$&/, `${from} to ${to}: arguments are kept`)
    t.equal(replayed.test(body), from === to, `${from} to ${to}: replay returns to its origin alone`)
  }
}
