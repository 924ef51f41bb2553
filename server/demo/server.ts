import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import type { Fake } from './fake.js'

export interface Demo extends Fake {
  key: string
}

/** The daemon's own demo provider. It has a thread of its own, where parsing a large request holds up no real call. */
export async function startDemo(): Promise<Demo> {
  const key = randomBytes(24).toString('hex')
  const worker = new Worker(new URL('./demo-worker.js', import.meta.url), { workerData: key, execArgv: [] })
  const [url] = await once(worker, 'message')
  // If the thread dies, calls to the demo fail as unreachable, and the daemon goes on.
  worker.on('error', () => {})
  return { url, key, close: async () => void (await worker.terminate()) }
}
