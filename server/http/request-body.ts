import type { IncomingMessage } from 'node:http'
import type { Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { invalid } from '../../providers/core/rejection.js'
import type { Ticket, Upload } from '../calls/admission.js'

const NO_BYTES = Buffer.alloc(0)

/**
 * Reads a body, whatever its content type says, into memory that the ticket has reserved. Gives `undefined` if the
 * caller leaves first. Rejects with a `Rejection`, at once if the head shows the cause. Without a body, the ticket is
 * given back.
 */
export function readBody(request: IncomingMessage, ticket: Ticket): Promise<Buffer | undefined> {
  const { admission } = ticket
  return new Promise((resolve, reject) => {
    let source: Readable = request
    let room = NO_BYTES
    let size = 0

    /** A body of known length gets its room at once. Any other doubles it, however small its chunks are. */
    const makeRoom = (bytes: number): void => {
      if (bytes <= room.length) return
      admission.checkSize(bytes)
      // Near the limit, a doubled room would be refused for a body that fits.
      const halfwayToLimit = Math.floor((bytes + admission.largestBody) / 2)
      const length = Math.max(bytes, Math.min(room.length * 2, halfwayToLimit))
      ticket.reserveRequest(length - room.length)
      const larger = Buffer.allocUnsafe(length)
      room.copy(larger, 0, 0, size)
      room = larger
    }
    const take = (chunk: Buffer): void => {
      try {
        upload.lastByteAt = performance.now()
        makeRoom(size + chunk.length)
        size += chunk.copy(room, size)
      } catch (error) {
        upload.drop(error)
      }
    }
    const end = (): void => {
      resolve(room.subarray(0, size))
      stopReading()
    }
    const close = (): void => {
      // After the request's end, gzip may still be decoding.
      if (request.readableEnded) return
      resolve(undefined)
      ticket.release()
      stopReading()
    }
    const upload: Upload = {
      lastByteAt: performance.now(),
      drop(error) {
        reject(error)
        ticket.release()
        stopReading()
      },
    }
    // The request lives as long as its reply streams, and its listeners must not keep the prompt in memory.
    const stopReading = (): void => {
      admission.uploads.delete(upload)
      source.off('data', take).off('end', end)
      request.off('close', close)
      room = NO_BYTES
      if (source === request) return
      request.unpipe()
      source.destroy()
    }

    try {
      if (isGzip(request))
        source = request.pipe(createGunzip()).on('error', () => upload.drop(invalid('The body is not valid gzip')))
      else makeRoom(Number(request.headers['content-length'] ?? 0))
      admission.uploads.add(upload)
      source.on('data', take).on('end', end)
      request.on('close', close)
      if (request.destroyed) close()
    } catch (error) {
      upload.drop(error)
    }
  })
}

/** Throws a `Rejection` for any other encoding. */
function isGzip({ headers }: IncomingMessage): boolean {
  const encoding = headers['content-encoding']?.trim().toLowerCase() || 'identity'
  if (encoding === 'identity') return false
  if (encoding === 'gzip' || encoding === 'x-gzip') return true
  throw invalid(`lastword cannot read the Content-Encoding "${encoding.slice(0, 64)}". Send the body plain, or as gzip`)
}
