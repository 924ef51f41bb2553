import { once } from 'node:events'
import net from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { constants, gzipSync } from 'node:zlib'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { anthropic, chat } from '../support/frames.js'
import { PROTOCOLS, saying, wireOf } from '../support/reading.js'
import { HI, KEY, listen, outcome, SSE, sends, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = wireOf('openai-chat', saying('Hello'))
const GZIP = { headers: { ...SSE, 'content-encoding': 'gzip' } }
const EXCEPTED = anthropic.start() + anthropic.reason()

/** A rig whose upstreams lead to a bare TCP server. */
async function startRawRig(t, onSocket, scheme = 'http') {
  const port = await listen(t, net.createServer(onSocket))
  return startRig(t, { provider: { url: `${scheme}://127.0.0.1:${port}` } })
}

t.test("the demo's models show each verdict, on each protocol", async (t) => {
  const rig = await startRig(t)
  const EXPECTED = {
    hello: { type: 'completed', reason: 'stop', evidence: { accounting: true } },
    reasoning: { type: 'completed', content: [{ type: 'reasoning' }, { type: 'text' }] },
    tool: { type: 'completed', reason: 'tool_calls' },
    length: { type: 'incomplete', reason: 'length' },
    cut: { type: 'interrupted', reason: 'eof', evidence: { layer: 'sse' } },
    'cut-frame': { type: 'interrupted', evidence: { layer: 'sse' } },
    'cut-terminal': { type: 'interrupted', evidence: { layer: 'application' } },
    'cut-tool': { type: 'interrupted' },
    'cut-accounting': { evidence: { accounting: false } },
    reset: { type: 'interrupted', reason: 'transport', evidence: { body: 'broken', layer: 'transport' } },
    error: { type: 'failed', reason: 'provider', failure: { provider_code: 'overloaded' } },
    'rate-limit': { type: 'failed', reason: 'http', failure: { http_status: 429, retry_after_ms: 2000 } },
    constructor: { type: 'failed', failure: { http_status: 404 } },
  }
  const models = ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini'].flatMap((upstream) =>
    Object.entries(EXPECTED).map(async ([model, expected]) =>
      t.hasStrict(await rig.call(`${upstream}/${model}`), expected, `${upstream}/${model}`),
    ),
  )
  await Promise.all(models)
})

