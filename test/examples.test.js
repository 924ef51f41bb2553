import { execFile, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { startFake } from '#built/server/demo/fake'
import { listening } from './support/cli.js'
import { HI, send } from './support/rig.js'

const ROOT = fileURLToPath(new URL('..', import.meta.url))
const TOKEN = 'example-token'
const HELLO = 'Hello from lastword. This answer is whole.'

const TOOL_LOOP = [process.execPath, 'dist/examples/tool-loop.js']
const CLIENTS = {
  curl: { command: ['bash', 'examples/client.sh'], needs: ['bash', 'curl', 'jq'] },
  Python: { command: ['python3', 'examples/client.py'], needs: ['python3'] },
  TypeScript: { command: [process.execPath, 'dist/examples/client.js'], needs: [] },
  'the tool loop': { command: TOOL_LOOP, needs: [] },
}

// Each row is `[model, exit code, standard output, standard error]`.
const ENDINGS = [
  ['demo/hello', 0, HELLO, /^completed: stop$/m],
  ['demo/length', 2, 'The capital of', /^incomplete: length\./m],
  ['demo/rate-limit', 3, '', /^failed: http\. .*429/m],
  ['demo/cut', 4, 'The capital of France is', /^interrupted: eof\./m],
  ['nowhere/hello', 1, '', /^rejected: .*unknown_upstream/m],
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

function run([program, ...args], model, url = daemon.url) {
  const env = { PATH: process.env.PATH, LASTWORD_URL: url, LASTWORD_TOKEN: TOKEN }
  return new Promise((resolve) => {
    execFile(program, [...args, model], { cwd: ROOT, env }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    )
  })
}

function check(t, result, [name, code, stdout, stderr]) {
  t.strictSame({ code: result.code, stdout: result.stdout }, { code, stdout }, name)
  t.match(result.stderr, stderr, `${name} is explained`)
}

for (const [name, { command, needs }] of Object.entries(CLIENTS)) {
  const missing = needs.find((program) => spawnSync(program, ['--version']).status !== 0)
  await t.test(name, { skip: missing && `${missing} is not installed` }, async (t) => {
    for (const row of ENDINGS) check(t, await run(command, row[0]), row)
    for (const [loss, playback] of Object.entries(LOSSES)) {
      const fake = await startFake(() => playback)
      t.teardown(() => fake.close())
      check(t, await run(command, 'demo/hello', fake.url), [loss, 4, HELLO, /^no verdict: /m])
    }
  })
}

await t.test('the tool loop runs a finished call, and never a cut one', async (t) => {
  for (const upstream of ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini']) {
    const ran = /^\[tool\] get_weather \{"city":"Paris"\}\n\ncompleted: stop\n$/
    check(t, await run(TOOL_LOOP, `${upstream}/tool`), [upstream, 0, 'It is sunny in Paris.', ran])
  }
  check(t, await run(TOOL_LOOP, 'demo/cut-tool'), ['a cut call', 4, '', /^\ninterrupted: eof\./])
})
