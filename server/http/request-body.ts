import type { IncomingMessage } from 'node:http'
import type { Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { invalid, Rejection } from '../../providers/core/rejection.js'
import type { Ticket } from '../calls/admission.js'

/**
 * Reads a body, whatever its content type says, into memory that the ticket has reserved. Gives `undefined` if the
 * caller leaves first. Rejects with a `Rejection`, at once if the head shows the cause.
 */
export function readBody(request: IncomingMessage, ticket: Ticket, maxBytes: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const reserve = (more: number, total: number): void => {
      if (total > maxBytes) {
        throw new Rejection('too_large', `The body is larger than lastword's limits.request_mib (${maxBytes} bytes)`)
      }
      ticket.reserveRequest(more)
    }
    const source = decoded(request)
    const declared = source === request ? Number(request.headers['content-length'] ?? 0) : 0
    reserve(declared, declared)
    // A body of known length is copied as it comes, so that its end brings no long copy.
    let whole = declared > 0 ? Buffer.allocUnsafe(declared) : undefined
    let chunks: Buffer[] = []
    let size = 0

    const take = (chunk: Buffer): void => {
      try {
        if (whole) whole.set(chunk, size)
        else reserve(chunk.length, size + chunk.length)
        if (!whole) chunks.push(chunk)
        size += chunk.length
      } catch (error) {
        settle(() => reject(error))
      }
    }
    const end = (): void => settle(() => resolve(whole ?? Buffer.concat(chunks)))
    const close = (): void => void (request.complete || settle(() => resolve(undefined)))
    const settle = (report: () => void): void => {
      report()
      // The request lives as long as its reply streams, and its listeners must not keep the prompt in memory.
      source.off('data', take).off('end', end)
      request.off('close', close)
      whole = undefined
      chunks = []
      if (source === request) return
      request.unpipe()
      source.destroy()
    }
    source.on('data', take).on('end', end)
    request.on('close', close)
    if (source !== request) source.on('error', () => settle(() => reject(invalid('The body is not valid gzip'))))
    if (request.destroyed) settle(() => resolve(undefined))
  })
}

function decoded(request: IncomingMessage): Readable {
  const encoding = request.headers['content-encoding']?.trim().toLowerCase() || 'identity'
  if (encoding === 'identity') return request
  if (encoding === 'gzip' || encoding === 'x-gzip') return request.pipe(createGunzip())
  throw invalid(`lastword cannot read the Content-Encoding "${encoding.slice(0, 64)}". Send the body plain, or as gzip`)
}
