import type { FastifyInstance, FastifyReply } from 'fastify'
import { REJECTION_STATUS, Rejection } from '../../providers/core/rejection.js'
import type { Gateway } from '../calls/gateway.js'
import { parseBody } from './request-body.js'

/** Adds a POST route that starts calls. `handle` gets the parsed body, and may throw a `Rejection`. */
export function addCallRoute(
  app: FastifyInstance,
  gateway: Gateway,
  path: string,
  handle: (body: unknown, reply: FastifyReply) => void,
): void {
  app.post<{ Body: Buffer | undefined }>(path, {
    onRequest(request, _reply, done) {
      gateway.checkRoom()
      // The body is JSON whatever this says, and Fastify would answer 415 to an empty or malformed type.
      request.raw.headers['content-type'] = 'application/json'
      done()
    },
    handler(request, reply) {
      const body = parseBody(request.body ?? Buffer.alloc(0))
      // The request lives as long as its stream, and need not hold the prompt.
      request.body = undefined
      handle(body, reply)
    },
  })
}

/** Sends every error of the routes in this scope as a rejection, in the shape that their clients know. */
export function sendRejectionsAs(
  app: FastifyInstance,
  gateway: Gateway,
  shape: (rejection: Rejection) => object,
): void {
  app.setErrorHandler((error, _request, reply) => {
    const rejection = asRejection(error, gateway)
    gateway.telemetry.rejected(rejection.code)
    if (rejection.code === 'unauthorized') reply.header('www-authenticate', 'Bearer')
    reply.code(REJECTION_STATUS[rejection.code]).send(shape(rejection))
  })
}

function asRejection(error: unknown, gateway: Gateway): Rejection {
  if (error instanceof Rejection) return error
  const { statusCode = 500, message } = error as Error & { statusCode?: number }
  if (statusCode === 413) {
    return new Rejection(
      'too_large',
      `The body is larger than limits.request_mib (${gateway.settings.limits.requestBytes} bytes)`,
    )
  }
  if (statusCode < 500) return new Rejection('invalid_request', message)
  gateway.telemetry.bug(error)
  return new Rejection('internal', 'A bug in lastword. Its log has the details')
}
