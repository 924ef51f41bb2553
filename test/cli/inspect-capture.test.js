import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { framesOf } from '#built/server/demo/script'
import { awsEventStream } from '#built/sse/event-stream'
import { jsonLines, lastword } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { KEY, scratch, send, sends, startRig, until } from '../support/rig.js'

const STORED = fileURLToPath(new URL('../fixtures/capture-v1.jsonl', import.meta.url))
const DEMOS = ['demo', 'demo-responses', 'demo-anthropic', 'demo-gemini', 'demo-converse']

const inspect = (t, args, input) => lastword(t, ['inspect', ...args], { input }).done
const verdictsOf = ({ stdout }) => jsonLines(stdout).filter((event) => event.evidence)
const byId = (a, b) => a.id.localeCompare(b.id)

async function startCapturing(t, config) {
  const capture = join(scratch(t), 'calls.jsonl')
  return { capture, rig: await startRig(t, { config: { capture, ...config } }) }
}

t.jobs = 2

t.test('inspect draws the verdicts that the daemon gave, and lists many calls one to a line', async (t) => {
  const { capture, rig } = await startCapturing(t)
  const scripts = ['tool', 'length', 'cut', 'reset', 'error', 'rate-limit']
  const calls = await Promise.all(DEMOS.flatMap((demo) => scripts.map((script) => rig.call(`${demo}/${script}`))))
  await rig.daemon.drain()
  const given = calls.map(({ events }) => events.at(-1))
  t.strictSame(verdictsOf(await inspect(t, ['--json', capture])).sort(byId), given.toSorted(byId))

  const [heading, ...rows] = (await inspect(t, [capture])).stdout.trimEnd().split('\n')
  t.match(heading, /^ID +STARTED +TOOK +VERDICT +MODEL$/)
  t.equal(rows.length, given.length)
  const { id } = given[2]
  t.match(
    rows.find((row) => row.startsWith(id.slice(0, 8))),
    /interrupted \/ eof +demo\/cut$/,
  )
  for (const shown of [id.slice(0, 8), `chatcmpl-${id}`, `resp_${id}`, `msg_${id}`]) {
    t.match(await inspect(t, [capture, '--id', shown]), {
      code: 4,
      stdout: new RegExp(`^Call ${id}.*Terminal +missing`, 's'),
    })
  }
})

t.test('inspect agrees on finishes that are contradicted or provisional', async (t) => {
  const { capture, rig } = await startCapturing(t)
  const stamped = (text) => `data: {"choices":[{"index":0,"delta":{"content":"${text}"},"finish_reason":"stop"}]}\n\n`
  const atLimit = 'data: {"choices":[],"usage":{"prompt_tokens":1,"completion_tokens":99}}\n\ndata: [DONE]\n\n'
  const given = []
  for (const { name, wire, ending, type } of [
    { name: 'at the limit that was sent', wire: chat.text('Hi') + chat.finish('stop') + atLimit, type: 'incomplete' },
    { name: 'provisional, then a clean end', wire: stamped('Hi'), type: 'completed' },
    { name: 'provisional, then silence', wire: stamped('Hi'), ending: 'hang', type: 'completed' },
    { name: 'provisional, then half a frame', wire: `${stamped('Hi')}data: {`, type: 'interrupted' },
    { name: 'on every frame, then a reset', wire: stamped('H') + stamped('i'), ending: 'reset', type: 'interrupted' },
  ]) {
    rig.provider.answer = sends(wire, ending)
    given.push((await rig.call('openai-chat/m')).events.at(-1))
    t.equal(given.at(-1).type, type, name)
  }
  await rig.daemon.drain()
  t.strictSame(verdictsOf(await inspect(t, ['--json', capture])), given)
  const withoutLimit = readFileSync(capture, 'utf8').replaceAll('"outputLimit":99,', '')
  t.strictSame(
    verdictsOf(await inspect(t, ['--json', '-'], withoutLimit)),
    given,
    'an old capture has the limit in its body',
  )
})

