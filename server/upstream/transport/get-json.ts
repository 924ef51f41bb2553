import type { Upstream } from '../../../config/upstreams.js'
import { type Headers, header, httpFault } from '../../../providers/core/decoding/errors.js'
import { Fault, violation } from '../../../providers/core/fault.js'
import { tryParse } from '../../../providers/core/json.js'
import { credentialsFor } from '../auth/credentials.js'
import type { ConnectionPool } from './connection-pool.js'
import { Exchange } from './exchange.js'

/**
 * Fetches a small JSON document. It rejects with a `Fault`, or with the signal's reason once the request has been torn
 * down. A web page, which servers send for paths that they lack, gives `undefined`.
 */
export function getJson(
  lines: ConnectionPool,
  upstream: Upstream,
  { endpoint, maxBytes, signal }: { endpoint: string; maxBytes: number; signal: AbortSignal },
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let bytes = 0
    let status = 0
    let headers: Headers = {}
    const text = (): string => new TextDecoder().decode(Buffer.concat(chunks))
    const fail = (fault: Fault): void => reject(status >= 300 ? httpFault(status, headers, text(), Date.now()) : fault)
    const exchange = new Exchange(lines, upstream, {
      sent() {},
      head(...head) {
        ;[status, headers] = head
      },
      data(chunk) {
        chunks.push(chunk)
        bytes += chunk.length
        if (bytes > maxBytes) throw new Fault('limit', `The reply is larger than ${maxBytes} bytes.`)
      },
      end(ending) {
        if (ending.how === 'broken') return fail(new Fault('unreachable', ending.cause, { layer: 'transport' }))
        const json = tryParse(text())
        const isPage = header(headers, 'content-type')?.startsWith('text/html')
        if (status < 300 && (json !== undefined || isPage)) resolve(json)
        else fail(violation('The reply is not JSON.'))
      },
      fail,
    })
    signal.addEventListener('abort', () => {
      exchange.abort()
      reject(signal.reason)
    })
    exchange.send({ endpoint, headers: { accept: 'application/json', ...credentialsFor(upstream).headers } })
  })
}
