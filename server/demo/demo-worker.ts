import { timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { parentPort, workerData } from 'node:worker_threads'
import { answerAsDemo } from './demo.js'
import { type Playback, refusal, startFake } from './fake.js'

const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key']

const { url } = await startFake(answerAsDemo, '127.0.0.1', 0, (headers) => checkAccess(headers, workerData))
parentPort?.postMessage(url)

/** Any local process or web page can reach the port, so it serves only the daemon's `key`. */
function checkAccess(headers: IncomingHttpHeaders, key: string): Playback | undefined {
  if (headers.origin !== undefined) return refusal(403, 'The demo does not serve web pages.')
  const wanted = Buffer.from(key)
  const hasKey = KEY_HEADERS.some((name) => {
    const given = Buffer.from(String(headers[name]).replace(/^Bearer /, ''))
    return given.length === wanted.length && timingSafeEqual(given, wanted)
  })
  return hasKey
    ? undefined
    : refusal(401, 'This port is private to a lastword daemon. Run "lastword fake" for your own.')
}
