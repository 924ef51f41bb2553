import { randomBytes } from 'node:crypto'
import { subscribe } from 'node:diagnostics_channel'
import { once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { fittingMemory } from '#built/config/limits'
import { chat, DONE } from '../support/frames.js'
import { HI, holdReplies, rejection, SSE, send, sends, startRig, until } from '../support/rig.js'

const MIB = 2 ** 20
const MODEL = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + DONE)
const config = { limits: { memory_mib: 16 } }
const saying = (bytes) => ({ messages: [{ role: 'user', content: 'x'.repeat(bytes) }] })
const used = (rig) => rig.daemon.gateway.admission.budget.used

t.test("the default budget follows the smaller of the heap's and the container's limit", async (t) => {
  t.equal(fittingMemory(4160 * MIB, 512 * MIB), 128 * MIB)
  t.equal(fittingMemory(256 * MIB, Number.POSITIVE_INFINITY), 64 * MIB)
})

t.test('an upload counts from its head, and large ones leave room for small calls', async (t) => {
  const rig = await startRig(t, { config })
  rig.provider.answer = HELLO
  const headers = { 'content-length': 6_000_000 }
  const upload = http.request(`${rig.daemon.url}/v1/stream`, { method: 'POST', headers }).on('error', () => {})
  upload.write('{')
  await until(() => used(rig) > 0)
  t.match(rejection(await rig.open(MODEL, saying(MIB)).done), {
    status: 503,
    code: 'overloaded',
    message: /memory_mib/,
  })
  t.hasStrict(await rig.call(MODEL), { type: 'completed' })
  upload.destroy()
  await until(() => used(rig) === 0)
  t.hasStrict(await rig.call(MODEL, saying(MIB)), { type: 'completed' })
})

t.test('a stalled upload gives way, and a body that could never fit is too large', async (t) => {
  const rig = await startRig(t, { config })
  rig.provider.answer = HELLO
  t.match(rejection(await rig.open(MODEL, saying(7 * MIB)).done), { status: 413, message: /memory_mib/ })
  const stalled = send(rig.daemon.url, { body: '{', headers: { 'content-length': 6_000_000 } })
  await until(() => rig.daemon.gateway.admission.uploads.size === 1)
  for (const upload of rig.daemon.gateway.admission.uploads) upload.lastByteAt -= 60_000
  t.hasStrict(await rig.call(MODEL, saying(MIB)), { type: 'completed' })
  t.match(rejection(await stalled.done), { status: 503, message: /stopped arriving/ })
})

t.test('a body of unknown length has as much room as any other', async (t) => {
  const rig = await startRig(t, { config })
  rig.provider.answer = HELLO
  const gzipped = (bytes) => {
    const body = gzipSync(JSON.stringify({ model: MODEL, ...saying(bytes) }))
    return send(rig.daemon.url, { body, headers: { 'content-encoding': 'gzip' } }).done
  }
  t.match(await gzipped(5 * MIB), { status: 200, text: /event: completed/ })
  t.match(rejection(await gzipped(7 * MIB)), { status: 413, message: /memory_mib/ })
})

t.test('a body with more values than memory holds is refused before it is parsed', async (t) => {
  const rig = await startRig(t, { config })
  const reply = await rig.open(MODEL, { extra: { list: Array(600_000).fill(0) } }).done
  t.match(rejection(reply), { status: 413, message: /JSON values/ })
})

t.test('a gzip upload that is broken off leaves nothing behind', async (t) => {
  const rig = await startRig(t)
  const body = gzipSync(
    JSON.stringify({ model: MODEL, messages: [{ role: 'user', content: randomBytes(1e5).toString('hex') }] }),
  )
  const socket = net.connect(new URL(rig.daemon.url).port, '127.0.0.1').on('error', () => {})
  socket.write(
    `POST /v1/stream HTTP/1.1\r\nhost: localhost\r\ncontent-encoding: gzip\r\ncontent-length: ${body.length}\r\n\r\n`,
  )
  await until(() => rig.daemon.gateway.admission.openCalls === 1)
  socket.end(body)
  await until(() => rig.daemon.gateway.admission.openCalls === 0)
  t.equal(used(rig), 0)
})

