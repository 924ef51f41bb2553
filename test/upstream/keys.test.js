import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { UNLIMITED_MEMORY } from '#built/providers/core/memory'
import { ask, begin, chatAt, clientFor, never, startServer } from '../support/attempts.js'
import { KEY, scratch, until } from '../support/rig.js'

const node = (code, ...args) => [process.execPath, '-e', code, ...args]
const COUNTING = node(`fs.appendFileSync('runs', 'x'); console.log('made-up-key-' + fs.statSync('runs').size)`)
const keysOf = (server) => server.seen.map(({ headers }) => headers.authorization.replace('Bearer ', ''))

t.test('a key file is read for each call', async (t) => {
  const [server, folder] = [await startServer(t), scratch(t)]
  const client = clientFor(t, chatAt(server.url, { api_key_file: 'key' }), { folder })
  for (const key of ['first', 'second']) {
    writeFileSync(join(folder, 'key'), `${key}\n`)
    await ask(client)
  }
  t.strictSame(keysOf(server), ['first', 'second'])
  rmSync(join(folder, 'key'))
  t.match(await ask(client), {
    reason: 'credentials',
    failure: { detail: /ENOENT/ },
    evidence: { request_sent: false },
  })
})

t.test("a command's key is shared, and kept until a 401 or for five minutes", async (t) => {
  const [server, folder] = [await startServer(t), scratch(t)]
  const client = clientFor(t, chatAt(server.url, { api_key_command: COUNTING }), { folder })
  await Promise.all([ask(client), ask(client)])
  const { answer } = server
  for (const status of [403, 401]) {
    server.answer = (response, { headers }) => response.writeHead(status).end(`Bad ${headers.authorization}`)
    t.notMatch(JSON.stringify(await ask(client)), /made-up-key/)
  }
  server.answer = answer
  await ask(client)
  const { now } = Date
  t.capture(Date, 'now', () => now() + 5 * 60_000)
  await ask(client)
  t.strictSame(
    keysOf(server),
    [1, 1, 1, 1, 2, 3].map((run) => `made-up-key-${run}`),
  )
})

t.test('a command that gives no key fails the call, and nothing of it is quoted', async (t) => {
  const server = await startServer(t)
  for (const { command, detail } of [
    { command: node('console.log("SECRET"); console.error("SECRET"); process.exit(3)'), detail: /status 3/ },
    { command: node('console.log("SECRET\\nSECRET")'), detail: /one line/ },
    { command: node('setInterval(() => console.log("SECRET".repeat(9999)))'), detail: /too long/ },
    { command: node('', 'SECRET'), detail: /is empty/ },
    { command: ['lastword-no-such-program', 'SECRET'], detail: /ENOENT/ },
  ]) {
    const verdict = await ask(clientFor(t, chatAt(server.url, { api_key_command: command })))
    t.match(verdict, { type: 'failed', reason: 'credentials', failure: { detail } })
    t.notMatch(JSON.stringify(verdict), /SECRET/)
  }
  t.equal(server.seen.length, 0)
})

t.test('callers can leave a command that hangs, and the last one ends it', async (t) => {
  const [server, folder] = [await startServer(t), scratch(t)]
  const hanging = node(
    `fs.writeFileSync('tmp', String(process.pid)); fs.renameSync('tmp', 'pid'); setTimeout(() => {}, 60000)`,
  )
  const client = clientFor(t, chatAt(server.url, { api_key_command: hanging }), { folder })
  const [first, second] = [begin(client), begin(client)]
  await until(() => existsSync(join(folder, 'pid')))
  const isRunning = () => {
    try {
      return process.kill(Number(readFileSync(join(folder, 'pid'), 'utf8')), 0)
    } catch {
      return false
    }
  }
  first.attempt.stop({ how: 'cancelled' })
  t.hasStrict((await first.done).verdict, { reason: 'cancelled', evidence: { request_sent: false } })
  t.ok(isRunning() && !second.outcome)
  second.attempt.stop({ how: 'cancelled' })
  await until(() => !isRunning())
})

t.test('a command may leave an agent running, and may say much on its error output', async (t) => {
  const [server, folder] = [await startServer(t), scratch(t)]
  const command = node(`
    const stdio = ['ignore', 'ignore', 'inherit']
    const agent = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 6e5)'], { stdio, detached: true })
    agent.unref()
    console.error('.'.repeat(2e6))
    console.log(agent.pid)`)
  t.hasStrict(await ask(clientFor(t, chatAt(server.url, { api_key_command: command }), { folder })), {
    type: 'completed',
  })
  process.kill(Number(keysOf(server)[0]))
})

t.test('headers that only describe the application are no secrets', async (t) => {
  const server = await startServer(t)
  const message = 'Unknown beta context-1m-2025-08-07. See https://example.com/betas'
  server.answer = (response) => response.writeHead(400).end(message)
  const headers = { 'HTTP-Referer': 'https://example.com', 'anthropic-beta': 'context-1m-2025-08-07' }
  t.equal(`${(await begin(clientFor(t, chatAt(server.url, { headers }))).done).upstreamError.body}`, message)
})

t.test('a key is redacted whatever its header is called', async (t) => {
  const server = await startServer(t)
  server.answer = (response, { headers }) => response.writeHead(400).end(`${headers['x-a']} ${headers['x-b']}`)
  const entry = { api_key_env: 'KEY', auth_header: 'X-A', headers: { 'X-B': 'made-up-second-key' } }
  const client = clientFor(t, chatAt(server.url, entry))
  const { verdict, upstreamError } = await begin(client).done
  const request = { endpoint: '/embeddings', headers: {}, body: Buffer.from('{}') }
  const forwarded = await client.forward(request, never(), UNLIMITED_MEMORY)
  t.hasStrict(server.seen[0].headers, { 'x-a': KEY, 'x-b': 'made-up-second-key' })
  t.equal(forwarded.status, 400)
  t.notMatch(`${JSON.stringify(verdict)} ${upstreamError.body} ${forwarded.body}`, /0123456789|second-key/)
})

t.test("the file's headers win over a caller's, but betas add up", async (t) => {
  const server = await startServer(t)
  const headers = { 'anthropic-beta': 'ours', 'x-session': 'ours' }
  const client = clientFor(t, { protocol: 'anthropic', base_url: server.url, headers })
  await ask(client, { headers: { 'anthropic-beta': 'theirs', 'x-session': 'theirs', 'anthropic-version': 'theirs' } })
  t.hasStrict(server.seen[0].headers, {
    'anthropic-beta': 'ours,theirs',
    'x-session': 'ours',
    'anthropic-version': 'theirs',
  })
})
