import { DEFAULTS } from '../../config/defaults.js'
import { SetupError } from '../../config/error.js'
import { resolveUpstream } from '../../config/upstreams.js'
import { dig, isObject, tryParse } from '../../providers/core/json.js'
import { type Event, VERDICTS } from '../../providers/core/schema/events.js'
import { credentialsFor } from '../../server/upstream/auth/credentials.js'
import { ConnectionPool } from '../../server/upstream/transport/connection-pool.js'
import { createDial } from '../../server/upstream/transport/dial.js'
import { Exchange } from '../../server/upstream/transport/exchange.js'
import { SseParser } from '../../sse/parser.js'
import type { Ask } from './chat.js'

const MAX_REJECTION = 4096

/** Runs the call on a daemon, over the transport that has no timeouts. */
export const ask: Ask = async (request, hear, signal, { url = '' }) => {
  if (!/^https?:\/\//.test(url)) throw new SetupError('--url must start with http:// or https://')
  const entry = {
    protocol: 'openai-chat',
    base_url: `${url.replace(/(\/v1(\/stream)?)?\/*$/, '')}/v1`,
    api_key_env: process.env[DEFAULTS.tokenVariable] ? DEFAULTS.tokenVariable : undefined,
  } as const
  const daemon = resolveUpstream('daemon', entry, { env: process.env, folder: '.' })
  const lines = new ConnectionPool(createDial(undefined))
  let exchange: Exchange | undefined
  await new Promise<void>((done, refuse) => {
    let sent = false
    let status = 0
    let rejection = ''
    let over = false
    const parser = new SseParser(({ data }) => {
      const event = tryParse(data)
      if (over || !isObject(event)) return
      hear(event as Event)
      over = Object.hasOwn(VERDICTS, String(event.type))
      if (over) done()
    })
    exchange = new Exchange(lines, daemon, {
      sent: () => (sent = true),
      head: (code) => (status = code),
      data(chunk) {
        if (status === 200) parser.push(chunk)
        else if (rejection.length < MAX_REJECTION) rejection += chunk.toString()
      },
      end(ending) {
        if (!sent && ending.how === 'broken')
          refuse(new SetupError(`no daemon at ${daemon.url.origin}: ${ending.cause}`))
        else if (status <= 200) done()
        else
          refuse(
            new SetupError(String(dig(tryParse(rejection), 'error', 'message') ?? `the daemon answered ${status}`)),
          )
      },
      fail: () => done(),
    })
    signal.addEventListener('abort', () => done())
    const { headers } = credentialsFor(daemon)
    exchange.send({ endpoint: '/stream', headers, body: Buffer.from(JSON.stringify(request)) })
  }).finally(() => {
    exchange?.abort()
    lines.close()
  })
}
