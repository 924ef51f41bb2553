import type { BaseUrl } from '../../../config/base-url.js'
import type { Headers } from '../../../providers/core/headers.js'
import { type Connection, type Dial, usesTls } from './dial.js'

/** A TLS handshake costs many calls' worth, and agents pause between turns. Load balancers commonly allow 60 s. */
const TLS_MAX_IDLE_MS = 55_000
const PLAIN_MAX_IDLE_MS = 4000
/** Local servers may close after a second without saying so, and a new plain connection is cheap. */
const PLAIN_SAFE_IDLE_MS = 500
/** A close reaches us some time after the server has decided on it. */
const CLOSE_DELAY_MS = 25

export interface PooledConnection extends Connection {
  /** Set while it is in the pool. By the wall clock, since servers also give up on a laptop that sleeps. */
  idleSince?: number | undefined
  /** How long it had been idle when it was taken, until the server has answered on it. */
  takenAfterMs?: number | undefined
}

/**
 * The idle connections of one upstream. A request that is sent while the server closes its connection is lost, and may
 * not be sent again, so the pool learns from each close how long a connection can safely have been idle.
 *
 * undici's own pool cannot cancel a request that is still connecting, and searches all of its busy connections for
 * every new one.
 */
export class ConnectionPool {
  /** The longest idle comes first. */
  readonly #idle: PooledConnection[] = []
  readonly #maxIdleMs: number
  #assumedSafeMs: number
  #learntSafeMs: number | undefined
  #isClosed = false

  constructor(
    private readonly dial: Dial,
    private readonly upstream: { url: BaseUrl; direct: boolean },
  ) {
    const isTls = usesTls(upstream.url)
    this.#maxIdleMs = isTls ? TLS_MAX_IDLE_MS : PLAIN_MAX_IDLE_MS
    this.#assumedSafeMs = isTls ? TLS_MAX_IDLE_MS : PLAIN_SAFE_IDLE_MS
  }

  take(url: BaseUrl): PooledConnection {
    const newest = this.#idle.at(-1)
    const idleMs = Date.now() - (newest?.idleSince ?? 0)
    if (newest && idleMs < this.#safeIdleMs) {
      this.#idle.pop()
      newest.idleSince = undefined
      newest.takenAfterMs = idleMs
      return newest
    }
    // The oldest stays open unused, because how it ends shows the server's limit.
    this.#drop(this.#idle.splice(1))
    const connection = this.dial({ url, direct: this.upstream.direct, maxIdleMs: this.#maxIdleMs })
    connection.dispatcher.on('disconnect', (_origin, _targets, { code }) => {
      this.#disconnected(connection, code !== 'UND_ERR_INFO' && code !== 'UND_ERR_DESTROYED')
    })
    return connection
  }

  /** Takes the head of a reply, and tells whether its connection may be given back after the body. */
  answered(connection: PooledConnection, headers: Headers): boolean {
    connection.takenAfterMs = undefined
    // undici closes a connection before the limit that this header names.
    if (headers['keep-alive']?.includes('timeout=')) this.#assumedSafeMs = this.#maxIdleMs
    // llama.cpp offers keep-alive, and then closes the connection just after every stream.
    return !headers.server?.includes('llama.cpp')
  }

  give(connection: PooledConnection): void {
    if (this.#isClosed) {
      connection.destroy()
      return
    }
    connection.idleSince = Date.now()
    this.#idle.push(connection)
  }

  /** Calls that are still open may go on using the pool, which from now on keeps nothing. */
  close(): void {
    this.#isClosed = true
    this.#drop(this.#idle.splice(0))
  }

  get #safeIdleMs(): number {
    return Math.min(this.#learntSafeMs ?? this.#assumedSafeMs, this.#maxIdleMs)
  }

  #disconnected(connection: PooledConnection, byServer: boolean): void {
    const { idleSince, takenAfterMs } = connection
    connection.takenAfterMs = undefined
    if (idleSince === undefined) {
      if (!byServer || takenAfterMs === undefined) return
      this.#learntSafeMs = Math.min(this.#safeIdleMs, safeShareOf(takenAfterMs))
      return
    }
    const idleMs = Date.now() - idleSince
    if (byServer) this.#learntSafeMs = safeShareOf(idleMs)
    else if (idleMs > this.#safeIdleMs) this.#learntSafeMs = idleMs - CLOSE_DELAY_MS
    this.#drop(this.#idle.splice(this.#idle.indexOf(connection), 1))
  }

  #drop(connections: PooledConnection[]): void {
    for (const connection of connections) {
      connection.idleSince = undefined
      connection.destroy()
    }
  }
}

/** Half, since servers check their idle connections only now and then. */
function safeShareOf(closedAfterMs: number): number {
  return closedAfterMs / 2 - CLOSE_DELAY_MS
}
