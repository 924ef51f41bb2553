import t from 'tap'
import { ask, begin, chatAt, never, startClients, startServer, TEXT, WHOLE } from '../support/attempts.js'
import { SSE, until } from '../support/rig.js'

t.test('an unchanged upstream keeps its connections and what it knows of models', async (t) => {
  const server = await startServer(t)
  server.answer = (response) => response.end('{"max_tokens":7}')
  const { use } = startClients(t)
  const entry = () => ({ protocol: 'anthropic', base_url: server.url, api_key_env: 'KEY' })
  await use(entry()).lookUp('a', never())
  await use(entry()).lookUp('b', never())
  t.strictSame([use(entry()).cachedFacts('a').maxTokens, server.connections()], [7, 1])
  t.equal(use({ ...entry(), headers: { 'x-team': 'a' } }).cachedFacts('a'), undefined)
})

t.test('a retired client finishes its open calls, and keeps no connection', async (t) => {
  const server = await startServer(t)
  const { use } = startClients(t)
  const change = (n) => use(chatAt(server.url, { max_tokens: n }))
  for (let n = 1; n <= 20; n++) await ask(change(n))
  let held
  server.answer = (response) => {
    held = response.writeHead(200, SSE)
    held.write(TEXT)
  }
  const open = begin(change(21))
  await until(() => open.deltas.length)
  change(22)
  held.end(WHOLE)
  t.hasStrict((await open.done).verdict, { type: 'completed' })
  await until(() => server.seen.every(({ socket }) => socket.closed))
})

t.test('the demo starts on first use, and outlives a reload', async (t) => {
  let threads = 0
  process.on('worker', () => threads++)
  const { all } = startClients(t)
  const demo = all({}).get('demo')
  t.equal(threads, 0)
  t.ok((await demo.listModels(never())).includes('hello'))
  all({ demo: false })
  t.ok((await all({}).get('demo').listModels(never())).includes('hello'))
  t.equal(threads, 1)
})
