import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { begin, chatAt, clientFor, ERROR, FINISH, STAMPED, startServer, TEXT } from '../support/attempts.js'
import { SSE, until } from '../support/rig.js'

const PADDING = `: ${'x'.repeat(1000)}\n\n`.repeat(300)
const FAILED = { type: 'failed', reason: 'provider' }

// On a thread of its own, so that it can write while the test's thread is stalled.
const SERVER = `
  const { parentPort, workerData: rows } = require('node:worker_threads')
  const open = []
  const server = require('node:http').createServer((request, response) => {
    const { headers, first, later } = rows[request.url.split('/')[1]]
    response.writeHead(200, headers).write(first)
    open.push(() => response.write(later))
  })
  parentPort.on('message', () => setTimeout(() => open.forEach((write) => write()), 200))
  server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port))`

const STALLS = [
  { name: 'an error after the finish', first: TEXT + FINISH, later: ERROR, expected: FAILED },
  { name: 'an error behind many reads', first: TEXT + FINISH, later: PADDING + ERROR, expected: FAILED },
  { name: 'an error in gzip', first: TEXT + FINISH, later: PADDING + ERROR, gzip: true, expected: FAILED },
  { name: 'an error after a provisional finish', first: STAMPED, later: ERROR, expected: FAILED },
  { name: 'nothing', first: TEXT + FINISH, later: '', expected: { type: 'completed' } },
  { name: 'content after a provisional finish', first: STAMPED, later: TEXT },
]

t.test('bytes that arrived during a stall are read before a wait gives up', async (t) => {
  const workerData = STALLS.map(({ first, later, gzip }) =>
    gzip
      ? { headers: { ...SSE, 'content-encoding': 'gzip' }, first: gzipSync(first), later: gzipSync(later) }
      : { headers: SSE, first, later },
  )
  const worker = new Worker(SERVER, { eval: true, execArgv: [], workerData })
  t.teardown(() => worker.terminate())
  const [port] = await once(worker, 'message')
  const runs = STALLS.map((_, index) => begin(clientFor(t, chatAt(`http://127.0.0.1:${port}/${index}`))))
  await until(() => runs.every(({ deltas }) => deltas.length > 0))
  worker.postMessage('go on')
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5500)

  for (const [index, { name, expected }] of STALLS.entries()) {
    if (expected) t.hasStrict((await runs[index].done).verdict, expected, name)
    else t.strictSame([runs[index].deltas.length, runs[index].outcome], [2, undefined], `${name} ends the wait`)
  }
})

t.test('a slow caller does not pause a wait', async (t) => {
  const server = await startServer(t)
  server.answer = (response) => {
    response.writeHead(200, SSE).write(TEXT + FINISH)
    setTimeout(() => response.end(ERROR), 100)
  }
  const run = begin(clientFor(t, chatAt(server.url)), { onDelta: (attempt) => attempt.pause() })
  await until(() => run.deltas.length)
  run.attempt.pause()
  t.hasStrict((await run.done).verdict, FAILED)
})
