import { spawn } from 'node:child_process'
import net from 'node:net'
import t from 'tap'
import { MAIN } from '../support/cli.js'
import { chat, DONE } from '../support/frames.js'
import { HI, outcome, rejection, SSE, scratch, sends, startRig, until } from '../support/rig.js'

const CHAT = 'openai-chat/m'
const HELLO = sends(chat.text('Hello') + chat.finish() + chat.usage({ prompt_tokens: 12 }) + DONE)
const BODY = JSON.stringify({ model: CHAT, messages: HI })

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

t.test('pipelined calls leave nothing behind on their connection', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = HELLO
  const warnings = []
  process.on('warning', (warning) => warnings.push(warning))
  const socket = net.connect(new URL(rig.daemon.url).port, '127.0.0.1').resume()
  t.teardown(() => socket.destroy())
  socket.write(
    `POST /v1/stream HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${BODY.length}\r\n\r\n${BODY}`.repeat(50),
  )
  await until(() => rig.logs.length === 50 && rig.daemon.gateway.admission.budget.used === 0)
  t.strictSame(warnings, [])
})

t.test('running out of descriptors is logged', { skip: process.platform === 'win32' }, async (t) => {
  const script = 'ulimit -n 64 && exec "$0" "$1" serve --port 0'
  const child = spawn('sh', ['-c', script, process.execPath, MAIN], {
    env: { PATH: process.env.PATH },
    cwd: scratch(t),
  })
  t.teardown(() => child.kill('SIGKILL'))
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk))
  await until(() => output.includes('listening'))
  const port = /:(\d+)/.exec(output)[1]
  const sockets = Array.from({ length: 80 }, () => net.connect(port, '127.0.0.1').on('error', () => {}))
  await until(() => output.includes('out of file descriptors'))
  for (const socket of sockets) socket.destroy()
  t.match(output, /"code":"EMFILE"/)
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
  const refused = await rig.open(CHAT, {}, { headers: { connection: 'keep-alive' } }).done
  t.hasStrict({ ...rejection(refused), ...refused.headers }, { status: 503, code: 'draining', connection: 'close' })
  held[0].end(chat.finish())
  t.hasStrict(outcome(await lucky.done), { type: 'completed' })
  t.hasStrict(outcome(await endless.done), { type: 'interrupted', reason: 'shutdown', evidence: { layer: null } })
  await closed
})
