import { type TSchema, Type } from '@sinclair/typebox'
import { VERSION } from '../../config/defaults.js'
import { REJECTION_STATUS } from '../../providers/core/rejection.js'
import { EVENTS, VERDICTS } from '../../providers/core/schema/events.js'
import { Closed, Words } from '../../providers/core/schema/kit.js'
import { Request } from '../../providers/core/schema/request.js'
import { ChatRequest } from '../../providers/openai-chat/request-schema.js'
import { EVENT_STREAM } from '../../sse/writer.js'

const Rejection = Closed({ error: Closed({ code: Words(Object.keys(REJECTION_STATUS)), message: Type.String() }) })

const ref = (name: string): object => ({ $ref: `#/components/schemas/${name}` })
const eventName = (type: string): string => `${type.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase())}Event`
const oneEventOf = (events: object): object => ({ oneOf: Object.keys(events).map((type) => ref(eventName(type))) })
const json = (schema: object): object => ({ 'application/json': { schema } })

function operation(operationId: string, summary: string, responses: object, body?: string): object {
  return {
    operationId,
    summary,
    requestBody: body && { required: true, content: json(ref(body)) },
    responses,
  }
}

/** The API, described by the schemas that validate it. */
export function openApiDocument(): object {
  const stream = {
    200: {
      description: 'One event per frame, with exactly one verdict last. With `stream: false`, the verdict alone.',
      content: { [EVENT_STREAM]: { schema: ref('Event') }, ...json(ref('Verdict')) },
    },
    502: { description: 'With `stream: false`: `failed` or `interrupted`.', content: json(ref('Verdict')) },
    default: {
      description: 'The request was turned away, and no upstream was called.',
      content: json(ref('Rejection')),
    },
  }
  const openAi = { 200: { description: "OpenAI's reply." }, default: { description: "OpenAI's error shape." } }
  const health = { 200: { description: 'Serving.' }, 503: { description: 'Draining.' } }
  const events = Object.entries(EVENTS).map(([type, schema]): [string, TSchema] => [eventName(type), schema])
  const schemas = {
    Request,
    Event: oneEventOf(EVENTS),
    Verdict: oneEventOf(VERDICTS),
    ...Object.fromEntries(events),
    Rejection,
    ChatRequest,
  }
  return {
    openapi: '3.1.0',
    info: { title: 'lastword', version: VERSION, license: { name: 'MIT', identifier: 'MIT' } },
    security: [{ token: [] }, {}],
    paths: {
      '/v1/stream': { post: operation('stream', 'Run one generation', stream, 'Request') },
      '/v1/chat/completions': { post: operation('chat', 'The same, for OpenAI clients', openAi, 'ChatRequest') },
      '/v1/models': { get: operation('models', 'The models of the upstreams that are switched on', openAi) },
      '/health': { get: { ...operation('health', 'Whether calls are taken', health), security: [] } },
      '/metrics': { get: operation('metrics', 'Prometheus metrics', { 200: { description: 'Text format.' } }) },
      '/openapi.json': { get: operation('openapi', 'This document', { 200: { description: 'OpenAPI 3.1.' } }) },
    },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      // OpenAPI's `discriminator` needs named variants. Here it only picks the validator's error message.
      schemas: JSON.parse(JSON.stringify(schemas, (key, value) => (key === 'discriminator' ? undefined : value))),
    },
  }
}
