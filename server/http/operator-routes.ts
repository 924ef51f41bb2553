import type { FastifyInstance } from 'fastify'
import { SetupError } from '../../config/error.js'
import { invalid, Rejection } from '../../providers/core/rejection.js'
import type { Gateway } from '../calls/gateway.js'

/** Resolves with the changed settings that need a restart, or rejects with a `SetupError`. */
export type Reload = () => Promise<string[]>

/** The routes for watching and steering the daemon. */
export function addOperatorRoutes(app: FastifyInstance, gateway: Gateway, reload: Reload): void {
  const { calls, admission, telemetry } = gateway

  app.get('/health', { config: { public: true } }, (_request, reply) => {
    if (admission.draining) reply.code(503).header('connection', 'close').send({ status: 'draining' })
    else reply.send({ status: 'ok' })
  })

  app.get('/metrics', async (_request, reply) => {
    const { contentType, text } = await telemetry.metrics()
    return reply.type(contentType).send(text)
  })

  app.get('/openapi.json', async () => (await import('./openapi.js')).openApiDocument())

  app.get('/v1/calls', ({ caller }, reply) => {
    reply.header('cache-control', 'no-store').send({ calls: calls.visibleTo(caller) })
  })

  app.get<{ Params: { id: string } }>('/v1/calls/:id', ({ caller, params }) => calls.find(caller, params.id))

  app.delete<{ Params: { id: string } }>('/v1/calls/:id', ({ caller, params }) => {
    const { id } = calls.find(caller, params.id)
    calls.open.get(id)?.stop({ how: 'cancelled' })
    return calls.find(caller, id)
  })

  app.post('/v1/reload', async ({ caller }) => {
    if (!caller.admin) throw new Rejection('forbidden', 'Only an admin may reload the configuration')
    try {
      return { restart_needed: await reload() }
    } catch (error) {
      throw error instanceof SetupError ? invalid(`Nothing was changed: ${error.message}`) : error
    }
  })
}
