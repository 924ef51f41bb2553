import { Fault } from '../../../providers/core/fault.js'
import type { Headers } from '../../../providers/core/headers.js'
import { type MemoryAccount, UNLIMITED_MEMORY } from '../../../providers/core/memory.js'
import type { ConnectionPool } from './connection-pool.js'
import { Exchange, type Outgoing } from './exchange.js'

const MAX_ERROR_BYTES = 1 << 20

export interface WholeReply {
  status: number
  headers: Headers
  body: Buffer
}

export interface FetchOptions {
  signal: AbortSignal
  maxBytes: number
  memory?: MemoryAccount
  onSent?(): void
}

/**
 * Makes a request that generates nothing, and reads its whole reply. An error's status stands however little of its
 * body arrives. Rejects with a `Fault`, or with the signal's reason once the request has been torn down.
 */
export function fetchWhole(pool: ConnectionPool, request: Outgoing, options: FetchOptions): Promise<WholeReply> {
  const { signal, maxBytes, memory = UNLIMITED_MEMORY, onSent } = options
  signal.throwIfAborted()
  let abort = (): void => {}
  return new Promise<WholeReply>((resolve, reject) => {
    const chunks: Buffer[] = []
    let bytes = 0
    let head = { status: 0, headers: {} }
    const succeed = (): void => resolve({ ...head, body: Buffer.concat(chunks) })
    const fail = (fault: Fault): void => (head.status >= 300 ? succeed() : reject(fault))
    const exchange = new Exchange(pool, {
      sent: () => onSent?.(),
      head(status, headers) {
        head = { status, headers }
      },
      data(chunk) {
        const limit = head.status >= 300 ? MAX_ERROR_BYTES : maxBytes
        memory.charge(chunk.length)
        chunks.push(chunk)
        bytes += chunk.length
        if (bytes > limit) throw new Fault('limit', `The reply is larger than ${limit} bytes.`)
      },
      end(ending) {
        if (ending.how === 'broken') fail(new Fault('unreachable', ending.cause, { layer: 'transport' }))
        else succeed()
      },
      fail,
    })
    abort = () => {
      exchange.abort()
      reject(signal.reason)
    }
    signal.addEventListener('abort', abort)
    exchange.send(request)
  }).finally(() => signal.removeEventListener('abort', abort))
}
