import { VERSION } from '../../config/defaults.js'
import { EVENT_STREAM } from '../../sse/writer.js'
import { namedSchemas, ref } from './openapi-schemas.js'

const TEXT = { type: 'string' }
const ANY_OBJECT = { type: 'object', additionalProperties: true }

const json = (schema: object): object => ({ 'application/json': { schema } })
const reply = (description: string, schema: object): object => ({ description, content: json(schema) })
const body = (schema: object): object => ({ required: true, content: json(schema) })
const objectOf = (properties: object): object => ({ type: 'object', properties, required: Object.keys(properties) })
const listOf = (items: object): object => ({ type: 'array', items })
const inPath = (name: string, description: string): object => ({
  name,
  in: 'path',
  required: true,
  description,
  schema: TEXT,
})
const inHeader = (name: string, description: string): object => ({ name, in: 'header', description, schema: TEXT })

const KEY = inHeader('Idempotency-Key', 'The call outlives its connection, and the same key and body join it again.')
const MODEL = inPath('model', 'A named model, or <upstream>/<model>.')
const CALL_ID = inPath('id', "The call's id, with or without an SDK's prefix.")
const REFUSED = reply('The request was turned away, and no upstream was called.', ref('Rejection'))
const PROVIDER_ERROR = reply("An error in the provider's own shape.", ANY_OBJECT)

/** A route in a provider's format. That provider documents the reply, and has an SDK for it. */
function providerRoute(operationId: string, summary: string, request: string, ...parameters: object[]): object {
  const content = { [EVENT_STREAM]: { schema: TEXT }, ...json(ANY_OBJECT) }
  const responses = {
    200: { description: "The reply in the provider's own shape.", content },
    424: reply(
      'Without streaming: a failure that may have been billed, so it must not be repeated unseen.',
      ANY_OBJECT,
    ),
    default: PROVIDER_ERROR,
  }
  return {
    post: { operationId, summary, parameters: [...parameters, KEY], requestBody: body(ref(request)), responses },
  }
}

function forwardedRoute(operationId: string, summary: string, ...parameters: object[]): object {
  const responses = { 200: reply("The upstream's reply.", ANY_OBJECT), default: PROVIDER_ERROR }
  return { post: { operationId, summary, parameters, requestBody: body(ANY_OBJECT), responses } }
}

function operation(operationId: string, summary: string, schema: object, ...parameters: object[]): object {
  return { operationId, summary, parameters, responses: { 200: reply(summary, schema), default: REFUSED } }
}

const STREAM = {
  operationId: 'stream',
  summary: 'Run one generation',
  parameters: [KEY, inHeader('Last-Event-ID', 'With an Idempotency-Key: go on after this event.')],
  requestBody: body(ref('Request')),
  responses: {
    200: {
      description:
        'One event per frame, with exactly one verdict last. Ignore event types that you do not know. With `stream: false`, the verdict alone.',
      content: { [EVENT_STREAM]: { schema: ref('Event') }, ...json(ref('Verdict')) },
    },
    502: reply('With `stream: false`: `failed` or `interrupted`.', ref('Verdict')),
    default: REFUSED,
  },
}

const HEALTH = {
  operationId: 'health',
  summary: 'Whether calls are taken',
  security: [],
  responses: {
    200: reply('Serving.', objectOf({ status: TEXT })),
    503: reply('Draining.', objectOf({ status: TEXT })),
  },
}

const METRICS = {
  operationId: 'metrics',
  summary: 'Prometheus metrics',
  responses: { 200: { description: 'Text format.', content: { 'text/plain': { schema: TEXT } } }, default: REFUSED },
}

const LISTED_MODEL = objectOf({ id: TEXT })

const PATHS = {
  '/v1/stream': { post: STREAM },
  '/v1/chat/completions': providerRoute('chat', "OpenAI's Chat Completions", 'ChatRequest'),
  '/v1/responses': providerRoute('responses', "OpenAI's Responses", 'ResponsesRequest'),
  '/v1/messages': providerRoute('messages', "Anthropic's Messages", 'MessagesRequest'),
  '/v1beta/models/{model}:generateContent': providerRoute('generateContent', 'Gemini', 'GeminiRequest', MODEL),
  '/v1beta/models/{model}:streamGenerateContent': providerRoute(
    'streamGenerateContent',
    'Gemini, streamed',
    'GeminiRequest',
    MODEL,
    { name: 'alt', in: 'query', required: true, schema: { ...TEXT, const: 'sse' } },
  ),
  '/v1/messages/count_tokens': forwardedRoute('countMessageTokens', "Anthropic's token count"),
  '/v1beta/models/{model}:countTokens': forwardedRoute('countTokens', "Gemini's token count", MODEL),
  '/v1/embeddings': forwardedRoute('embeddings', "OpenAI's embeddings"),
  '/v1/models': {
    get: operation('models', 'The models that the caller may use', objectOf({ data: listOf(LISTED_MODEL) })),
  },
  '/v1/models/{model}': { get: operation('model', 'One model', LISTED_MODEL, MODEL) },
  '/v1/calls': {
    get: operation(
      'calls',
      'The open calls, and the last 1,000 that ended',
      objectOf({ calls: listOf(ref('CallSummary')) }),
    ),
  },
  '/v1/calls/{id}': {
    get: operation('call', 'One call', ref('CallSummary'), CALL_ID),
    delete: operation('cancel', 'Cancel a call', ref('CallSummary'), CALL_ID),
  },
  '/v1/reload': { post: operation('reload', 'Read the config file again', objectOf({ restart_needed: listOf(TEXT) })) },
  '/health': { get: HEALTH },
  '/metrics': { get: METRICS },
  '/openapi.json': { get: operation('openapi', 'This document', ANY_OBJECT) },
}

/** The API, described by the schemas that validate it. */
export function openApiDocument(): object {
  return {
    openapi: '3.1.0',
    info: { title: 'lastword', version: VERSION, license: { name: 'MIT', identifier: 'MIT' } },
    security: [{ token: [] }, {}],
    paths: PATHS,
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } }, schemas: namedSchemas() },
  }
}
