import { randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { answerAsDemo } from './demo.js'
import { type Fake, type Playback, refusal, startFake } from './fake.js'

/** Room for a coding agent's turn. The demo parses on the daemon's main thread, where more would hold up real calls. */
const MAX_BODY_BYTES = 2 << 20
const KEY_HEADERS = ['authorization', 'x-api-key', 'x-goog-api-key']

export interface Demo extends Fake {
  key: string
}

/** The daemon's own demo provider. Any local process or web page can reach its port, so it serves only `key`. */
export async function startDemo(): Promise<Demo> {
  const key = randomBytes(24).toString('hex')
  const guard = { maxBodyBytes: MAX_BODY_BYTES, refusal: (headers: IncomingHttpHeaders) => checkAccess(headers, key) }
  return { ...(await startFake(answerAsDemo, '127.0.0.1', 0, guard)), key }
}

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
