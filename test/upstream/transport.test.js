import { once } from 'node:events'
import net from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { constants, gzipSync } from 'node:zlib'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { ask, chatAt, clientFor, FINISH, startServer } from '../support/attempts.js'
import { PROTOCOLS, saying, wireOf } from '../support/decoding.js'
import { anthropic, chat } from '../support/frames.js'
import { listen, SSE, sends, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = wireOf('openai-chat', saying('Hello'))
const GZIP = { headers: { ...SSE, 'content-encoding': 'gzip' } }
const EXCEPTED = anthropic.start() + anthropic.reason()

/** A rig whose upstreams lead to a bare TCP server. */
async function startRawRig(t, onSocket, scheme = 'http') {
  const port = await listen(t, net.createServer(onSocket))
  return startRig(t, { provider: { url: `${scheme}://127.0.0.1:${port}` } })
}

t.test('bodies', async (t) => {
  const rig = await startRig(t)
  const cutGzip = gzipSync(EXCEPTED, { finishFlush: constants.Z_SYNC_FLUSH })
  for (const { name, answer, expected, model = CHAT } of [
    {
      name: 'bytes before a close all count',
      answer: sends(`${chat.text('Hi')}data`, 'close'),
      expected: { reason: 'transport', content: [{ text: 'Hi' }], evidence: { pending_bytes: 4 } },
    },
    {
      name: 'gzip',
      answer: sends(gzipSync(HELLO), 'end', GZIP),
      expected: { type: 'completed', evidence: { bytes: HELLO.length } },
    },
    {
      name: 'gzip that ends cleanly',
      model: 'anthropic/m',
      answer: sends(gzipSync(EXCEPTED), 'end', GZIP),
      expected: { type: 'completed' },
    },
    {
      name: 'gzip that is cut',
      model: 'anthropic/m',
      answer: sends(cutGzip, 'end', GZIP),
      expected: { type: 'interrupted', evidence: { bytes: EXCEPTED.length } },
    },
    { name: 'gzip that is corrupt', answer: sends('not gzip', 'end', GZIP), expected: { reason: 'protocol' } },
    {
      name: 'another encoding',
      answer: sends('x', 'end', { headers: { ...SSE, 'content-encoding': 'br' } }),
      expected: { reason: 'protocol' },
    },
    {
      name: 'a redirect',
      answer: () => jsonReply(307, {}, { location: '/x' }),
      expected: { reason: 'http', failure: { http_status: 307 } },
    },
    {
      name: 'no response',
      answer: (_, response) => void response.destroy(),
      expected: { type: 'interrupted', evidence: { request_sent: true, body: null } },
    },
    {
      name: 'early hints',
      answer: (_, response) => response.writeEarlyHints({ link: '</a>; rel=preload' }) ?? sends(HELLO)(),
      expected: { type: 'completed' },
    },
    {
      name: 'usage that never comes',
      answer: sends(chat.text('Hi') + FINISH, 'hang'),
      expected: { type: 'completed', evidence: { accounting: false, body: 'open' } },
    },
  ]) {
    rig.provider.answer = answer
    rig.provider.seen.length = 0
    t.hasStrict(await rig.call(model), expected, name)
    t.equal(rig.provider.seen.length, 1, 'with one request')
  }
})

t.test('a body that only the close delimits gets no exception', async (t) => {
  const rig = await startRawRig(t, (socket) =>
    socket.once('data', () => socket.end(`HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n${EXCEPTED}`)),
  )
  t.hasStrict(await rig.call('anthropic/m'), { type: 'interrupted', evidence: { terminal: false } })
})

t.test('nobody listens', async (t) => {
  const server = net.createServer()
  const port = await listen(t, server)
  const rig = await startRig(t, { provider: { url: `http://127.0.0.1:${port}` } })
  server.close()
  const got = await rig.call(CHAT)
  t.hasStrict(got, {
    type: 'failed',
    reason: 'unreachable',
    evidence: { request_sent: false, body: null, layer: 'transport' },
  })
  t.match(got.failure.detail, /ECONNREFUSED/)
})

t.test('the caller leaving aborts the upstream', async (t) => {
  const rig = await startRig(t)
  for (const { phase, answer, stream } of [
    { phase: 'before the headers', answer: () => {}, stream: true },
    { phase: 'inside the body', answer: sends(chat.text('Hi'), 'hang'), stream: true },
    { phase: 'without streaming', answer: sends(chat.text('Hi'), 'hang'), stream: false },
  ]) {
    rig.provider.answer = answer
    rig.provider.seen.length = rig.logs.length = 0
    const { leave } = rig.open(CHAT, { stream })
    await until(() => rig.provider.seen.length)
    leave()
    await until(() => rig.provider.seen[0].closed && rig.logs.length)
    t.hasStrict(rig.logs, [{ verdict: 'cancelled', evidence: { request_sent: true } }], phase)
  }

  const sockets = []
  const silent = await startRawRig(t, (socket) => sockets.push(socket.resume()), 'https')
  const { leave } = silent.open(CHAT)
  await until(() => sockets.length)
  leave()
  await once(sockets[0], 'close')
  t.hasStrict(silent.logs, [{ verdict: 'cancelled', evidence: { request_sent: false } }], 'inside the TLS handshake')
})

t.test('connections are reused, and one that stays open is closed', async (t) => {
  const rig = await startRig(t)
  for (const protocol of PROTOCOLS) {
    rig.provider.answer = sends(wireOf(protocol, saying('Hi')))
    rig.provider.seen.length = 0
    for (let i = 0; i < 3; i++) await rig.call(`${protocol}/m`).then(() => sleep(20))
    t.equal(new Set(rig.provider.seen.map(({ port }) => port)).size, 1, protocol)
  }
  rig.provider.answer = sends(HELLO, 'hang')
  t.hasStrict(await rig.call(CHAT), { type: 'completed' })
  await until(() => rig.provider.seen.at(-1).closed)
})

t.test('a large prompt', async (t) => {
  const messages = [{ role: 'user', content: '語'.repeat(5e6) }]
  const rig = await startRig(t)
  rig.provider.answer = sends(HELLO)
  for (let i = 0; i < 2; i++) t.equal((await rig.call(CHAT, { messages })).type, 'completed')
  const [first, { headers, body, port }] = rig.provider.seen
  t.ok(JSON.parse(body).messages[0].content === messages[0].content, 'arrives whole')
  t.equal(headers['content-length'], String(Buffer.byteLength(body)), 'with its length')
  t.equal(port, first.port, 'on a connection that is used again')

  const refusing = await startRawRig(t, (socket) => {
    socket.once('data', () => socket.pause().write('HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n'))
  })
  for (let i = 0; i < 2; i++) {
    t.hasStrict(await refusing.call(CHAT, { messages }), { failure: { http_status: 413 } }, 'may be refused unread')
  }
})

t.test('a gzip bomb ends at the frame limit', async (t) => {
  const rig = await startRig(t, { config: { limits: { frame_mib: 1 } } })
  const member = gzipSync(Buffer.alloc(10e6, 'x'))
  rig.provider.answer = sends(Buffer.concat(Array(100).fill(member)), 'end', GZIP)
  const got = await rig.call(CHAT)
  t.hasStrict(got, { type: 'failed', reason: 'limit' })
  t.ok(got.evidence.bytes < 2e6)
})

t.test('a bug is internal, never a network failure', async (t) => {
  const server = await startServer(t)
  const onDelta = () => {
    throw new TypeError('A bug')
  }
  const verdict = await ask(clientFor(t, chatAt(server.url)), { onDelta })
  t.hasStrict(verdict, { type: 'failed', reason: 'internal', evidence: { layer: null } })
})
