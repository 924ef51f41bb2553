import { once } from 'node:events'
import net from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { createDial } from '#built/server/upstream/transport/dial'
import { ask, begin, chatAt, clientFor, never, startServer, WHOLE } from '../support/attempts.js'
import { listen, SSE, until } from '../support/rig.js'

t.jobs = 8

/** Makes calls with pauses before them, and returns how many connections each had needed by then. */
async function connectionsAfter(server, client, pauses) {
  const counts = []
  for (const ms of pauses) {
    await sleep(ms)
    await ask(client)
    counts.push(server.connections())
  }
  return counts
}

/** Leads an https upstream to a plain server, and notes how long its connections may idle. */
function asHosted(server) {
  const plain = createDial(undefined)
  const idleLimits = []
  const dial = (destination) => {
    idleLimits.push(destination.maxIdleMs)
    return plain({ ...destination, url: { origin: server.url } })
  }
  return { dial, idleLimits }
}

t.test('a reply from llama.cpp ends its connection', async (t) => {
  const server = await startServer(t)
  const client = clientFor(t, chatAt(server.url))
  t.strictSame(await connectionsAfter(server, client, [0, 10]), [1, 1])
  server.answer = (response) => response.writeHead(200, { ...SSE, server: 'llama.cpp' }).end(WHOLE)
  t.strictSame(await connectionsAfter(server, client, [10, 10, 10]), [1, 2, 3])
  await until(() => server.seen.every(({ socket }) => socket.closed))
})

t.test('a hosted connection outlasts an agent’s pause', async (t) => {
  const server = await startServer(t)
  const { dial, idleLimits } = asHosted(server)
  const client = clientFor(t, chatAt('https://hosted.test'), { dial })
  t.strictSame(await connectionsAfter(server, client, [0, 5000]), [1, 1])
  t.strictSame(idleLimits, [55_000])
})

t.test('a close by the server teaches its idle limit', async (t) => {
  const server = await startServer(t)
  const client = clientFor(t, chatAt('https://hosted.test'), asHosted(server))
  await ask(client)
  await sleep(1500)
  server.seen[0].socket.end()
  t.strictSame(await connectionsAfter(server, client, [100, 10, 1400]), [2, 2, 3], 'none is reused near the limit')
})

t.test('a request that is lost in a closing connection is not sent again, and teaches the limit too', async (t) => {
  const server = await startServer(t)
  const client = clientFor(t, chatAt('https://hosted.test'), asHosted(server))
  await ask(client)
  await sleep(600)
  const { answer } = server
  server.answer = (response) => response.destroy()
  t.hasStrict(await ask(client), { type: 'interrupted', evidence: { request_sent: true } })
  t.equal(server.seen.length, 2)
  server.answer = answer
  t.strictSame(await connectionsAfter(server, client, [0, 600]), [2, 3])
})

t.test('a plain server is trusted with a longer pause only once it has shown that it waits', async (t) => {
  const server = await startServer(t)
  const client = clientFor(t, chatAt(server.url))
  t.strictSame(await connectionsAfter(server, client, [0, 900]), [1, 2])
  await until(() => server.seen[0].socket.closed)
  await ask(client)
  const before = server.connections()
  t.strictSame(await connectionsAfter(server, client, [900]), [before])
})

t.test('a limit that the server names is believed', async (t) => {
  const server = await startServer(t)
  server.http.keepAliveTimeout = 10_000
  t.strictSame(await connectionsAfter(server, clientFor(t, chatAt(server.url)), [0, 900]), [1, 1])
})

t.test('connectMs ends when the request is sent', async (t) => {
  const server = await startServer(t)
  const { answer } = server
  server.answer = (response) => setTimeout(answer, 1500, response)
  t.hasStrict(await ask(clientFor(t, chatAt(server.url)), { connectMs: 1000 }), { type: 'completed' })

  const sockets = []
  const port = await listen(
    t,
    net.createServer((socket) => sockets.push(socket.resume())),
  )
  const mute = clientFor(t, { protocol: 'anthropic', base_url: `https://127.0.0.1:${port}` })
  t.match(await ask(mute, { connectMs: 200 }), {
    reason: 'unreachable',
    failure: { detail: /within 0.2 s/ },
    evidence: { request_sent: false },
  })
  await t.rejects(mute.lookUp('m', never(), { connectMs: 200 }), { reason: 'unreachable' }, 'and holds for a look-up')
  await until(() => sockets.length === 2 && sockets.every(({ closed }) => closed))
})

t.test('stopping closes the connection, and is heard at once', async (t) => {
  const server = await startServer(t)
  server.answer = () => {}
  const run = begin(clientFor(t, chatAt(server.url)))
  await until(() => server.seen.length)
  run.attempt.stop({ how: 'cancelled' })
  t.hasStrict(run.outcome.verdict, { type: 'interrupted', reason: 'cancelled' })
  await once(server.seen[0].socket, 'close')
})

t.test('running out of descriptors is named', async (t) => {
  const lookup = (_host, _options, done) => setImmediate(done, Object.assign(new Error('EMFILE'), { code: 'EMFILE' }))
  const client = clientFor(t, chatAt('http://nowhere.test'), { dial: createDial(undefined, lookup) })
  t.match(await ask(client), {
    reason: 'unreachable',
    failure: { provider_code: 'EMFILE', detail: /run out of file descriptors/ },
  })
})
