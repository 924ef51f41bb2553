import t from 'tap'
import { block, built, CLAUDE, CONVERSE, end, join, LLAMA, NOVA, originOf, START } from '../../support/converse.js'
import { read } from '../../support/decoding.js'

const TOOLS = [{ name: 'f', parameters: { type: 'object', properties: {} } }]
const POINT = { cachePoint: { type: 'default' } }
const PNG = { type: 'image', url: 'data:image/png;base64,AAAA' }
const PNG_BLOCK = { image: { format: 'png', source: { bytes: 'AAAA' } } }
const file = (mime, name) => ({ type: 'file', url: `data:${mime};base64,AAAA`, name })
const PDF = file('application/pdf', 'a.pdf')
const document = (name = 'a pdf', format = 'pdf') => ({ document: { format, name, source: { bytes: 'AAAA' } } })
const said = (text) => ({ type: 'text', text })

const user = (...content) => ({ role: 'user', content })
const assistant = (...content) => ({ role: 'assistant', content })
const result = (content, more) => ({ role: 'tool', tool_call_id: 'c', content, ...more })
const CALL = { type: 'tool_call', id: 'c', name: 'f', arguments: '{"a":1}' }
const CALL_BLOCK = { toolUse: { toolUseId: 'c', name: 'f', input: { a: 1 } } }
const CALLED = [user(said('Hi')), assistant(CALL)]
const CALLED_BLOCKS = [user({ text: 'Hi' }), assistant(CALL_BLOCK)]
const resultBlock = (content, more) => ({ toolResult: { toolUseId: 'c', content, ...more } })
const OK = assistant({ text: 'OK.' })
const thought = (model, data) => ({ type: 'reasoning', text: 'Hm', replay: { origin: originOf(model), data } })

const ROWS = [
  {
    name: 'blank texts go, and roles alternate',
    messages: [user(said('a'), said(' ')), assistant(said('\n')), user(said('b'))],
    sent: [user({ text: 'a' }, { text: 'b' })],
  },
  {
    name: 'a user turn goes before a leading answer',
    messages: [assistant(said('a')), user(said('b'))],
    sent: [user({ text: '(The conversation begins.)' }), assistant({ text: 'a' }), user({ text: 'b' })],
  },
  {
    name: 'a prefill does not end in white space',
    messages: [user(said('a')), assistant(said('b '))],
    sent: [user({ text: 'a' }), assistant({ text: 'b' })],
  },
  {
    name: 'each kind of media',
    messages: [user(said('a'), PNG, file('video/mp4'), file('audio/wav'), file('application/json'))],
    sent: [
      user(
        { text: 'a' },
        PNG_BLOCK,
        { video: { format: 'mp4', source: { bytes: 'AAAA' } } },
        { audio: { format: 'wav', source: { bytes: 'AAAA' } } },
        document('document', 'txt'),
      ),
    ],
  },
  {
    name: 'documents get a text, and names that are plain and unique',
    messages: [user(PDF, file('application/pdf', 'a  pdf (2)'), PDF)],
    sent: [user(document(), document('a pdf (2)'), document('a pdf (3)'), { text: '(See the attached document.)' })],
  },
  {
    name: 'results share a message with the text after them',
    messages: [...CALLED, result([said('r'), PNG]), user(said('b'))],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: 'r' }, PNG_BLOCK]), { text: 'b' })],
  },
  {
    name: 'Llama takes nothing beside results',
    model: LLAMA,
    messages: [...CALLED, result([said('r'), PNG]), user(said('b'))],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: 'r' }])), OK, user(PNG_BLOCK, { text: 'b' })],
  },
  {
    name: 'Claude takes no document beside results',
    messages: [...CALLED, result([PDF]), user(said('b'))],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: '(See below.)' }])), OK, user(document(), { text: 'b' })],
  },
  {
    name: 'an error result holds only text',
    messages: [...CALLED, result([said('r'), PNG], { is_error: true })],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: 'r' }], { status: 'error' }), PNG_BLOCK)],
  },
  {
    name: 'an error result is never empty',
    messages: [...CALLED, result('', { is_error: true })],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: '(No output.)' }], { status: 'error' }))],
  },
  {
    name: 'Writer takes no status, and nothing beside results',
    model: 'us.writer.palmyra-x5-v1:0',
    messages: [...CALLED, result('r', { is_error: true }), user(said('b'))],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: 'Error: r' }])), OK, user({ text: 'b' })],
  },
  ...[{ tools: null }, { tool_choice: 'none' }].map((request) => ({
    name: `tool steps are told as text with ${JSON.stringify(request)}`,
    request,
    messages: [...CALLED, result('r')],
    sent: [user({ text: 'Hi' }), assistant({ text: '[Called f]\n{"a":1}' }), user({ text: '[The result of f]\nr' })],
  })),
  ...[
    {
      name: 'signed reasoning returns to its model',
      part: thought(CLAUDE, { signature: 's' }),
      blocks: [{ reasoningContent: { reasoningText: { text: 'Hm', signature: 's' } } }],
    },
    {
      name: 'redacted reasoning returns',
      part: thought(CLAUDE, { redactedContent: 'YQ==' }),
      blocks: [{ reasoningContent: { redactedContent: 'YQ==' } }],
    },
    { name: "another model's reasoning is left out", part: thought(NOVA, { signature: 's' }), blocks: [] },
    { name: 'Claude takes no unsigned reasoning', part: thought(CLAUDE, {}), blocks: [] },
    {
      name: 'other families take no signature',
      model: NOVA,
      part: thought(NOVA, { signature: 's' }),
      blocks: [{ reasoningContent: { reasoningText: { text: 'Hm' } } }],
    },
    {
      name: 'replay data of a wrong shape is left out',
      part: { type: 'opaque', kind: 'x', replay: { origin: originOf(CLAUDE), data: { toolResult: 1, input: 2 } } },
      blocks: [],
    },
    {
      name: "Bedrock's own call is left out if it has no result",
      part: {
        type: 'opaque',
        kind: 'x',
        replay: { origin: originOf(CLAUDE), data: { toolUse: { toolUseId: 's' }, input: '{}' } },
      },
      blocks: [],
    },
  ].map(({ part, blocks, ...row }) => ({
    ...row,
    messages: [user(said('a')), assistant(part, said('b')), user(said('c'))],
    sent: [user({ text: 'a' }), assistant(...blocks, { text: 'b' }), user({ text: 'c' })],
  })),
  {
    name: 'a cache point follows the last input',
    request: { cache: true },
    messages: [...CALLED, result('r')],
    sent: [...CALLED_BLOCKS, user(resultBlock([{ text: 'r' }]), POINT)],
  },
  {
    name: 'a cache point goes before a last document',
    request: { cache: true },
    messages: [user(said('a'), PDF)],
    sent: [user({ text: 'a' }, POINT, document())],
  },
  {
    name: "a document's cache point waits for the next block",
    messages: [user({ ...PDF, cache_control: { ttl: '1h' } }, said('a'))],
    sent: [user(document(), { text: 'a' }, { cachePoint: { type: 'default', ttl: '1h' } })],
  },
]

