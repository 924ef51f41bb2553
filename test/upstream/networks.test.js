import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import t from 'tap'
import { createDial } from '#built/server/upstream/transport/dial'
import { jsonLines, lastword } from '../support/cli.js'
import { saying, wireOf } from '../support/decoding.js'
import { listen, SSE, scratch, startProvider, startRig, until } from '../support/rig.js'

const WIRE = wireOf('openai-chat', saying('Hi'))

/** A CONNECT proxy that leads every tunnel to one loopback port. */
async function startProxy(t, port) {
  const proxy = { tunnels: [], mode: 'open' }
  const server = http.createServer().on('connect', ({ url, headers }, socket) => {
    proxy.tunnels.push({ url, headers, socket })
    if (proxy.mode === 'silent') return socket.resume()
    if (proxy.mode === 'deny') return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    if (proxy.mode === 'hang up') return socket.destroy()
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(net.connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket)
  })
  return Object.assign(proxy, { address: `127.0.0.1:${await listen(t, server)}` })
}

t.test('proxies', async (t) => {
  const provider = await startProvider(t)
  const proxy = await startProxy(t, new URL(provider.url).port)
  const env = { HTTP_PROXY: `http://me:pass@${proxy.address}` }
  const rig = await startRig(t, { provider, env })
  t.hasStrict(await rig.call('openai-chat/hello'), { type: 'completed' })
  t.hasStrict(proxy.tunnels, [
    { url: new URL(provider.url).host, headers: { 'proxy-authorization': 'Basic bWU6cGFzcw==' } },
  ])
  t.hasStrict(await rig.call('openai-chat/reset'), { type: 'interrupted' })

  proxy.tunnels.length = 0
  t.hasStrict(await rig.call('demo/hello'), { type: 'completed' })
  const exempt = await startRig(t, { provider, env: { ...env, no_proxy: 'example.com, 127.0.0.1' } })
  t.hasStrict(await exempt.call('openai-chat/hello'), { type: 'completed' })
  t.equal(proxy.tunnels.length, 0, 'neither the demo nor a host in NO_PROXY is proxied')

  for (const mode of ['deny', 'hang up']) {
    proxy.mode = mode
    t.hasStrict(await rig.call('gemini/hello'), { reason: 'unreachable', evidence: { request_sent: false } }, mode)
  }
  t.equal(proxy.tunnels.length, 2, 'with one attempt each')
  proxy.mode = 'silent'
  const { leave } = rig.open('gemini/hello')
  await until(() => proxy.tunnels.length === 3)
  leave()
  await once(proxy.tunnels[2].socket, 'end')
})

t.test('TLS with a private CA', async (t) => {
  const cwd = scratch(t)
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(cwd, name))
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1']
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  })
  const answer = (_, response) => response.writeHead(200, SSE).end(WIRE)
  const port = await listen(t, https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer))
  const proxy = await startProxy(t, port)
  writeFileSync(
    join(cwd, 'lastword.yaml'),
    `upstreams: {tls: {protocol: openai-chat, base_url: "https://127.0.0.1:${port}"}}`,
  )
  const ask = async (env) =>
    jsonLines((await lastword(t, ['chat', 'tls/m', 'Hi', '--json'], { cwd, env }).done).stdout).at(-1)
  const UNTRUSTED = { reason: 'unreachable', failure: { detail: /self.signed/ }, evidence: { request_sent: false } }
  for (const env of [{}, { HTTPS_PROXY: proxy.address }]) {
    t.hasStrict(await ask({ ...env, NODE_EXTRA_CA_CERTS: cert }), { type: 'completed' })
    t.match(await ask(env), UNTRUSTED)
  }
  t.equal(proxy.tunnels.length, 2)
})

t.test('an unknown host', async (t) => {
  const lookup = (host, _, done) =>
    setImmediate(done, Object.assign(new Error(`getaddrinfo ENOTFOUND ${host}`), { code: 'ENOTFOUND' }))
  const rig = await startRig(t, { provider: { url: 'https://nowhere.test' }, dial: createDial(undefined, lookup) })
  t.match(await rig.call('anthropic/m'), { reason: 'unreachable', failure: { detail: /ENOTFOUND nowhere.test/ } })
})

// The server's thread is blocked and its queue is full, so Linux drops the handshake until the thread wakes.
const SLOW_SERVER = `
  const { parentPort, workerData } = require('node:worker_threads')
  const server = require('node:http').createServer((_, response) => response.writeHead(200, workerData.SSE).end(workerData.WIRE))
  server.listen({ host: '127.0.0.1', port: 0, backlog: 1 }, () => {
    parentPort.postMessage(server.address().port)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2600)
  })`

t.test('a slow first address is waited for', { skip: process.platform !== 'linux' }, async (t) => {
  const worker = new Worker(SLOW_SERVER, { eval: true, execArgv: [], workerData: { SSE, WIRE } })
  t.teardown(() => worker.terminate())
  const [port] = await once(worker, 'message')
  await Promise.all(
    [1, 2].map(() =>
      once(
        net
          .connect(port, '127.0.0.1')
          .on('error', () => {})
          .unref(),
        'connect',
      ),
    ),
  )
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }))
  const dial = createDial(undefined, (_host, _options, done) => setImmediate(done, null, addresses))
  const rig = await startRig(t, { provider: { url: `http://slow.test:${port}` }, dial })
  t.hasStrict(await rig.call('openai-chat/m'), { type: 'completed' })
})
