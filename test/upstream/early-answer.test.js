import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import t from 'tap'
import { ask, chatAt, clientFor } from '../support/attempts.js'

// On a thread of its own, so that its answer and its reset arrive while lastword is still writing.
const REFUSING_SERVER = `
  const { parentPort, workerData: status } = require('node:worker_threads')
  const body = '{"error":{"message":"No"}}'
  const answer = 'HTTP/1.1 ' + status + ' No\\r\\ncontent-length: ' + body.length + '\\r\\n\\r\\n' + body
  const server = require('node:net').createServer((socket) => {
    socket.on('error', () => {}).once('data', () => socket.write(status ? answer : '', () => socket.destroy()))
  })
  server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port))`

const ROWS = [
  { status: 413, expected: '413' },
  { status: 401, expected: '401' },
  { status: 0, expected: 'interrupted' },
]

for (const { status, expected } of ROWS) {
  t.test(`a server that closes during the upload gives ${expected}`, async (t) => {
    const worker = new Worker(REFUSING_SERVER, { eval: true, execArgv: [], workerData: status })
    t.teardown(() => worker.terminate())
    const [port] = await once(worker, 'message')
    const client = clientFor(t, chatAt(`http://127.0.0.1:${port}`))
    const body = Buffer.alloc(20e6, ' ')
    const outcomes = new Set()
    for (let i = 0; i < 40; i++) {
      const { type, failure } = await ask(client, { body })
      outcomes.add(String(failure.http_status ?? type))
    }
    t.strictSame([...outcomes], [expected])
  })
}
