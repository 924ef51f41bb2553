import assert from 'node:assert/strict'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import http from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pino from 'pino'
import { resolveSettings } from '#built/config/settings'
import { startDaemon } from '#built/server/daemon'
import { answerAsDemo } from '#built/server/demo/demo'
import { startFake } from '#built/server/demo/fake'
import { PROTOCOLS, settle } from './decoding.js'

export const KEY = 'sk-test-0123456789'
export const HI = [{ role: 'user', content: 'Hi' }]
export const SSE = { 'content-type': 'text/event-stream' }

export const sends = (bytes, ending, more) => () => ({ chunks: [{ bytes }], ending, ...more })

export async function until(condition, what = String(condition)) {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 2000, `still waiting for ${what}`)
    await sleep(10)
  }
}

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), 'lastword-'))
  t.teardown(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Starts a server on loopback for the length of a test, and returns its port. */
export async function listen(t, server, host = '127.0.0.1') {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})))
  await once(server.listen(0, host), 'listening')
  t.teardown(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return server.address().port
}

/** The demo's fake provider. It notes each request, and plays the demo until `answer` is replaced. */
export async function startProvider(t) {
  const provider = { seen: [], answer: answerAsDemo }
  const fake = await startFake((request, response) => {
    const seen = { ...request, port: response.socket.remotePort, closed: false }
    response.on('close', () => Object.assign(seen, { closed: true }))
    provider.seen.push(seen)
    return provider.answer(request, response)
  })
  t.teardown(() => fake.close())
  return Object.assign(provider, { url: fake.url })
}

/** A daemon in this process, with an upstream named after each protocol that leads to a provider. */
export async function startRig(t, { config, upstream, env, dial, provider: given } = {}) {
  const provider = given ?? (await startProvider(t))
  const entry = (protocol) => [protocol, { protocol, base_url: provider.url, api_key_env: 'KEY', ...upstream }]
  const file = { port: 0, ...config, upstreams: { ...Object.fromEntries(PROTOCOLS.map(entry)), ...config?.upstreams } }
  const logs = []
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) })
  const load = async () => resolveSettings(file, { env: { KEY, ...env }, folder: '.' })
  const daemon = await startDaemon(await load(), log, { dial, reload: load })
  t.teardown(() => daemon.interrupt())
  const open = (model, body, options) =>
    send(daemon.url, { body: { model, messages: HI, max_tokens: 99, ...body }, ...options })
  return {
    daemon,
    provider,
    logs,
    /** The config file, which a reload reads again. */
    file,
    open,
    call: async (...args) => outcome(await open(...args).done),
    get: (path, headers) => send(daemon.url, { method: 'GET', path, headers }).done,
  }
}

/** `reply.text` grows as bytes arrive, and `done` resolves with the reply when it has ended. */
export function send(url, { method = 'POST', path = '/v1/stream', headers, body, paused }) {
  const reply = { text: '' }
  const request = http.request(url + path, { method, headers, agent: false })
  const done = once(request, 'response').then(async ([response]) => {
    Object.assign(reply, { status: response.statusCode, headers: response.headers, response })
    response.setEncoding('utf8').on('data', (chunk) => Object.assign(reply, { text: reply.text + chunk }))
    if (paused) response.pause()
    await once(response, 'end')
    return reply
  })
  done.catch(() => {})
  request.on('error', () => {}).end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body)
  return { reply, done, leave: () => request.destroy() }
}

/** The verdict of a native stream, with its `events`. */
export function outcome({ status, text }) {
  assert.equal(status, 200, text)
  const events = [...text.matchAll(/(?:id: .*\n)?event: (.*)\ndata: ([^\n]*)\n\n/gy)].map(([, name, json]) => {
    const event = JSON.parse(json)
    assert.equal(event.type, name)
    return event
  })
  assert.equal(events[0].type, 'start')
  assert.deepEqual(
    events.filter((event) => event.evidence),
    [events.at(-1)],
  )
  return {
    ...settle(
      events.filter((event) => 'part' in event),
      events.at(-1),
    ),
    events,
  }
}

export const rejection = ({ status, text }) => ({ status, ...JSON.parse(text).error })

/** Leaves the provider's replies open after their first bytes, and returns the list that they gather in. */
export function holdReplies(provider, first = '') {
  const held = []
  provider.answer = (_, response) => {
    response.writeHead(200, SSE).write(first)
    held.push(response)
  }
  return held
}
