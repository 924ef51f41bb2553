import type { OutgoingHttpHeaders } from 'node:http'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { forwardedHeaders } from '../../providers/compile.js'
import { header } from '../../providers/core/decoding/errors.js'
import { invalid } from '../../providers/core/rejection.js'
import type { Ticket } from '../calls/admission.js'
import { forward } from '../calls/forward.js'
import type { CallRequest, Gateway } from '../calls/gateway.js'
import { HttpSubscriber } from './http-subscriber.js'
import { headerText, passOn } from './reply-headers.js'
import { readBody } from './request-body.js'
import { onClose } from './response-close.js'
import { FIXED_OPERATIONS, GEMINI_PREFIX, geminiOperation, noSuchRoute, type Operation } from './route-table.js'

const MAX_KEY_BYTES = 255

/** The routes that lead to an upstream. */
export function addCallRoutes(app: FastifyInstance, gateway: Gateway): void {
  const handle = (operation: Operation, request: FastifyRequest, reply: FastifyReply): Promise<void> =>
    operation.forwards
      ? forwardRequest(gateway, operation, operation.forwards, request, reply)
      : generate(gateway, operation, request, reply)

  for (const operation of FIXED_OPERATIONS)
    app.post(operation.route, (request, reply) => handle(operation, request, reply))
  app.post<{ Params: { '*': string }; Querystring: { alt?: unknown } }>(`${GEMINI_PREFIX}*`, (request, reply) => {
    const operation = geminiOperation(request.params['*'], request.query.alt)
    if (!operation) throw noSuchRoute(request.method, request.url)
    return handle(operation, request, reply)
  })
}

async function generate(
  gateway: Gateway,
  operation: Operation,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  const key = idempotencyKey(request)
  const ticket = gateway.admit(request.caller, key)
  const call = await receive(gateway, ticket, operation, request, key)
  if (call) await gateway.open(ticket, call, new HttpSubscriber(reply.raw, operation.api !== 'native'))
  reply.hijack()
}

async function forwardRequest(
  gateway: Gateway,
  operation: Operation,
  kind: NonNullable<Operation['forwards']>,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<void> {
  const ticket = gateway.admit(request.caller, undefined)
  const left = new AbortController()
  onClose(reply.raw, () => {
    left.abort()
    ticket.release()
  })
  ticket.takePlace()
  const call = await receive(gateway, ticket, operation, request, undefined)
  if (!call) return void reply.hijack()
  const { status, headers: upstreamHeaders, body, target } = await forward(gateway, ticket, kind, call, left.signal)
  const headers: OutgoingHttpHeaders = { 'content-type': 'application/json', 'x-lastword-model': headerText(target) }
  const retryAfter = header(upstreamHeaders, 'retry-after')
  if (retryAfter) headers['retry-after'] = headerText(retryAfter)
  passOn(upstreamHeaders, headers)
  reply
    .hijack()
    .raw.writeHead(status >= 300 && status < 400 ? 502 : status, headers)
    .end(body)
}

/** Reads the rest of an admitted request. If that fails, or its caller leaves, the ticket is given back. */
async function receive(
  gateway: Gateway,
  ticket: Ticket,
  { route, api, path, bareUpstream }: Operation,
  { raw, headers, url }: FastifyRequest,
  key: string | undefined,
): Promise<CallRequest | undefined> {
  let body: Buffer | undefined
  try {
    body = await readBody(raw, ticket, gateway.setup.settings.limits.requestBytes)
  } finally {
    if (!body) ticket.release()
  }
  if (!body) return undefined
  return {
    incoming: { api, body, headers: forwardedHeaders(api, headers), path },
    url,
    route,
    bareUpstream,
    key,
    lastEventId: api === 'native' ? header(headers, 'last-event-id') || undefined : undefined,
    traceparent: header(headers, 'traceparent'),
  }
}

function idempotencyKey({ headers }: FastifyRequest): string | undefined {
  const key = header(headers, 'idempotency-key')
  if (key === undefined || (key !== '' && key.length <= MAX_KEY_BYTES)) return key
  throw invalid(`Idempotency-Key must have 1 to ${MAX_KEY_BYTES} bytes`)
}
