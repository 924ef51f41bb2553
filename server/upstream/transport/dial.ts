import type { LookupFunction, Socket } from 'node:net'
import { buildConnector, Client, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici'
import type { Proxies } from '../../../config/settings.js'
import type { Upstream } from '../../../config/upstreams.js'

/** The system starts to probe a silent peer after this long. Node then sends ten probes, a second apart. */
export const TCP_KEEP_ALIVE_MS = 30_000

const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 }
/** An idle connection is dropped before its server would drop it, since a request sent into that race is lost. */
const CLIENT = { ...NO_TIMEOUTS, keepAliveTimeout: 4000, keepAliveMaxTimeout: 30_000, keepAliveTimeoutThreshold: 2000 }

/** Node gives up on each address of a host but the last after 250 ms, which fails a slow link. */
const BRISK_ATTEMPT_MS = 2000
const ENDLESS_ATTEMPT_MS = 2 ** 31 - 1

/** One connection, which carries one request at a time. */
export interface Connection {
  dispatcher: Dispatcher
  /** Closes it in any phase, the TCP and TLS handshakes included. */
  destroy(): void
}

export type Dial = (upstream: Upstream) => Connection

export function createDial(proxies: Proxies | undefined, lookup?: LookupFunction): Dial {
  const socketOptions = (attemptMs: number) => ({
    timeout: 0,
    keepAlive: true,
    keepAliveInitialDelay: TCP_KEEP_ALIVE_MS,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: attemptMs,
    lookup,
  })
  const brisk = buildConnector(socketOptions(BRISK_ATTEMPT_MS))
  const patient = buildConnector(socketOptions(ENDLESS_ATTEMPT_MS))

  function direct(origin: string): Connection {
    // undici's connector returns its socket, although its type does not say so.
    let socket: unknown
    const connect: buildConnector.connector = (options, done) => {
      socket = brisk(options, (...outcome) => {
        // Nothing has been sent yet. If an address was only slow, wait for it as long as the system does.
        if (gaveUpOnAnAddress(outcome[0]) && !dispatcher.destroyed) socket = patient(options, done)
        else done(...outcome)
      })
    }
    const dispatcher = new Client(origin, { ...CLIENT, connect })
    const destroy = (): void => {
      dispatcher.destroy(null, ignore)
      ;(socket as Socket | undefined)?.destroy()
    }
    return { dispatcher, destroy }
  }

  function proxied(): Connection {
    const controller = new AbortController()
    const connect = { ...socketOptions(ENDLESS_ATTEMPT_MS), signal: controller.signal }
    const dispatcher = new EnvHttpProxyAgent({
      ...proxies,
      ...CLIENT,
      connect,
      proxyTls: connect,
      clientFactory: (origin, options) => new Pool(origin, { ...options, ...NO_TIMEOUTS }),
    })
    const destroy = (): void => {
      dispatcher.destroy(null, ignore)
      controller.abort()
    }
    return { dispatcher, destroy }
  }

  return (upstream) => (proxies && !upstream.direct ? proxied() : direct(upstream.url.origin))
}

function gaveUpOnAnAddress(error: Error | null): boolean {
  return error instanceof AggregateError && error.errors.slice(0, -1).some(({ code }) => code === 'ETIMEDOUT')
}

function ignore(): void {}
