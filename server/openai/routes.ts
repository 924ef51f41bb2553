import type { FastifyInstance } from 'fastify'
import { invalid, REJECTION_STATUS } from '../../providers/rejection.js'
import { validator } from '../../providers/schema/validate.js'
import type { Gateway } from '../gateway.js'
import { relay } from '../relay.js'
import { addCallRoute, sendRejectionsAs } from '../route.js'
import { ChatFormat } from './format.js'
import { listModels } from './models.js'
import { toRequest } from './request.js'
import { ChatRequest } from './schema.js'

const validate = validator(ChatRequest, 'The body', invalid)

/** Needs a Fastify scope of its own, for its error shape. */
export function addOpenAiRoutes(scope: FastifyInstance, gateway: Gateway): void {
  sendRejectionsAs(scope, gateway, ({ code, message }) => {
    const type = REJECTION_STATUS[code] < 500 ? 'invalid_request_error' : 'server_error'
    return { error: { type, code, message, param: null } }
  })
  addCallRoute(scope, gateway, '/v1/chat/completions', (body, reply) => {
    const chat = validate(body)
    const request = toRequest(chat, gateway.route(chat.model).upstream)
    relay(gateway, reply, request, new ChatFormat(chat.stream_options?.include_usage === true))
  })
  scope.get('/v1/models', () => listModels(gateway))
}
