import net from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { saying, wireOf } from '../support/decoding.js'
import { anthropic, chat } from '../support/frames.js'
import { HI, outcome, SSE, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = wireOf('openai-chat', saying('Hello'))
const _GZIP = { headers: { ...SSE, 'content-encoding': 'gzip' } }
const _EXCEPTED = anthropic.start() + anthropic.reason()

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
