import t from 'tap'
import { anthropic as a, chat as c, DONE } from '../support/frames.js'
import { HI, sends, startRig } from '../support/rig.js'

const LONG = `mcp__${'server_'.repeat(9)}_search`
const SCHEMA = { type: 'object', properties: {} }
const ASKED = { role: 'user', parts: [{ text: 'Hi' }] }

const messages = (model, names, more) => ({
  path: '/v1/messages',
  body: { model, max_tokens: 99, messages: HI, tools: names.map((name) => ({ name, input_schema: SCHEMA })), ...more },
})
const gemini = (model, names, { stream, ...more }) => ({
  path: `/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`,
  body: { contents: [ASKED], tools: [{ functionDeclarations: names.map((name) => ({ name })) }], ...more },
})

const rig = await startRig(t, { upstream: { max_tokens: 99 } })

/** `frames` gets the body that the upstream was sent. */
async function ask(request, frames) {
  let sent
  rig.provider.answer = (seen) => {
    sent = JSON.parse(seen.body)
    return sends(frames(sent).join(''))(seen)
  }
  const { text } = await rig.open('', {}, request).done
  return { text, sent }
}

const callsSecondTool = ({ tools }) => [
  c.call({ id: 'c', name: tools[1].function.name, args: '{}' }),
  c.finish('tool_calls') + DONE,
]

for (const { route, names, choice } of [
  { route: messages, names: [`${LONG}_a`, `${LONG}_b`], choice: (name) => ({ tool_choice: { type: 'tool', name } }) },
  {
    route: gemini,
    names: ['files.read', 'files:read'],
    choice: (name) => ({ toolConfig: { functionCallingConfig: { mode: 'ANY', allowedFunctionNames: [name] } } }),
  },
]) {
  t.test(`${route.name}: a tool goes upstream under a portable name, and is called by its own`, async (t) => {
    for (const stream of [true, false]) {
      const { text, sent } = await ask(route('openai-chat/m', [...names, 'plain'], { stream }), callsSecondTool)
      const upstreamNames = sent.tools.map((tool) => tool.function.name)
      t.match(upstreamNames, [/^[\w-]{1,64}$/, /^[\w-]{1,64}$/, /^plain$/])
      t.not(upstreamNames[0], upstreamNames[1])
      t.match(text, `"name":"${names[1]}"`)
    }
    const { sent } = await ask(route('openai-chat/m', names, choice(names[0])), () => [c.finish('stop') + DONE])
    t.equal(sent.tool_choice.function.name, sent.tools[0].function.name)
  })
}

t.test('a renamed call keeps its place and its signed reasoning, even if the client drops its id', async (t) => {
  const names = ['files.read']
  const answer = ({ tools }) => [
    a.start(),
    a.block(0, { type: 'thinking', thinking: 'Hm', signature: 'SIGNED' }),
    a.block(1, { type: 'tool_use', id: 'c', name: tools[0].name, input: {} }),
    a.block(2, { type: 'text', text: 'Reading.' }),
    a.end('tool_use'),
  ]
  const { content } = JSON.parse((await ask(gemini('anthropic/m', names, {}), answer)).text).candidates[0]
  content.parts.find((part) => part.functionCall).functionCall.id = undefined
  const result = { role: 'user', parts: [{ functionResponse: { name: names[0], response: {} } }] }
  const { sent } = await ask(gemini('anthropic/m', names, { contents: [ASKED, content, result] }), answer)
  t.match(sent.messages[1].content, [{ signature: 'SIGNED' }, { name: sent.tools[0].name }, { text: 'Reading.' }])
})
