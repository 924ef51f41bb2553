import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Anthropic from '@anthropic-ai/sdk'
import { GoogleGenAI } from '@google/genai'
import OpenAI from 'openai'
import t from 'tap'
import { WIRE_NAMES } from '#built/server/demo/formats'
import { framesOf } from '#built/server/demo/script'
import { lastword, listening } from '../support/cli.js'
import { HI, scratch, send, startRig } from '../support/rig.js'

const HELLO = 'Hello from lastword. This answer is whole.'

/** A daemon whose upstream `up` is a `lastword fake` with these arguments. */
async function behindFake(t, protocol, args) {
  const { url } = await listening(t, ['fake', '--at-once', ...args])
  const rig = await startRig(t, { config: { upstreams: { up: { protocol, base_url: url } } } })
  return () => rig.call('up/m')
}

t.test('the SDKs read its answers, with and without streaming', async (t) => {
  const { url } = await listening(t, ['fake', '--at-once'])
  const options = { apiKey: 'made-up', maxRetries: 0 }
  const openai = new OpenAI({ ...options, baseURL: `${url}/v1` })
  const anthropic = new Anthropic({ ...options, baseURL: url })
  const gemini = new GoogleGenAI({ apiKey: 'made-up', vertexai: false, httpOptions: { baseUrl: url } })
  const chat = { model: 'hello', messages: HI }
  const texts = [
    (await openai.chat.completions.create(chat)).choices[0].message.content,
    await openai.chat.completions.stream(chat).finalContent(),
    (await openai.responses.create({ model: 'hello', input: 'Hi' })).output_text,
    (await openai.responses.stream({ model: 'hello', input: 'Hi' }).finalResponse()).output[0].content[0].text,
    (await anthropic.messages.create({ ...chat, max_tokens: 99 })).content[0].text,
    await anthropic.messages.stream({ ...chat, max_tokens: 99 }).finalText(),
    (await gemini.models.generateContent({ model: 'hello', contents: 'Hi' })).text,
  ]
  t.strictSame(new Set(texts), new Set([HELLO]))
  t.strictSame(
    (await openai.embeddings.create({ model: 'hello', input: 'Hi' })).data[0].embedding,
    [0.5, -0.5, 0.5, -0.5],
  )
  await t.rejects(
    openai.chat.completions.create({ ...chat, model: 'cut' }),
    SyntaxError,
    'a cut leaves half of the JSON',
  )
  await t.rejects(openai.chat.completions.create({ ...chat, model: 'error' }), { status: 503 })
  await t.rejects(anthropic.messages.create({ ...chat, model: 'nope', max_tokens: 9 }), {
    status: 404,
    message: /hello/,
  })

  const converse = await send(url, { path: '/model/tool/converse', body: {} }).done
  t.match(JSON.parse(converse.text), {
    stopReason: 'tool_use',
    output: { message: { content: [{ reasoningContent: Object }, { toolUse: { input: { city: 'Paris' } } }] } },
  })
})

for (const protocol of WIRE_NAMES) {
  t.test(`it replays a raw ${protocol} body`, async (t) => {
    const file = join(scratch(t), 'body')
    const frames = framesOf(protocol, { model: 'm', stop: 'finished', parts: [{ type: 'text', deltas: ['Hi'] }] })
    writeFileSync(file, Buffer.concat(frames.map(({ bytes }) => bytes)))
    const call = await behindFake(t, protocol, ['--replay', file])
    t.match(await call(), { type: 'completed', content: [{ text: 'Hi' }] })
  })
}

t.test("it replays a capture's calls in turn, and cuts them on request", async (t) => {
  const file = join(scratch(t), 'calls.jsonl')
  for (const model of ['hello', 'reset', 'rate-limit']) {
    await lastword(t, ['chat', `demo-converse/${model}`, 'Hi', '--capture', file]).done
  }
  const call = await behindFake(t, 'bedrock-converse', ['--replay', file])
  const first = await call()
  t.match(first, { type: 'completed', content: [{ text: HELLO }] })
  t.match(await call(), { type: 'interrupted', reason: 'transport' })
  t.match(await call(), { reason: 'http', failure: { provider_code: 'ThrottlingException', retry_after_ms: 2000 } })
  t.strictSame((await call()).content, first.content)

  const cut = await behindFake(t, 'bedrock-converse', ['--replay', file, '--cut', '20'])
  t.match(await cut(), { type: 'interrupted', reason: 'eof', evidence: { pending_bytes: 20 } })
  t.match(await lastword(t, ['fake', '--replay', file, '--id', 'nope']).done, {
    code: 1,
    stderr: /no response with the id nope/,
  })
})
