import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { CaptureFile } from '#built/server/observe/capture/capture-file'
import { jsonLines, lastword, listening } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { PROTOCOLS, saying, wireOf } from '../support/reading.js'
import { KEY, scratch, sends, startRig, until } from '../support/rig.js'

const STORED = fileURLToPath(new URL('../fixtures/capture-v1.jsonl', import.meta.url))
const inspect = (t, args, input) => lastword(t, ['inspect', ...args], { input }).done
const verdictsOf = ({ stdout }) => jsonLines(stdout).filter((event) => event.evidence)
const byId = (a, b) => a.id.localeCompare(b.id)

t.jobs = 2

t.test('inspect gives a capture the verdicts that the daemon gave', async (t) => {
  const capture = join(scratch(t), 'calls.jsonl')
  const rig = await startRig(t, { config: { capture } })
  const models = PROTOCOLS.flatMap((protocol) =>
    ['tool', 'length', 'cut', 'reset', 'error', 'rate-limit'].map((model) => `${protocol}/${model}`),
  )
  const calls = await Promise.all(models.map((model) => rig.call(model)))
  await rig.daemon.drain()
  t.strictSame(
    verdictsOf(await inspect(t, ['--json', capture])).sort(byId),
    calls.map(({ events }) => events.at(-1)).sort(byId),
  )
  if (process.platform !== 'win32') t.equal(statSync(capture).mode & 0o777, 0o600)
})

t.test('a capture holds no credentials, and survives a torn line', async (t) => {
  const capture = join(scratch(t), 'calls.jsonl')
  appendFileSync(capture, '{"v":1,"id":"torn')
  const rig = await startRig(t, { config: { capture } })
  const upstreams = {
    up: {
      protocol: 'gemini',
      base_url: `${rig.provider.url}?key=SECRET`,
      api_key_env: 'KEY',
      headers: { 'x-team': 'SECRET', 'x-title': 'Acme Support Assistant' },
    },
  }
  await rig.daemon.drain()
  const second = await startRig(t, { provider: rig.provider, config: { capture, upstreams } })
  rig.provider.answer = () => jsonReply(401, { error: KEY }, { 'set-cookie': 'SECRET', 'x-echo': KEY })
  await second.call('up/m')
  const echo = `data: {"error":"${KEY}"}\n\n: Acme Support Assistant\n\n`
  rig.provider.answer = () => ({ chunks: [{ bytes: echo.slice(0, 20) }, { waitMs: 20, bytes: echo.slice(20) }] })
  await second.call('up/m')
  rig.provider.answer = sends(chat.text('Hi'), 'hang')
  const { reply, leave } = second.open('openai-chat/m')
  await until(() => reply.text.includes('"Hi"'))
  leave()
  await second.daemon.drain()
  const text = readFileSync(capture, 'utf8')
  const bodies = [...text.matchAll(/"base64":"(.*?)"/g)].map(([, base64]) => atob(base64))
  t.notMatch(text + bodies.join(''), new RegExp(`SECRET|${KEY}`))
  t.match(bodies.join(''), /Acme Support Assistant/, 'other header values stay in an answer')
  t.match(await inspect(t, [capture]), { stdout: /failed \/ http.*The caller left/s, stderr: /skipped 1 torn/ })
})

t.test('a full or slow disk changes no verdict', async (t) => {
  if (process.platform === 'linux') {
    const rig = await startRig(t, { config: { capture: '/dev/full' } })
    t.hasStrict(await rig.call('demo/hello'), { type: 'completed' })
    t.equal(rig.logs.filter(({ msg }) => /losing entries.*ENOSPC/.test(msg)).length, 1)
  }
  const errors = []
  let written = 0
  const disk = { appendFile: async (text) => (written += text.length), close() {} }
  const recorder = new CaptureFile(disk, { error: (message) => errors.push(message) }, false)
  const upstream = { url: { origin: '', path: '', query: '' }, headers: {} }
  const tape = recorder.record({ id: 'id' }, upstream, { endpoint: '', headers: {} }, [], {})
  for (let i = 0; i < 100; i++) tape.data(Buffer.alloc(1e6))
  await recorder.close()
  t.ok(written > 0 && written < 70e6, 'the backlog is bounded')
  t.match(errors, [/too slow/])
})

t.test("the first release's capture opens, however it is saved", async (t) => {
  const stored = readFileSync(STORED, 'utf8')
  for (const input of [stored, `\uFEFF${stored.replaceAll('\n', '\r\n')}`]) {
    const run = await inspect(t, ['--json', '-'], input)
    t.strictSame([run.code, run.stderr, verdictsOf(run).map(({ type }) => type)], [4, '', ['completed', 'interrupted']])
  }
  t.match(
    (await inspect(t, [STORED])).stdout,
    /Longest silence +0\.\d+ s.*half a frame.*Frame +cut.*Terminal +missing.*Body +ended cleanly.*First problem +sse/s,
  )
  const lines = stored.split('\n')
  const lost = await inspect(t, ['-', '--id', JSON.parse(lines[0]).id.slice(0, 8)], lines.toSpliced(5, 1).join('\n'))
  t.match(lost, { code: 4, stdout: /Entries are missing/ }, 'a lost chunk is never read past')
  t.match(await inspect(t, ['-'], stored.replaceAll('"v":1', '"v":2')), { code: 1, stderr: /newer lastword/ })
})

t.test('inspect works out the protocol of a raw body', async (t) => {
  for (const protocol of PROTOCOLS) {
    const wire = wireOf(protocol, saying('Hi'))
    t.match(await inspect(t, ['-'], wire), {
      code: 0,
      stdout: new RegExp(`raw ${protocol} body.*clean end is assumed`, 's'),
    })
    t.match(verdictsOf(await inspect(t, ['--json', '-p', protocol, '-'], wire.slice(0, 30))), [
      { type: 'interrupted', evidence: { pending_bytes: 30 } },
    ])
  }
  t.match(await inspect(t, ['-'], 'data: {}\n\n'), { code: 1, stderr: /--protocol/ })
  t.match(await inspect(t, ['-', '--dialect', 'together'], chat.finish('eos')), { code: 0 })
})

t.test('inspect says so when curl has saved JSON instead of a stream', async (t) => {
  for (const body of ['{"error":{"message":"Bad key"}}', '[{\n  "error": {}\n}]']) {
    t.match(await inspect(t, ['-'], body), { code: 1, stderr: /this is JSON, not an event stream/ })
    t.match(await inspect(t, ['-', '-p', 'gemini'], body), { stdout: /Note: It starts as JSON/ })
  }
})

t.test('fake replays a capture or a raw file, cut where it is told', async (t) => {
  const raw = join(scratch(t), 'body.sse')
  writeFileSync(raw, wireOf('anthropic', saying('Hi')))
  for (const [flags, ...expected] of [
    [[], { type: 'completed' }],
    [
      ['--replay', STORED, '--at-once'],
      { type: 'completed', reason: 'tool_calls' },
      { type: 'interrupted', evidence: { layer: 'sse' } },
    ],
    [['--replay', raw, '--cut', '400'], { reason: 'eof', evidence: { bytes: 400 } }],
    [['--replay', raw, '--cut', '400', '--end', 'reset'], { reason: 'transport', evidence: { bytes: 400 } }],
    [['--replay', raw, '--cut', '0'], { reason: 'eof', evidence: { bytes: 0 } }],
  ]) {
    const rig = await startRig(t, { provider: await listening(t, ['fake', ...flags]) })
    for (const verdict of expected) t.hasStrict(await rig.call('anthropic/hello'), verdict, flags.join(' '))
  }
})
