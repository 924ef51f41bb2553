import { appendFileSync, createReadStream, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import t from 'tap'
import { CaptureFile } from '#built/server/observe/capture/capture-file'
import { CaptureReader } from '#built/server/observe/capture/reader'
import { chat } from '../support/frames.js'
import { KEY, SSE, scratch, sends, startProvider, startRig } from '../support/rig.js'

const REQUEST = {
  target: { name: 'up', protocol: 'openai-chat', origin: 'openai-chat@up:443', quirks: {} },
  model: 'm',
  failovers: [],
  limits: { frameBytes: 1, answerBytes: 1 },
  url: 'https://up.invalid',
  headers: {},
  configuredHeaders: [],
  secrets: [KEY],
}

async function exchangesIn(chunks) {
  const exchanges = []
  for await (const exchange of new CaptureReader(chunks).exchanges()) exchanges.push(exchange)
  return exchanges
}

const bodyOf = ({ chunks }) => Buffer.concat(chunks.map(({ bytes }) => bytes)).toString()

/** A capture file on a disk that is a list of writes. */
function inMemory() {
  const errors = []
  const writes = []
  const disk = { appendFile: async (text) => writes.push(text), close() {} }
  const file = new CaptureFile(disk, { error: (message) => errors.push(message) }, false)
  const read = () => file.close().then(() => exchangesIn(Readable.from(writes.map((text) => Buffer.from(text)))))
  return { file, errors, writes, read }
}

t.test('a capture holds no key, in any encoding and under any header name', async (t) => {
  const key = 'sk-AbC/dEf+0123456789=xyz'
  const team = 'team-credential-0123456789'
  const forms = [key, encodeURIComponent(key), key.replace('/', '\\/'), `${key.slice(0, 20)}...`, team]
  const capture = join(scratch(t), 'calls.jsonl')
  const provider = await startProvider(t)
  const headers = { 'x-team': team, 'x-title': 'Acme Support Assistant' }
  const up = { protocol: 'openai-chat', base_url: `${provider.url}?sig=SECRET`, api_key_env: 'UP', headers }
  const rig = await startRig(t, { provider, env: { UP: key }, config: { capture, upstreams: { up } } })
  const echo = `data: {"error":"${forms.join(' ')}"}\n\n`
  const echoed = { 'set-cookie': 'SECRET', ...Object.fromEntries(forms.map((form, i) => [`x-echo-${i}`, form])) }
  for (const status of [200, 401]) {
    const pieces = `: Acme Support Assistant\n\n${echo}`.match(/.{1,9}/gs)
    provider.answer = () => ({
      status,
      headers: { ...SSE, ...echoed },
      chunks: pieces.map((bytes) => ({ waitMs: 1, bytes })),
    })
    await rig.call('up/m', { messages: [{ role: 'user', content: `My .env has ${key}` }] })
  }
  await rig.daemon.drain()
  const bodies = (await exchangesIn(createReadStream(capture))).map(bodyOf)
  t.notMatch(readFileSync(capture, 'utf8') + bodies.join(''), /SECRET|AbC|0123456789/)
  t.match(bodies[0], /Acme Support Assistant/, 'a label stays in an answer')
  if (process.platform !== 'win32') t.equal(statSync(capture).mode & 0o777, 0o600)
})

t.test('each attempt is in the capture, also one that was never sent', async (t) => {
  const capture = join(scratch(t), 'calls.jsonl')
  appendFileSync(capture, '{"v":1,"id":"torn')
  const provider = await startProvider(t)
  const keyless = {
    protocol: 'openai-chat',
    base_url: provider.url,
    api_key_command: [process.execPath, '-e', 'process.exit(1)'],
  }
  const models = { smart: ['keyless/hello', 'gemini/rate-limit', 'anthropic/hello'] }
  const rig = await startRig(t, { provider, config: { capture, upstreams: { keyless }, models } })
  const [{ id }] = (await rig.call('smart')).events
  await rig.daemon.drain()
  t.match(await exchangesIn(createReadStream(capture)), [
    { request: { id, target: { name: 'keyless' } }, sent: false, end: { ending: { reason: 'credentials' } } },
    { request: { id, target: { name: 'gemini' } }, response: { status: 429 } },
    { request: { id, target: { name: 'anthropic' }, outputLimit: 99 }, response: { status: 200 } },
  ])
})

t.test('large requests are written whole, in pieces, and cost other calls no entry', async (t) => {
  const { file, errors, writes, read } = inMemory()
  const text = 'é"😀\n'.repeat(2_500_000)
  const body = Buffer.from(text)
  for (const id of ['a', 'b', 'c', 'd']) file.record({ ...REQUEST, id, body }).end({ how: 'enough' })
  const small = file.record({ ...REQUEST, id: 'small', body: Buffer.from('{}') })
  small.head(200, {})
  small.data(Buffer.from('data: 1\n\n'))
  small.end({ how: 'enough' })
  const exchanges = await read()
  t.ok(exchanges.slice(0, 4).every(({ request }) => request.body === text))
  t.strictSame([bodyOf(exchanges[4]), exchanges[4].lostEntries, errors], ['data: 1\n\n', false, []])
  t.ok(writes.every(({ length }) => length < 1 << 20))
})

t.test('past the room for waiting bodies, a body is left out and its answer is kept', async (t) => {
  const { file, errors, read } = inMemory()
  file.record({ ...REQUEST, id: 'first', body: Buffer.alloc(1e6, 'x') }).end({ how: 'enough' })
  file.record({ ...REQUEST, id: 'second', outputLimit: 7, body: Buffer.alloc(256 << 20) }).end({ how: 'enough' })
  t.match((await read())[1], {
    request: { bodyLeftOut: 256 << 20, outputLimit: 7 },
    end: { ending: { how: 'enough' } },
  })
  t.match(errors, [/bodies are left out/])
})

t.test('the backlog is bounded, and the loss is logged once', async (t) => {
  const { file, errors, writes } = inMemory()
  const capture = file.record({ ...REQUEST, id: 'id', secrets: [] })
  for (let i = 0; i < 60; i++) capture.data(Buffer.alloc(1e6))
  await file.close()
  t.ok(writes.join('').length < 40e6)
  t.strictSame(errors, ['The capture is losing entries: the disk is too slow'])
})

t.test('a full disk changes no verdict', { skip: process.platform !== 'linux' && 'needs /dev/full' }, async (t) => {
  const rig = await startRig(t, { config: { capture: '/dev/full' } })
  rig.provider.answer = sends(`${chat.text('Hi')}${chat.finish('stop')}data: [DONE]\n\n`)
  t.hasStrict(await rig.call('openai-chat/m'), { type: 'completed' })
  await rig.daemon.drain()
  t.equal(rig.logs.filter(({ msg }) => /losing entries.*ENOSPC/.test(msg)).length, 1)
})
