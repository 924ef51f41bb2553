import type { LookupFunction, Socket } from 'node:net'
import { createSecureContext, type SecureContext } from 'node:tls'
import { buildConnector, Client, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici'
import type { BaseUrl } from '../../../config/base-url.js'
import type { Proxies } from '../../../config/proxies.js'

/** The system starts to probe a silent peer after this long. Node then sends ten probes, a second apart. */
export const TCP_KEEP_ALIVE_MS = 30_000

const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 }

/** Node gives up on each address of a host but the last after 250 ms, which fails a slow link. */
const BRISK_ATTEMPT_MS = 2000
const ENDLESS_ATTEMPT_MS = 2 ** 31 - 1

/** One connection, which carries one request at a time. If its socket has closed, the next request dials again. */
export interface Connection {
  dispatcher: Dispatcher
  /** Closes it in any phase, the TCP and TLS handshakes included. */
  destroy(): void
}

export interface Destination {
  url: BaseUrl
  /** Never reached through a proxy. */
  direct: boolean
  /** How long the socket may stay idle, unless the server's `Keep-Alive` header names less. */
  maxIdleMs: number
}

export type Dial = (destination: Destination) => Connection

let secureContext: SecureContext | undefined

/** Making a context for each connection costs a good part of the handshake. */
function sharedSecureContext(): SecureContext {
  secureContext ??= createSecureContext()
  return secureContext
}

export function createDial(proxies: Proxies | undefined, lookup?: LookupFunction): Dial {
  const socketOptions = (attemptMs: number, isTls: boolean) => ({
    timeout: 0,
    keepAlive: true,
    keepAliveInitialDelay: TCP_KEEP_ALIVE_MS,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: attemptMs,
    lookup,
    secureContext: isTls ? sharedSecureContext() : undefined,
  })
  /** With and without TLS. A connector remembers TLS sessions, so connections share it. */
  const connectors = new Map<boolean, Record<'brisk' | 'patient', buildConnector.connector>>()

  function direct({ url, maxIdleMs }: Destination): Connection {
    const isTls = usesTls(url)
    const { brisk, patient } = connectors.get(isTls) ?? {
      brisk: buildConnector(socketOptions(BRISK_ATTEMPT_MS, isTls)),
      patient: buildConnector(socketOptions(ENDLESS_ATTEMPT_MS, isTls)),
    }
    connectors.set(isTls, { brisk, patient })
    // undici's connector returns its socket, although its type does not say so.
    let socket: unknown
    const connect: buildConnector.connector = (options, done) => {
      socket = brisk(options, (...outcome) => {
        // Nothing has been sent yet. If an address was only slow, wait for it as long as the system does.
        if (gaveUpOnAnAddress(outcome[0]) && !dispatcher.destroyed) socket = patient(options, done)
        else done(...outcome)
      })
    }
    const dispatcher = new Client(url.origin, { ...clientOptions(maxIdleMs), connect: readingToTheEnd(connect) })
    const destroy = (): void => {
      dispatcher.destroy(null, ignore)
      ;(socket as Socket | undefined)?.destroy()
    }
    return { dispatcher, destroy }
  }

  function proxied({ url, maxIdleMs }: Destination): Connection {
    const controller = new AbortController()
    const connect = { ...socketOptions(ENDLESS_ATTEMPT_MS, usesTls(url)), signal: controller.signal }
    const dispatcher: Dispatcher = new EnvHttpProxyAgent({
      ...proxies,
      ...clientOptions(maxIdleMs),
      connect,
      proxyTls: connect,
      clientFactory: (origin, options) => new Pool(origin, { ...options, ...NO_TIMEOUTS }),
      factory(origin, options: Client.Options) {
        // A host in NO_PROXY comes without a tunnel's connector.
        const connector = typeof options.connect === 'function' ? options.connect : buildConnector(connect)
        const client = new Client(origin, { ...options, connect: readingToTheEnd(connector) })
        return client.on('disconnect', (...event) => dispatcher.emit('disconnect', ...event))
      },
    })
    const destroy = (): void => {
      dispatcher.destroy(null, ignore)
      controller.abort()
    }
    return { dispatcher, destroy }
  }

  return (destination) => (proxies && !destination.direct ? proxied(destination) : direct(destination))
}

export function usesTls({ origin }: BaseUrl): boolean {
  return origin.startsWith('https:')
}

function clientOptions(maxIdleMs: number): Client.Options {
  return {
    ...NO_TIMEOUTS,
    keepAliveTimeout: maxIdleMs,
    keepAliveMaxTimeout: maxIdleMs,
    keepAliveTimeoutThreshold: 2000,
  }
}

/**
 * A server that refuses a large request answers early and closes, which fails our next write. Node would then destroy
 * the socket with the answer unread. Holding back the write's error lets reading find the answer, and then the close.
 */
function readingToTheEnd(connect: buildConnector.connector): buildConnector.connector {
  const unlessRefused = (done: (error?: Error | null) => void) => (error?: NodeJS.ErrnoException | null) => {
    if (error?.code !== 'EPIPE' && error?.code !== 'ECONNRESET') done(error)
  }
  return (options, done) =>
    connect(options, (...outcome) => {
      const [, socket] = outcome
      if (socket) {
        const { _write, _writev } = socket
        socket._write = (chunk, encoding, written) => _write.call(socket, chunk, encoding, unlessRefused(written))
        socket._writev = (chunks, written) => _writev?.call(socket, chunks, unlessRefused(written))
      }
      done(...outcome)
    })
}

function gaveUpOnAnAddress(error: Error | null): boolean {
  return error instanceof AggregateError && error.errors.slice(0, -1).some(({ code }) => code === 'ETIMEDOUT')
}

function ignore(): void {}