t.test("an unread reply keeps its place in its caller's share", async (t) => {
  const rig = await startRig(t, { config: { limits: { open_calls: 1 } } })
  rig.provider.answer = sends(chat.text('x'.repeat(100_000)).repeat(200) + chat.finish() + DONE)
  const unread = rig.open(MODEL, { stream: false }, { paused: true })
  await until(() => unread.reply.status)
  t.equal((await rig.open(MODEL).done).status, 503)
  unread.leave()
  await until(() => used(rig) === 0)
})

t.test('requests that wait for a model look-up stay counted', async (t) => {
  const rig = await startRig(t, { config })
  rig.provider.answer = () => {}
  const calls = []
  for (let i = 0; i < 3; i++) {
    calls.push(rig.open('anthropic/m', { ...saying(2.5 * MIB), max_tokens: null }))
    await until(() => calls[i].reply.status)
  }
  t.strictSame(
    calls.map(({ reply }) => reply.status),
    [200, 200, 503],
  )
  for (const call of calls) call.leave()
  await until(() => used(rig) === 0)
})

t.test('a prompt is let go once the upstream streams', async (t) => {
  const rig = await startRig(t, { config })
  holdReplies(rig.provider, chat.text('One'))
  const { reply } = rig.open(MODEL, saying(3 * MIB))
  await until(() => reply.text.includes('"One"'))
  t.ok(used(rig) < 10_000, `${used(rig)} bytes are held`)
})

for (const { name, body, headers } of [
  { name: 'without streaming', body: { stream: false } },
  { name: 'with a key', body: { stream: false }, headers: { 'idempotency-key': 'k' } },
]) {
  t.test(`a runaway answer ${name} fails alone`, async (t) => {
    const rig = await startRig(t, { config })
    rig.provider.answer = (_, response) => {
      const flood = () => response.write(chat.text('x'.repeat(100_000)), (error) => error || flood())
      response.writeHead(200, SSE)
      flood()
    }
    const { failure, ...verdict } = JSON.parse((await rig.open(MODEL, body, { headers }).done).text)
    t.hasStrict({ type: verdict.type, reason: verdict.reason }, { type: 'failed', reason: 'limit' })
    t.match(failure.detail, /memory_mib/)
    rig.provider.answer = HELLO
    t.hasStrict(await rig.call(MODEL), { type: 'completed' })
  })
}

t.test('a caller that lags during a provisional finish still slows the upstream', async (t) => {
  const rig = await startRig(t)
  let pieces = 0
  rig.provider.answer = (_, response) => {
    const flood = () => ++pieces < 1000 && response.write(chat.text('x'.repeat(100_000), 'stop'), flood)
    response.writeHead(200, SSE).write(chat.text('x'.repeat(20e6), 'stop'))
    until(() => call.reply.response?.readableLength > 1000).then(flood)
  }
  const call = rig.open(MODEL, {}, { paused: true })
  let before
  await until(async () => {
    before = pieces
    await sleep(300)
    return pieces > 0 && pieces === before
  })
  t.ok(pieces < 500, `${pieces / 10} MB were taken for a caller that reads nothing`)
  call.leave()
})

t.test('a huge verdict is written only as fast as its caller reads', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = sends(chat.text('x'.repeat(100_000)).repeat(400) + chat.finish() + DONE)
  const responses = []
  let written
  subscribe('http.server.request.start', ({ request, socket }) => {
    if (request.url === '/v1/stream') written = () => socket.bytesWritten
  })
  const request = http.request(`${rig.daemon.url}/v1/stream`, { method: 'POST' }, (response) =>
    responses.push(response),
  )
  request.end(JSON.stringify({ model: MODEL, messages: HI, stream: false }))
  await until(() => responses.length === 1)
  t.ok(written() < 20e6, 'half of it has not been made yet')
  let size = 0
  await once(
    responses[0].on('data', (chunk) => (size += chunk.length)),
    'end',
  )
  t.ok(size > 40e6)
  await until(() => used(rig) === 0)
})