t.test('a key that is masked in a binary frame changes no verdict', async (t) => {
  const { capture, rig } = await startCapturing(t)
  rig.file.upstreams.up = { protocol: 'bedrock-converse', base_url: rig.provider.url, api_key_env: 'KEY' }
  await rig.daemon.reload()
  const script = { model: 'm', parts: [{ type: 'text', deltas: [`It is ${KEY}.`] }], stop: 'finished' }
  const whole = Buffer.concat(framesOf('bedrock-converse', script).map(({ bytes }) => bytes))
  const afterKey = whole.indexOf(KEY) + KEY.length
  const given = []
  for (const { body, reason } of [
    { body: whole, reason: 'stop' },
    { body: whole.subarray(0, afterKey), reason: 'eof' },
    { body: Buffer.from(whole).fill('!', afterKey, afterKey + 1), reason: 'protocol' },
  ]) {
    const chunks = [body.subarray(0, afterKey - 5), body.subarray(afterKey - 5)].map((bytes) => ({ waitMs: 5, bytes }))
    rig.provider.answer = () => ({ headers: { 'content-type': awsEventStream.contentType }, chunks })
    given.push((await rig.call('up/m')).events.at(-1))
    t.equal(given.at(-1).reason, reason)
  }
  await rig.daemon.drain()
  const masked = JSON.parse(JSON.stringify(given).replaceAll(KEY, '*'.repeat(KEY.length)))
  t.strictSame(verdictsOf(await inspect(t, ['--json', capture])), masked)
  const bodies = jsonLines(readFileSync(capture, 'utf8')).map(({ base64 = '' }) => Buffer.from(base64, 'base64'))
  t.notMatch(bodies.join(''), KEY.slice(0, 10))
})

t.test('a lost entry never makes a request that was sent look unsent', async (t) => {
  const { capture, rig } = await startCapturing(t)
  rig.provider.answer = (_request, response) => void response.destroy()
  await rig.call('openai-chat/m')
  rig.provider.answer = sends('', 'end', { status: 429 })
  await rig.call('openai-chat/m')
  await rig.daemon.drain()
  const lines = readFileSync(capture, 'utf8').split('\n')
  const input = lines.filter((line, at) => at !== 1 && !line.includes('"type":"response"')).join('\n')
  t.match(verdictsOf(await inspect(t, ['--json', '-'], input)), [{ type: 'unknown' }, { type: 'unknown' }])
})

t.test('a call is running, cancelled by its caller, or cancelled by its id', async (t) => {
  const { capture, rig } = await startCapturing(t)
  rig.provider.answer = sends(chat.text('Hi'), 'hang')
  const [left, cancelled] = [rig.open('openai-chat/left'), rig.open('openai-chat/cancelled')]
  const count = (type) => readFileSync(capture, 'utf8').split(`"type":"${type}"`).length - 1
  await until(() => count('chunk') === 2 && cancelled.reply.headers)
  t.match(await inspect(t, [capture]), { code: 4, stdout: /^running: .*^running: /ms })
  t.match(verdictsOf(await inspect(t, ['--json', capture])), [{ type: 'running' }, { type: 'running' }])

  left.leave()
  await until(() => count('end') === 1)
  await send(rig.daemon.url, { method: 'DELETE', path: `/v1/calls/${cancelled.reply.headers['x-lastword-id']}` }).done
  await rig.daemon.drain()
  t.match((await inspect(t, [capture])).stdout, /^cancelled: The caller left.*^interrupted \/ cancelled/ms)
})

t.test('an answer that the daemon had no memory for is failed, though its bytes are whole', async (t) => {
  const { capture, rig } = await startCapturing(t, { limits: { memory_mib: 0.02 } })
  rig.provider.answer = sends(`${chat.text('x'.repeat(30_000))}${chat.finish('stop')}data: [DONE]\n\n`)
  t.hasStrict(await rig.call('openai-chat/m'), { type: 'failed', reason: 'limit' })
  await rig.daemon.drain()
  t.match(await inspect(t, [capture]), { code: 3, stdout: /^failed \/ limit/m })
})

t.test('a call that failed over exits as its last attempt', async (t) => {
  const { capture, rig } = await startCapturing(t, { models: { smart: ['gemini/rate-limit', 'anthropic/hello'] } })
  const { events } = await rig.call('smart')
  await rig.daemon.drain()
  t.match(await inspect(t, [capture]), { code: 0, stdout: /^failed \/ http.*^completed \/ stop/ms })
  t.strictSame(verdictsOf(await inspect(t, ['--json', capture])).at(-1), events.at(-1))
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
  t.match(await inspect(t, ['-'], Buffer.from(`\uFEFF${stored}`, 'utf16le')), { code: 1, stderr: /UTF-16/ })
})

t.test('a damaged capture is never read past its gap', async (t) => {
  const stored = readFileSync(STORED, 'utf8')
  const lines = stored.split('\n')
  const { id } = JSON.parse(lines[0])
  const torn = lines.with(5, lines[5].slice(0, 40)).join('\n')
  t.match(await inspect(t, ['-', '--id', id], torn), {
    code: 4,
    stdout: /^unknown: Entries are missing/m,
    stderr: /skipped 1 torn/,
  })
  t.match(await inspect(t, ['-'], stored.replaceAll('"v":1', '"v":2')), { code: 1, stderr: /newer lastword/ })
})
