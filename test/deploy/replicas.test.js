import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import net from 'node:net'
import { join } from 'node:path'
import t from 'tap'
import { parseAllDocuments } from 'yaml'
import { chat } from '../support/frames.js'
import { findProgram } from '../support/programs.js'
import { HI, SSE, scratch, send, sends, startProvider, startRig, until } from '../support/rig.js'

const nginx = findProgram('nginx')
const deployed = (path) => readFileSync(new URL(`../../deploy/${path}`, import.meta.url), 'utf8')
const router = parseAllDocuments(deployed('kubernetes/gateway.yaml')).find((doc) => doc.hasIn(['data', 'default.conf']))
const CONFIGS = {
  'nginx/lastword.conf': deployed('nginx/lastword.conf'),
  'kubernetes/gateway.yaml': router.getIn(['data', 'default.conf']),
}
const BODY = { model: 'openai-chat/m', messages: HI }
const ENDING = `${chat.text(' there')}${chat.finish('stop')}data: [DONE]\n\n`

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** Runs one of our configs, with only its addresses and its TLS changed. */
async function startNginx(t, config, replicas) {
  const folder = scratch(t)
  const port = await freePort()
  const hosts = replicas.map(({ daemon }) => new URL(daemon.url).host)
  const site = config
    .replace(/(# )?server \S+:\d+/g, () => `server ${hosts.shift()}`)
    .replace(/listen \d+( ssl)?/, `listen 127.0.0.1:${port}`)
    .replace(/^ *ssl_.*\n/gm, '')
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`)
  const main = `daemon off; master_process off; pid nginx.pid; events {} http { access_log off; ${temporary.join(' ')}\n${site} }`
  writeFileSync(join(folder, 'nginx.conf'), main)
  const child = spawn(nginx.path, ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { env: {}, stdio: 'inherit' })
  t.teardown(() => child.kill('SIGKILL'))
  await until(() => existsSync(join(folder, 'nginx.pid')))
  return `http://127.0.0.1:${port}`
}

for (const [name, config] of Object.entries(CONFIGS)) {
  t.test(`${name} in front of two daemons`, nginx.needed, async (t) => {
    const provider = await startProvider(t)
    const replicas = [await startRig(t, { provider }), await startRig(t, { provider })]
    const url = await startNginx(t, config, replicas)
    const takeCallCounts = () => replicas.map(({ logs }) => logs.splice(0).filter(({ msg }) => msg === 'call').length)
    const many = (run) => Promise.all(Array.from({ length: 32 }, (_, i) => run(i)))

    const held = []
    provider.answer = (_request, response) => {
      held.push(response)
      return { headers: SSE, chunks: [{ bytes: chat.text('Hi') }], ending: 'hang' }
    }
    const rejoined = await many(async (i) => {
      const headers = { 'idempotency-key': `key-${i}` }
      const { reply, leave } = send(url, { headers, body: BODY })
      await until(() => /"Hi".*\n\n/s.test(reply.text))
      leave()
      const lastId = reply.text.match(/(?<=^id: ).*/gm).at(-1)
      return send(url, { headers: { ...headers, 'last-event-id': lastId }, body: BODY })
    })
    for (const response of held) response.end(ENDING)
    const replies = await Promise.all(rejoined.map(({ done }) => done))
    t.ok(replies.every(({ text }) => /" there".*event: completed/s.test(text) && !text.includes('event: start')))
    t.equal(provider.seen.length, 32, 'each rejoined call was generated once')
    t.notOk(takeCallCounts().includes(0), 'keys are shared out')

    provider.answer = sends(chat.text('Hi') + ENDING)
    await many(() => send(url, { body: BODY }).done)
    t.notOk(takeCallCounts().includes(0), 'calls without a key are spread')

    const large = { ...BODY, messages: [{ role: 'user', content: 'x'.repeat(3e6) }] }
    t.match(await send(url, { body: large }).done, { status: 200, text: /event: completed/ }, 'a large request passes')

    provider.answer = sends(chat.text('Hi'))
    const before = provider.seen.length
    const cut = await send(url, { body: { ...BODY, stream: false } }).done
    t.strictSame([cut.status, provider.seen.length - before], [502, 1], 'a cut call is not sent to the other replica')

    await replicas[0].daemon.drain()
    const afterStop = await many(() => send(url, { body: BODY }).done)
    t.ok(
      afterStop.every(({ status }) => status === 200),
      'a replica that is down is skipped',
    )
  })
}
