import type { OutgoingHttpHeaders } from 'node:http'
import type { FastifyReply, FastifyRequest } from 'fastify'
import { REJECTION_STATUS, Rejection } from '../../providers/core/rejection.js'
import { rejectionBody } from '../../providers/replies.js'
import type { Gateway } from '../calls/gateway.js'
import { apiOfPath } from './route-table.js'

/** How long a refused caller may go on sending before its connection is closed. */
const REFUSED_UPLOAD_MS = 60_000

/** Answers any error as a rejection, in the shape that the route's clients know. */
export function sendRejection(gateway: Gateway, error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const { code, message } = asRejection(error, gateway)
  const { raw: response } = reply.hijack()
  const { url: route } = request.routeOptions
  gateway.telemetry.rejected({ code, route, caller: request.caller?.name })
  if (response.headersSent) return void response.destroy()

  const status = REJECTION_STATUS[code]
  const api = apiOfPath(request.url)
  const body = JSON.stringify(
    api === 'native' ? { error: { code, message } } : rejectionBody(api, status, code, message),
  )
  const headers: OutgoingHttpHeaders = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }
  if (code === 'unauthorized') headers['www-authenticate'] = 'Bearer'
  // A pooled caller would otherwise keep coming back to this daemon, and never to the one that replaces it.
  if (gateway.admission.draining) headers.connection = 'close'
  response.writeHead(status, headers).write(body)

  // Some clients read nothing until they have sent everything, and closing first would reset their connection.
  const upload = request.raw
  if (upload.readableEnded || upload.destroyed) return void response.end()
  const deadline = setTimeout(() => response.destroy(), REFUSED_UPLOAD_MS).unref()
  response.once('close', () => clearTimeout(deadline))
  upload.once('end', () => response.end()).resume()
}

function asRejection(error: unknown, { telemetry }: Gateway): Rejection {
  if (error instanceof Rejection) return error
  const { statusCode = 500, message } = error as Error & { statusCode?: number }
  if (statusCode < 500) return new Rejection('invalid_request', message)
  telemetry.bug(error)
  return new Rejection('internal', 'A bug in lastword. Its log has the details')
}
