import net from 'node:net'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { chat, DONE } from '../support/frames.js'
import { HI, outcome, rejection, send, sends, startRig } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + chat.usage({ prompt_tokens: 12 }) + DONE)
const BODY = JSON.stringify({ model: CHAT, messages: HI })

t.test('bad requests are turned away before any upstream', async (t) => {
  const rig = await startRig(t, { config: { limits: { request_mib: 12 } } })
  const nested = (levels) => `${BODY.slice(0, -1)},"extra":{"a":${'['.repeat(levels - 2)}${']'.repeat(levels - 2)}}}`
  for (const { request, ...expected } of [
    { request: { body: '' }, status: 400, code: 'invalid_request', message: /not JSON/ },
    { request: { body: '[]' }, status: 400, code: 'invalid_request', message: /must be an object/ },
    {
      request: { body: Buffer.from(`\uFEFF${BODY}`, 'utf16le') },
      status: 400,
      code: 'invalid_request',
      message: /not UTF-8/,
    },
    {
      request: { body: { model: 'gpt', messages: HI } },
      status: 400,
      code: 'invalid_request',
      message: /model must be <upstream>\/<model>/,
    },
    {
      request: { body: { model: 'gemini/\ud800', messages: HI } },
      status: 400,
      code: 'invalid_request',
      message: /model/,
    },
    {
      request: { body: { model: CHAT, messages: HI, größe: 1 } },
      status: 400,
      code: 'invalid_request',
      message: /größe is not a known field/,
    },
    { request: { body: nested(201) }, status: 400, code: 'invalid_request', message: /200 levels/ },
    { request: { body: `[${'{},'.repeat(4e6)}0]` }, status: 400, code: 'invalid_request', message: /keys/ },
    {
      request: { body: { model: 'toString/m', messages: HI } },
      status: 404,
      code: 'unknown_upstream',
      message: /anthropic.*demo/,
    },
    {
      request: { body: { model: 'groq/m', messages: HI } },
      status: 404,
      code: 'unknown_upstream',
      message: /Set GROQ_API_KEY/,
    },
    {
      request: { body: BODY, headers: { 'content-length': 2e7 } },
      status: 413,
      code: 'too_large',
      message: /request_mib/,
    },
    {
      request: { body: BODY, headers: { origin: 'http://localhost' } },
      status: 403,
      code: 'forbidden',
      message: /allowed_origins/,
    },
    {
      request: { body: BODY, headers: { host: '127.0.0.1.example.com' } },
      status: 403,
      code: 'forbidden',
      message: /loopback/,
    },
    {
      request: { body: BODY, path: '/v2?key=secret' },
      status: 404,
      code: 'not_found',
      message: /POST \/v2\. .*openapi/,
    },
    { request: { body: BODY, path: '/v1/%zz' }, status: 400, code: 'invalid_request', message: /url/i },
    {
      request: { body: BODY, headers: { 'content-encoding': 'zstd' } },
      status: 400,
      message: /Content-Encoding "zstd"/,
    },
    { request: { body: BODY, headers: { 'content-encoding': 'gzip' } }, status: 400, message: /not valid gzip/ },
    { request: { body: gzipSync(Buffer.alloc(2e7)), headers: { 'content-encoding': 'gzip' } }, status: 413 },
    { request: { body: Buffer.alloc(2e7), headers: { 'transfer-encoding': 'chunked' } }, status: 413 },
    { request: { method: 'GET', headers: { connection: 'upgrade', upgrade: 'websocket' } }, status: 426 },
  ]) {
    t.match(rejection(await send(rig.daemon.url, request).done), expected)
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

t.test('a gzip body works', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = HELLO
  const reply = await send(rig.daemon.url, { body: gzipSync(BODY), headers: { 'content-encoding': 'gzip' } }).done
  t.hasStrict(outcome(reply), { type: 'completed' })
})

t.test('a rejection reaches a caller that sends everything before it reads', async (t) => {
  const rig = await startRig(t, { config: { limits: { request_mib: 1 } } })
  const socket = net.connect(new URL(rig.daemon.url).port, '127.0.0.1').pause()
  socket.write('POST /v1/stream HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: 30000000\r\n\r\n')
  t.error(await new Promise((sent) => socket.write(Buffer.alloc(3e7), sent)))
  t.match(Buffer.concat(await socket.toArray()).toString(), /^HTTP\/1.1 413/)
})
