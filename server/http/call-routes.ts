import type { OutgoingHttpHeaders } from 'node:http'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { forwardedHeaders } from '../../providers/compile.js'
import { header } from '../../providers/core/headers.js'
import { invalid, Rejection } from '../../providers/core/rejection.js'
import { Ticket } from '../calls/admission.js'
import { forward } from '../calls/forward.js'
import type { Gateway } from '../calls/gateway.js'
import type { CallRequest } from '../calls/start-call.js'
import type { Tokens } from './access.js'
import { HttpSubscriber } from './http-subscriber.js'
import { headerText, passOn } from './reply-headers.js'
import { readBody } from './request-body.js'
import { onClose } from './response-close.js'
import { FIXED_OPERATIONS, GEMINI_PREFIX, geminiOperation, noSuchRoute, type Operation } from './route-table.js'

const MAX_KEY_BYTES = 255

/** The routes that lead to an upstream. */
export function addCallRoutes(app: FastifyInstance, gateway: Gateway, tokens: Tokens): void {
  for (const operation of FIXED_OPERATIONS) app.post(operation.route, (_, reply) => handle(operation, reply))
  app.post<{ Params: { '*': string }; Querystring: { alt?: unknown } }>(`${GEMINI_PREFIX}*`, (request, reply) => {
    const operation = geminiOperation(request.params['*'], request.query.alt)
    if (!operation) throw noSuchRoute(request.method, request.url)
    return handle(operation, reply)
  })

  function handle(operation: Operation, reply: FastifyReply): Promise<void> {
    return operation.forwards ? forwardRequest(operation, operation.forwards, reply) : generate(operation, reply)
  }

  async function generate(operation: Operation, reply: FastifyReply): Promise<void> {
    const { request } = reply
    const key = idempotencyKey(request)
    const ticket = gateway.admit(request.caller, key)
    const call = await receive(ticket, operation, request, key)
    if (call) await gateway.open(ticket, call, new HttpSubscriber(reply.raw, operation.api !== 'native'))
    reply.hijack()
  }

  async function forwardRequest(
    operation: Operation,
    kind: NonNullable<Operation['forwards']>,
    reply: FastifyReply,
  ): Promise<void> {
    const { request, raw: response } = reply
    const ticket = new Ticket(gateway.admission, request.caller)
    const left = new AbortController()
    ticket.takePlace()
    onClose(response, () => {
      left.abort()
      ticket.release()
    })
    const call = await receive(ticket, operation, request, undefined)
    if (!call) return void reply.hijack()
    const { status, headers: upstreamHeaders, body, target } = await forward(gateway, ticket, kind, call, left.signal)
    const headers: OutgoingHttpHeaders = { 'content-type': 'application/json', 'x-lastword-model': headerText(target) }
    const retryAfter = header(upstreamHeaders, 'retry-after')
    if (retryAfter) headers['retry-after'] = headerText(retryAfter)
    passOn(upstreamHeaders, headers)
    reply.hijack()
    response.writeHead(status >= 300 && status < 400 ? 502 : status, headers).end(body)
  }

  /** Reads the rest of an admitted request. If that fails, or its caller leaves, the ticket is given back. */
  async function receive(
    ticket: Ticket,
    { route, api, path, bareUpstream }: Operation,
    request: FastifyRequest,
    key: string | undefined,
  ): Promise<CallRequest | undefined> {
    const { raw, headers, url } = request
    const { setup } = gateway
    const body = await readBody(raw, ticket)
    if (!body) return undefined
    if (gateway.setup !== setup) await identifyAgain(ticket, request)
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

  /** A reload during an upload may have taken the token away, or changed what its caller may do. */
  async function identifyAgain(ticket: Ticket, { raw }: FastifyRequest): Promise<void> {
    const { callers } = gateway.setup.settings
    try {
      const caller = callers.length > 0 ? await tokens.identify(raw, callers) : ticket.caller
      if (caller.name !== ticket.caller.name) throw new Rejection('unauthorized', 'This token has changed hands')
      ticket.caller = caller
    } catch (error) {
      ticket.release()
      throw error
    }
  }
}

function idempotencyKey({ headers }: FastifyRequest): string | undefined {
  const key = header(headers, 'idempotency-key')
  if (key === undefined || (key !== '' && key.length <= MAX_KEY_BYTES)) return key
  throw invalid(`Idempotency-Key must have 1 to ${MAX_KEY_BYTES} bytes`)
}
