import { execFile, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { balancer, cuttingProxy, listening } from './support/cli.js'
import { chat } from './support/frames.js'
import { HI, send, sends, startProvider, startRig, until } from './support/rig.js'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const TOKEN = 'example-token'
const HELLO = 'Hello from lastword. This answer is whole.'

const TOOL_LOOP = [process.execPath, 'dist/examples/tool-loop.js']
const CLIENTS = {
  curl: { command: ['bash', 'examples/client.sh'], needs: ['bash', 'curl', 'jq'] },
  Python: { command: ['python3', 'examples/client.py'], needs: ['python3'], rejoins: true },
  TypeScript: { command: [process.execPath, 'dist/examples/client.js'], needs: [], rejoins: true },
  'the tool loop': { command: TOOL_LOOP, needs: [] },
}

const ENDINGS = [
  { name: 'demo/hello', code: 0, stdout: HELLO, stderr: /^completed: stop$/m },
  { name: 'demo/length', code: 2, stdout: 'The capital of', stderr: /^incomplete: length\./m },
  { name: 'demo/rate-limit', code: 3, stdout: '', stderr: /^failed: http\. .*429/m },
  { name: 'demo/cut', code: 4, stdout: 'The capital of France is', stderr: /^interrupted: eof\./m },
  { name: 'nowhere/hello', code: 1, stdout: '', stderr: /^rejected: .*unknown_upstream/m },
]

const daemon = await listening(t, ['serve'], { env: { LASTWORD_TOKEN: TOKEN } })
const headers = { authorization: `Bearer ${TOKEN}` }
const { text: whole } = await send(daemon.url, { headers, body: { model: 'demo/hello', messages: HI } }).done

// The daemon's own stream, as a proxy or a crash would leave it.
const beforeVerdict = whole.slice(0, whole.indexOf('event: completed'))
const LOSSES = {
  'a clean end before the verdict': { chunks: [{ bytes: beforeVerdict }] },
  'a clean end inside the verdict': { chunks: [{ bytes: whole.slice(0, -20) }] },
  'a broken connection': { chunks: [{ bytes: beforeVerdict }], ending: 'close' },
}

function run([program, ...args], model, url = daemon.url, onStart) {
  const env = { PATH: process.env.PATH, LASTWORD_URL: url, LASTWORD_TOKEN: TOKEN }
  return new Promise((resolve) => {
    const child = execFile(program, [...args, model], { cwd: ROOT, env }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    )
    onStart?.(child)
  })
}

function check(t, result, { name, code, stdout, stderr }) {
  t.strictSame({ code: result.code, stdout: result.stdout }, { code, stdout }, name)
  t.match(result.stderr, stderr, `${name} is explained`)
}

for (const [name, { command, needs, rejoins }] of Object.entries(CLIENTS)) {
  const missing = needs.find((program) => spawnSync(program, ['--version']).status !== 0)
  await t.test(name, { skip: missing && `${missing} is not installed` }, async (t) => {
    for (const row of ENDINGS) check(t, await run(command, row.name), row)
    for (const [loss, playback] of Object.entries(LOSSES)) {
      const fake = Object.assign(await startProvider(t), { answer: () => playback })
      check(t, await run(command, 'demo/hello', fake.url), {
        name: loss,
        code: 4,
        stdout: HELLO,
        stderr: /^no verdict: /m,
      })
    }
    if (!rejoins) return

    const rig = await startRig(t)
    const proxy = await cuttingProxy(t, rig.daemon.url, (nth) => [700, 650][nth - 1] ?? Number.POSITIVE_INFINITY)
    const rejoined = await run(command, 'openai-chat/hello', proxy.address)
    check(t, rejoined, { name: 'two lost connections', code: 0, stdout: HELLO, stderr: /^completed: stop$/m })
    t.strictSame([proxy.connections, rig.provider.seen.length], [3, 1], 'the answer is generated once')

    rig.provider.answer = sends(chat.text('\ud83d') + chat.text('\ude00') + chat.text('!', 'stop'), 'end')
    t.equal((await run(command, 'openai-chat/m', rig.daemon.url)).code, 0, 'a character split between deltas')

    rig.provider.answer = sends(chat.text('Hi'), 'hang')
    const pressCtrlC = (child) => child.stdout.once('data', () => child.kill('SIGINT'))
    t.equal((await run(command, 'openai-chat/m', await balancer(t, rig.daemon.url), pressCtrlC)).code, 130)
    await until(() => rig.provider.seen.at(-1).closed, 'Ctrl-C to cancel the call')
  })
}

await t.test('the tool loop runs a finished call, and never a cut one', async (t) => {
  for (const upstream of ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini']) {
    const ran = /^\[tool\] get_weather \{"city":"Paris"\}\n\ncompleted: stop\n$/
    check(t, await run(TOOL_LOOP, `${upstream}/tool`), {
      name: upstream,
      code: 0,
      stdout: 'It is sunny in Paris.',
      stderr: ran,
    })
  }
  check(t, await run(TOOL_LOOP, 'demo/cut-tool'), {
    name: 'a cut call',
    code: 4,
    stdout: '',
    stderr: /^\ninterrupted: eof\./,
  })
})
