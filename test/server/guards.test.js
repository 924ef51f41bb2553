import { rmSync, writeFileSync } from 'node:fs'
import net from 'node:net'
import { join } from 'node:path'
import { Ajv2020 } from 'ajv/dist/2020.js'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { chat, data, gemini } from '../support/frames.js'
import { saying, wireOf } from '../support/reading.js'
import { HI, KEY, outcome, rejection, SSE, scratch, send, sends, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(wireOf('openai-chat', saying('Hello')))
const BODY = JSON.stringify({ model: CHAT, messages: HI })

t.test('bad requests are turned away before any upstream', async (t) => {
  const rig = await startRig(t, { config: { limits: { request_mib: 12 } } })
  const nested = (levels) => `${BODY.slice(0, -1)},"extra":{"a":${'['.repeat(levels - 2)}${']'.repeat(levels - 2)}}}`
  for (const [options, status, code, message] of [
    [{ body: '' }, 400, 'invalid_request', /not JSON/],
    [{ body: '[]' }, 400, 'invalid_request', /must be an object/],
    [{ body: Buffer.from(`\uFEFF${BODY}`, 'utf16le') }, 400, 'invalid_request', /not UTF-8/],
    [{ body: { model: 'gpt', messages: HI } }, 400, 'invalid_request', /model must be <upstream>\/<model>/],
    [{ body: { model: 'gemini/\ud800', messages: HI } }, 400, 'invalid_request', /model/],
    [{ body: { model: CHAT, messages: HI, größe: 1 } }, 400, 'invalid_request', /größe is not a known field/],
    [{ body: nested(201) }, 400, 'invalid_request', /200 levels/],
    [{ body: `[${'{},'.repeat(4e6)}0]` }, 400, 'invalid_request', /4000000 objects/],
    [{ body: { model: 'toString/m', messages: HI } }, 404, 'unknown_upstream', /anthropic.*demo/],
    [{ body: { model: 'groq/m', messages: HI } }, 404, 'unknown_upstream', /Set GROQ_API_KEY/],
    [{ body: BODY, headers: { 'content-length': 2e7 } }, 413, 'too_large', /request_mib/],
    [{ body: BODY, headers: { origin: 'http://localhost' } }, 403, 'forbidden', /allowed_origins/],
    [{ body: BODY, headers: { host: '127.0.0.1.example.com' } }, 403, 'forbidden', /loopback/],
    [{ body: BODY, path: '/v2' }, 404, 'not_found', /openapi/],
  ]) {
    t.match(rejection(await send(rig.daemon.url, options).done), { status, code, message })
  }
  t.equal(rig.provider.seen.length, 0)

  rig.provider.answer = HELLO
  for (const type of ['', ';', 'text/plain', 'application/x-www-form-urlencoded']) {
    const options = {
      body: `\uFEFF${nested(200)}\r\n`,
      headers: { 'content-type': type, host: '[::1]:1', 'x-mine': 'x' },
    }
    t.hasStrict(outcome(await send(rig.daemon.url, options).done), { type: 'completed' }, `Content-Type "${type}"`)
  }
  t.notOk(rig.provider.seen[0].headers['x-mine'], "a caller's header is not forwarded")
})

t.test('stream: false gives the verdict alone', async (t) => {
  const rig = await startRig(t)
  for (const [model, status, type] of [
    ['hello', 200, 'completed'],
    ['length', 200, 'incomplete'],
    ['error', 502, 'failed'],
    ['cut', 502, 'interrupted'],
  ]) {
    const reply = await rig.open(`demo/${model}`, { stream: false }).done
    t.hasStrict(
      { status: reply.status, ...JSON.parse(reply.text) },
      { status, type, id: reply.headers['x-request-id'] },
    )
  }
})

t.test('a token and a key in files, rotated', async (t) => {
  const [token_file, api_key_file] = ['token', 'key'].map((name) => join(scratch(t), name))
  writeFileSync(token_file, 'first\n')
  writeFileSync(api_key_file, '\uFEFFone\r\n')
  const rig = await startRig(t, { config: { token_file }, upstream: { api_key_env: null, api_key_file } })
  rig.provider.answer = HELLO
  const as = (token) => ({ headers: { authorization: `bearer ${token}`, host: 'sidecar.internal' } })
  for (const token of ['', 'firs', 'fixst'])
    t.hasStrict(rejection(await rig.open(CHAT, {}, as(token)).done), { status: 401 })
  const statuses = await Promise.all(['/health', '/metrics', '/v1/models'].map((path) => rig.get(path)))
  t.strictSame(
    statuses.map(({ status }) => status),
    [200, 401, 401],
  )
  await rig.call(CHAT, {}, as('first'))
  writeFileSync(token_file, 'second')
  writeFileSync(api_key_file, 'two')
  await rig.call(CHAT, {}, as('second'))
  t.strictSame(
    rig.provider.seen.map(({ headers }) => headers.authorization),
    ['Bearer one', 'Bearer two'],
  )
  rmSync(api_key_file)
  t.hasStrict(await rig.call(CHAT, {}, as('second')), { reason: 'credentials', evidence: { request_sent: false } })
  writeFileSync(token_file, '')
  t.hasStrict(rejection(await rig.open(CHAT, {}, as('')).done), { status: 401 }, 'an empty token file opens nothing')
})

t.test('CORS for the listed origins alone', async (t) => {
  const origin = 'https://app.example.com'
  const rig = await startRig(t, { config: { allowed_origins: [`${origin}/`] }, env: { LASTWORD_TOKEN: 't' } })
  rig.provider.answer = HELLO
  const ask = (origin) =>
    send(rig.daemon.url, { method: 'OPTIONS', headers: { origin, 'access-control-request-headers': 'authorization' } })
      .done
  const allowed = { 'access-control-allow-origin': origin }
  t.hasStrict(await ask(origin), {
    status: 204,
    headers: { ...allowed, 'access-control-allow-headers': 'authorization' },
  })
  const other = await ask(`${origin}.example.net`)
  t.strictSame([other.status, other.headers['access-control-allow-origin']], [403, undefined])
  t.hasStrict(await rig.open(CHAT, {}, { headers: { origin, authorization: 'Bearer t' } }).done, {
    status: 200,
    headers: allowed,
  })
  t.hasStrict(await rig.open(CHAT, {}, { headers: { origin } }).done, { status: 401, headers: allowed })
})

t.test('open calls are limited, and pipelined ones are released too', async (t) => {
  const rig = await startRig(t, { config: { limits: { open_calls: 2 } } })
  rig.provider.answer = () => {}
  const socket = net.connect(new URL(rig.daemon.url).port, '127.0.0.1')
  socket.write(`POST /v1/stream HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`.repeat(2))
  await until(() => rig.provider.seen.length === 2)
  t.hasStrict(rejection(await rig.open(CHAT).done), { status: 503, code: 'overloaded' })
  socket.destroy()
  await until(() => rig.provider.seen.every(({ closed }) => closed))
  t.match((await rig.get('/metrics')).text, /^lastword_open_calls 0$/m)
})

t.test('logs and metrics tell the verdict, and hold no content', async (t) => {
  const rig = await startRig(t)
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`
  const body = { messages: [{ role: 'user', content: 'PRIVATE' }] }
  rig.provider.answer = HELLO
  const { id } = await rig.call('openai-chat/a-model', body, { headers: { traceparent } })
  t.hasStrict(rig.logs, [
    {
      id,
      upstream: 'openai-chat',
      model: 'a-model',
      verdict: 'completed',
      usage: { input_tokens: 12 },
      evidence: { terminal: true },
      traceparent,
    },
  ])
  for (const answer of [
    sends(chat.text('PRIVATE') + data({ type: 'PRIVATE words' })),
    () => jsonReply(400, { error: { message: `PRIVATE ${KEY}`, code: 'PRIVATE words' } }),
  ]) {
    rig.provider.answer = answer
    await rig.call(CHAT, body, { headers: { traceparent: 'PRIVATE' } })
  }
  rig.provider.answer = sends(gemini.text('a', 'STOP') + gemini.text('PRIVATE', 'STOP'))
  await rig.call('gemini/m')
  await rig.open('PRIVATE/m').done
  const { text } = await rig.get('/metrics')
  t.match(text, 'lastword_calls_total{upstream="openai-chat",verdict="interrupted",reason="eof",layer="application"} 1')
  t.match(text, 'lastword_tokens_total{upstream="openai-chat",kind="input"} 12')
  t.match(text, 'lastword_first_delta_seconds_count{upstream="openai-chat"} 2')
  t.match(rig.logs.find(({ level }) => level === 50).msg, /repeats_finish/)
  t.notMatch(text, /a-model/)
  t.notMatch(text + JSON.stringify(rig.logs), new RegExp(`PRIVATE|${KEY}`))
})

t.test('draining lets calls finish until drain_seconds is over', async (t) => {
  const rig = await startRig(t, { config: { drain_seconds: 1.5 } })
  const held = []
  rig.provider.answer = (_, response) => void held.push(response.writeHead(200, SSE))
  const lucky = rig.open(CHAT)
  await until(() => held.length === 1)
  const endless = rig.open(CHAT)
  await until(() => held.length === 2)
  const closed = rig.daemon.drain()
  t.equal((await rig.get('/health')).status, 503)
  t.hasStrict(rejection(await rig.open(CHAT).done), { status: 503, code: 'draining' })
  held[0].end(chat.finish())
  t.hasStrict(outcome(await lucky.done), { type: 'completed' })
  t.hasStrict(outcome(await endless.done), { type: 'interrupted', reason: 'shutdown', evidence: { layer: null } })
  await closed
})

t.test('every event that is sent fits the OpenAPI document', async (t) => {
  const rig = await startRig(t, { config: { heartbeat_seconds: 0.005 } })
  const { components } = JSON.parse((await rig.get('/openapi.json')).text)
  const validator = (name) =>
    new Ajv2020({ strict: false }).compile({ components, $ref: `#/components/schemas/${name}` })
  const calls = await Promise.all(
    ['hello', 'tool', 'length', 'error', 'cut'].map((model) => rig.call(`demo-anthropic/${model}`)),
  )
  const events = calls.flatMap((call) => call.events)
  const isEvent = validator('Event')
  t.strictSame(
    events.filter((event) => !isEvent(event)),
    [],
  )
  t.equal(new Set(events.map(({ type }) => type)).size, 10, 'all but refusal were seen')
  t.strictSame(
    [JSON.parse(BODY), { model: CHAT }].map((request) => validator('Request')(request)),
    [true, false],
  )
})
