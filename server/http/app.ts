import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify'
import { type Caller, DEFAULT_CALLER } from '../../config/callers.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Gateway } from '../calls/gateway.js'
import { atMostEvery } from '../throttle.js'
import { TCP_KEEP_ALIVE_MS } from '../upstream/transport/dial.js'
import { checkHost, checkOrigin, Tokens } from './access.js'
import { addCallRoutes } from './call-routes.js'
import { addModelRoutes } from './model-routes.js'
import { addOperatorRoutes, type Reload } from './operator-routes.js'
import { addPageRoutes } from './page/routes.js'
import { sendRejection } from './rejections.js'
import { noSuchRoute } from './route-table.js'

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller
  }
  interface FastifyContextConfig {
    /** The route needs no token. */
    public?: boolean
  }
}

const REPEATED_ERROR_MS = 10_000

/** The HTTP surface: who may come in, and the routes. */
export function buildApp(gateway: Gateway, reload: Reload): FastifyInstance {
  const reject = (error: unknown, request: FastifyRequest, reply: FastifyReply): void =>
    sendRejection(gateway, error, request, reply)
  const app = Fastify({
    connectionTimeout: 0,
    requestTimeout: 0,
    forceCloseConnections: true,
    http: { keepAlive: true, keepAliveInitialDelay: TCP_KEEP_ALIVE_MS },
    frameworkErrors: reject,
    // No route has a schema. Without compilers of our own, Fastify would load its two, which slows the start.
    schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
  })
  // The routes read their own bodies, because a body's memory is reserved before it arrives.
  for (const method of ['POST', 'DELETE']) app.addHttpMethod(method, { hasBody: false, overrideExisting: true })
  app.decorateRequest('caller')
  app.setErrorHandler(reject)

  const logUnreadable = atMostEvery(REPEATED_ERROR_MS, (problem: string) => gateway.telemetry.log.error(problem))
  const tokens = new Tokens(logUnreadable)

  app.addHook('onRequest', (request, reply, done) => {
    const { settings } = gateway.setup
    const enter = (caller: Caller): void => {
      request.caller = caller
      done(routeProblem(request))
    }
    checkOrigin(request.raw, reply.raw, settings)
    if (settings.callers.length === 0) checkHost(request.raw)
    // A browser's preflight carries no token.
    if (request.method === 'OPTIONS') return void reply.code(204).send()
    if (settings.callers.length === 0) return enter(DEFAULT_CALLER)
    if (request.routeOptions.config.public) return done()
    tokens.identify(request.raw, settings.callers).then(enter, done)
  })

  addCallRoutes(app, gateway, tokens)
  addModelRoutes(app, gateway)
  addOperatorRoutes(app, gateway, reload)
  addPageRoutes(app)
  return app
}

function noSchemas(): never {
  throw new Error('A route has a Fastify schema, but no compiler for it')
}

function routeProblem({ headers, is404, method, url }: FastifyRequest): Rejection | undefined {
  if (headers.upgrade?.toLowerCase() === 'websocket') {
    return new Rejection(
      'upgrade_refused',
      'lastword has no WebSocket routes. Send a POST, and read server-sent events',
    )
  }
  return is404 ? noSuchRoute(method, url) : undefined
}