for (const { name, model = CLAUDE, request, messages, sent } of ROWS) {
  t.strictSame(built(model, { tools: TOOLS, messages, ...request }).body.messages, sent, name)
}

t.test('what cannot be sent is refused by name', async (t) => {
  const rows = [
    { content: [{ type: 'image', url: 'https://a.test/a.png' }], message: /messages\[0\]\.content\[0\] .*no URLs/ },
    { content: [file('image/bmp')], message: /messages\[0\]\.content\[0\] .*image\/bmp/ },
    { content: [said(' ')], message: /messages .*not empty/ },
  ]
  for (const { content, message } of rows) t.throws(() => built(CLAUDE, { messages: [user(...content)] }), { message })
})

t.test("Bedrock's own tool steps and citations go back as they came, digit for digit", async (t) => {
  const toolUse = { toolUseId: 's', name: 'code', type: 'server_tool_use' }
  const citation = { title: 'a', location: { documentPage: { start: 1 } } }
  const wire = join(
    START,
    block(0, { toolUse }, { toolUse: { input: '{"n":9007199254740993}' } }),
    block(1, { toolResult: { toolUseId: 's' } }, { toolResult: [{ text: 'r' }] }),
    block(2, null, { citation }, { text: 'b' }),
    end(),
  )
  const { message } = read(CONVERSE, [wire], { model: NOVA })
  const extra = { toolConfig: { tools: [{ systemTool: { name: 'code' } }] } }
  const { body, text } = built(NOVA, { messages: [user(said('a')), message, user(said('c'))], extra })
  t.match(text, '"input":{"n":9007199254740993}')
  t.strictSame(body.toolConfig, extra.toolConfig)
  t.match(body.messages[1].content, [
    { toolUse },
    { toolResult: { toolUseId: 's', content: [{ text: 'r' }] } },
    { citationsContent: { content: [{ text: 'b' }], citations: [citation] } },
  ])
})
