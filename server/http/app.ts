import Fastify, { type FastifyInstance } from 'fastify'
import { Rejection } from '../../providers/core/rejection.js'
import type { Gateway } from '../calls/gateway.js'
import { TCP_KEEP_ALIVE_MS } from '../upstream/transport/dial.js'
import { checkHost, checkOrigin, checkToken } from './access.js'
import { addOpenAiRoutes } from './chat-routes.js'
import { addNativeRoutes } from './native-routes.js'
import { sendRejectionsAs } from './route.js'

/** The HTTP surface: who may come in, and the routes. */
export function buildApp(gateway: Gateway): FastifyInstance {
  const { settings, telemetry } = gateway
  const app = Fastify({
    bodyLimit: settings.limits.requestBytes,
    connectionTimeout: 0,
    requestTimeout: 0,
    forceCloseConnections: true,
    http: { keepAlive: true, keepAliveInitialDelay: TCP_KEEP_ALIVE_MS },
  })
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body))

  app.addHook('onRequest', (request, reply, done) => {
    checkOrigin(request.raw, reply.raw, settings)
    if (!settings.token) checkHost(request.raw)
    // A browser's preflight carries no token.
    if (request.method === 'OPTIONS') return void reply.code(204).send()
    if (settings.token && request.routeOptions.url !== '/health') checkToken(request.raw, settings.token)
    if (request.is404) throw new Rejection('not_found', 'There is no such route. GET /openapi.json lists them')
    done()
  })
  sendRejectionsAs(app, gateway, ({ code, message }) => ({ error: { code, message } }))

  app.get('/health', (_request, reply) => {
    reply.code(gateway.draining ? 503 : 200).send({ status: gateway.draining ? 'draining' : 'ok' })
  })
  app.get('/metrics', async (_request, reply) => {
    const { registry } = telemetry.metrics
    return reply.type(registry.contentType).send(await registry.metrics())
  })
  app.get('/openapi.json', async () => (await import('./openapi.js')).openApiDocument())
  addNativeRoutes(app, gateway)
  app.register(async (scope) => addOpenAiRoutes(scope, gateway))
  return app
}
