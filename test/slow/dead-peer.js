// A provider vanishes in mid-answer, and TCP keep-alive alone ends the call.
// Needs Linux, root, iproute2 and nftables: npm run build && node test/slow/dead-peer.js
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { TCP_KEEP_ALIVE_MS } from '../../dist/server/upstream/transport/dial.js'

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const FAKE = new URL('../../dist/server/demo/fake.js', import.meta.url).href
/** Ten probes, a second apart. */
const PROBING_MS = 10_000
const SLACK_MS = 5000

// The two namespaces are linked to each other and to nothing else.
const NEAR = { name: `lastword-near-${process.pid}`, address: '192.0.2.1' }
const FAR = { name: `lastword-far-${process.pid}`, address: '192.0.2.2' }

const HALF = 'The capital of Fr'
const FRAME = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: HALF } }] })}\n\n`
const PROVIDER = `
  import { startFake } from ${JSON.stringify(FAKE)}
  const answer = () => ({ chunks: [{ bytes: ${JSON.stringify(FRAME)} }], ending: 'hang' })
  console.log((await startFake(answer, process.argv[1])).url)`
const DROP_ALL = `table inet partition {
  chain input { type filter hook input priority 0; policy drop; }
  chain output { type filter hook output priority 0; policy drop; }
}`

const cleanups = []
process.on('exit', () => {
  for (const cleanup of cleanups.reverse()) cleanup()
})
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1))

const ip = (...args) => execFileSync('ip', args, { encoding: 'utf8' })
const runIn = (host, ...command) => ip('netns', 'exec', host.name, ...command)
const linesOf = (stream) => createInterface({ input: stream })[Symbol.asyncIterator]()

function createNetwork() {
  for (const { name } of [NEAR, FAR]) {
    ip('netns', 'add', name)
    cleanups.push(() => ip('netns', 'delete', name))
  }
  ip('-n', NEAR.name, 'link', 'add', 'wire', 'type', 'veth', 'peer', 'name', 'wire', 'netns', FAR.name)
  for (const { name, address } of [NEAR, FAR]) {
    ip('-n', name, 'address', 'add', `${address}/30`, 'dev', 'wire')
    ip('-n', name, 'link', 'set', 'wire', 'up')
    ip('-n', name, 'link', 'set', 'lo', 'up')
  }
}

/** The child gets no keys and no proxy settings. `ip` execs it, so killing it leaves nothing behind. */
function startNode(t, host, ...args) {
  const child = spawn('ip', ['netns', 'exec', host.name, process.execPath, ...args], {
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  const kill = () => child.kill('SIGKILL')
  t.teardown(kill)
  cleanups.push(kill)
  return child
}

async function startProvider(t, host, address) {
  const child = startNode(t, host, '--input-type=module', '--eval', PROVIDER, address)
  return (await linesOf(child.stdout).next()).value
}

async function startDaemon(t, upstreams) {
  const folder = mkdtempSync(join(tmpdir(), 'lastword-'))
  cleanups.push(() => rmSync(folder, { recursive: true }))
  const config = join(folder, 'lastword.yaml')
  writeFileSync(config, JSON.stringify({ upstreams }))
  const [banner] = await once(startNode(t, NEAR, CLI, 'serve', '--config', config, '--port', '0').stderr, 'data')
  const url = /listening on (\S+)/.exec(banner)?.[1]
  if (!url) throw new Error(`The daemon did not start: ${banner}`)
  return url
}

/** Returns a function that reads on to the first event that it accepts. */
function startCall(t, url, model) {
  const lines = linesOf(startNode(t, NEAR, CLI, 'chat', '--url', url, '--json', model, 'Hi').stdout)
  return async (accept) => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const event = JSON.parse(line.value)
      if (accept(event)) return event
    }
    throw new Error(`The call to ${model} ended early`)
  }
}

const skip = process.platform === 'linux' && process.getuid() === 0 ? false : 'needs root on Linux'
t.setTimeout(0)

t.test('a dead peer ends its call, and a silent one does not', { skip, timeout: 120_000 }, async (t) => {
  createNetwork()
  const url = await startDaemon(t, {
    dead: { protocol: 'openai-chat', base_url: await startProvider(t, FAR, FAR.address) },
    silent: { protocol: 'openai-chat', base_url: await startProvider(t, NEAR, '127.0.0.1') },
  })

  // The silent call is the older one, so a timer in the daemon would end it first.
  const silent = startCall(t, url, 'silent/model')
  await silent(({ type }) => type === 'text')
  const dead = startCall(t, url, 'dead/model')
  await dead(({ type }) => type === 'text')
  const lastByteAt = performance.now()
  runIn(FAR, 'nft', DROP_ALL)

  const socket = runIn(NEAR, 'ss', '--tcp', '--numeric', '--options', '--no-header', 'dst', FAR.address)
  t.match(socket, /timer:\(keepalive,/, 'the socket waits on the keep-alive timer, with nothing to retransmit')
  t.comment(socket.trim().replace(/\s+/g, ' '))

  const verdict = await dead(({ type }) => type !== 'heartbeat')
  const elapsedMs = performance.now() - lastByteAt
  t.comment(`Node ${process.version}: ${(elapsedMs / 1000).toFixed(1)} s after the last byte`)
  t.has(verdict, {
    type: 'interrupted',
    reason: 'transport',
    partial: { content: [{ type: 'text', text: HALF }] },
    evidence: { request_sent: true, terminal: false, body: 'broken', layer: 'transport' },
  })
  t.match(verdict.failure.detail, /ETIMEDOUT/, 'the system reported it')
  t.ok(Math.abs(elapsedMs - TCP_KEEP_ALIVE_MS - PROBING_MS) < SLACK_MS, 'after the idle time and the probes')

  const later = await silent((event) => event.type !== 'heartbeat' || event.elapsed_ms > elapsedMs + SLACK_MS)
  t.equal(later.type, 'heartbeat', 'the peer that answers probes keeps its call')
})
