import type { FastifyInstance } from 'fastify'
import { invalid, REJECTION_STATUS } from '../../providers/core/rejection.js'
import { validator } from '../../providers/core/schema/validate.js'
import { toRequest } from '../../providers/openai-chat/reader.js'
import { ChatRequest } from '../../providers/openai-chat/request-schema.js'
import type { Gateway } from '../calls/gateway.js'
import { ChatFormat } from './chat-format.js'
import { listModels } from './models.js'
import { relay } from './relay.js'
import { addCallRoute, sendRejectionsAs } from './route.js'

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