t.test('bodies', async (t) => {
  const rig = await startRig(t)
  const cutGzip = gzipSync(EXCEPTED, { finishFlush: constants.Z_SYNC_FLUSH })
  for (const [name, answer, expected, model = CHAT] of [
    [
      'bytes before a close all count',
      sends(`${chat.text('Hi')}data`, 'close'),
      { reason: 'transport', content: [{ text: 'Hi' }], evidence: { pending_bytes: 4 } },
    ],
    ['gzip', sends(gzipSync(HELLO), 'end', GZIP), { type: 'completed', evidence: { bytes: HELLO.length } }],
    ['gzip that ends cleanly', sends(gzipSync(EXCEPTED), 'end', GZIP), { type: 'completed' }, 'anthropic/m'],
    [
      'gzip that is cut',
      sends(cutGzip, 'end', GZIP),
      { type: 'interrupted', evidence: { bytes: EXCEPTED.length } },
      'anthropic/m',
    ],
    ['gzip that is corrupt', sends('not gzip', 'end', GZIP), { reason: 'protocol' }],
    ['another encoding', sends('x', 'end', { headers: { ...SSE, 'content-encoding': 'br' } }), { reason: 'protocol' }],
    ['a redirect', () => jsonReply(307, {}, { location: '/x' }), { reason: 'http', failure: { http_status: 307 } }],
    [
      'an echoed key',
      () => jsonReply(401, { error: `Bad ${KEY}` }),
      { failure: { detail: 'The upstream answered 401. Bad [redacted]' } },
    ],
    [
      'no response',
      (_, response) => void response.destroy(),
      { type: 'interrupted', evidence: { request_sent: true, body: null } },
    ],
    [
      'early hints',
      (_, response) => response.writeEarlyHints({ link: '</a>; rel=preload' }) ?? sends(HELLO)(),
      { type: 'completed' },
    ],
    [
      'a tail that never ends',
      sends(chat.text('Hi', 'stop'), 'hang'),
      { type: 'completed', evidence: { accounting: false, body: 'open' } },
    ],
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
  for (const [phase, answer, stream] of [
    ['before the headers', () => {}, true],
    ['inside the body', sends(chat.text('Hi'), 'hang'), true],
    ['without streaming', sends(chat.text('Hi'), 'hang'), false],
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

t.test('silence brings heartbeats', async (t) => {
  const rig = await startRig(t, { config: { heartbeat_seconds: 0.02 } })
  let response
  rig.provider.answer = (_, held) => {
    response = held
  }
  const { reply, done } = rig.open(CHAT)
  await until(() => response && reply.text.split('event: heartbeat').length > 2)
  response.writeHead(200, SSE).end(HELLO)
  t.match(
    outcome(await done)
      .events.map(({ type }) => type)
      .join(' '),
    /^start( heartbeat){2,} text completed$/,
  )
})

for (const encoding of ['identity', 'gzip']) {
  t.test(`a slow caller pauses the upstream, and loses nothing (${encoding})`, async (t) => {
    const rig = await startRig(t)
    const encode = (wire) => (encoding === 'gzip' ? gzipSync(wire, { level: 0 }) : wire)
    const piece = encode(chat.text('x'.repeat(100_000)))
    let sent = 0
    function* chunks() {
      for (; sent < 400; sent++) yield { bytes: piece }
      yield { bytes: encode(HELLO) }
    }
    rig.provider.answer = () => ({ headers: { ...SSE, 'content-encoding': encoding }, chunks: chunks() })
    const { reply, done } = rig.open(CHAT, {}, { paused: true })
    for (let before = -1; sent === 0 || sent > before; await sleep(200)) before = sent
    t.ok(sent < 400, `the upstream stalled after ${sent} pieces`)
    reply.response.resume()
    t.equal(outcome(await done).content[0].text.length, 40_000_005)
  })
}

t.test('paced deltas are framed rightly for HTTP/1.0 and for pipelined callers', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = ({ body }) => {
    const waitMs = JSON.parse(body).max_tokens
    return { chunks: [chat.text('é'), chat.text('🙂'), HELLO].map((bytes) => ({ waitMs, bytes })) }
  }
  const request = (version, max_tokens, connection) => {
    const body = JSON.stringify({ model: CHAT, messages: HI, max_tokens })
    const head = `host: localhost\r\nconnection: ${connection}\r\ncontent-length: ${body.length}`
    return `POST /v1/stream HTTP/${version}\r\n${head}\r\n\r\n${body}`
  }
  const bodiesOf = async (requests) => {
    const socket = net.connect(new URL(rig.daemon.url).port, '127.0.0.1')
    socket.write(requests)
    return (await text(socket)).split(/HTTP\/1.1 200 .*?\r\n\r\n/s).slice(1)
  }
  const unchunk = (body) =>
    body.replace(/([\da-f]+)\r\n([^\r]*)\r\n/gy, (_, size, chunk) => {
      t.equal(Buffer.byteLength(chunk), Number.parseInt(size, 16))
      return chunk
    })
  const old = await bodiesOf(request('1.0', 10, 'close'))
  // The second answer begins while it waits for the socket, and goes on when it has it.
  const pipelined = await bodiesOf(request('1.1', 30, 'keep-alive') + request('1.1', 60, 'close'))
  t.strictSame(
    [...old, ...pipelined.map(unchunk)].map((body) => outcome({ status: 200, text: body }).content[0].text),
    Array(3).fill('é🙂Hello'),
  )
})

t.test('a gzip bomb ends at the frame limit', async (t) => {
  const rig = await startRig(t, { config: { limits: { frame_mib: 1 } } })
  const member = gzipSync(Buffer.alloc(10e6, 'x'))
  rig.provider.answer = sends(Buffer.concat(Array(100).fill(member)), 'end', GZIP)
  const got = await rig.call(CHAT)
  t.hasStrict(got, { type: 'failed', reason: 'limit' })
  t.ok(got.evidence.bytes < 2e6)
})

t.test('a bug is internal, and is logged without its message', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = sends(HELLO)
  const verdict = await new Promise((resolve) => {
    const delta = () => {
      throw new TypeError('PRIVATE')
    }
    rig.daemon.gateway.open(
      { model: CHAT, messages: [{ role: 'user', content: 'Hi' }] },
      { start() {}, answered() {}, delta, verdict: resolve },
    )
  })
  t.hasStrict(verdict, { type: 'failed', reason: 'internal', evidence: { layer: null } })
  t.match(JSON.stringify(rig.logs), /TypeError/)
  t.notMatch(JSON.stringify(rig.logs), /PRIVATE/)
})
