import type { ApiName, Incoming } from '../../providers/core/reading/api.js'
import { invalid, Rejection } from '../../providers/core/rejection.js'
import type { ForwardArguments } from '../calls/request-bytes.js'

/** What a POST asks for. */
export interface Operation {
  /** Its name in logs, metrics and the list of calls. */
  route: string
  api: ApiName
  /** The upstream for a model's name that names none. */
  bareUpstream?: string
  /** Set for a request that generates nothing. */
  forwards?: ForwardArguments[0]
  path?: Incoming['path']
}

export const FIXED_OPERATIONS: Operation[] = [
  { route: '/v1/stream', api: 'native' },
  { route: '/v1/chat/completions', api: 'openai-chat', bareUpstream: 'openai' },
  { route: '/v1/embeddings', api: 'openai-chat', bareUpstream: 'openai', forwards: 'embeddings' },
  { route: '/v1/responses', api: 'openai-responses', bareUpstream: 'openai' },
  { route: '/v1/messages', api: 'anthropic', bareUpstream: 'anthropic' },
  { route: '/v1/messages/count_tokens', api: 'anthropic', bareUpstream: 'anthropic', forwards: 'count' },
]

/** Gemini's routes have the model in their path. */
export const GEMINI_PREFIX = '/v1beta/'
const geminiRoute = (method: string): string => `${GEMINI_PREFIX}models/{model}:${method}`

export const GENERATING_ROUTES = [
  ...FIXED_OPERATIONS.flatMap(({ route, forwards }) => (forwards ? [] : route)),
  ...['streamGenerateContent', 'generateContent'].map(geminiRoute),
]

/** Reads the decoded path after `GEMINI_PREFIX`. The AI SDK leaves out `models/` before a name with a slash. */
export function geminiOperation(rest: string, alt: unknown): Operation | undefined {
  const [, model, method] = /^(?:models\/)?(.+):(streamGenerateContent|generateContent|countTokens)$/s.exec(rest) ?? []
  if (!model || !method) return undefined
  const stream = method === 'streamGenerateContent'
  if (stream && alt !== 'sse') throw invalid('lastword streams only as server-sent events: add ?alt=sse')
  const forwards = method === 'countTokens' ? 'count' : undefined
  return { route: geminiRoute(method), api: 'gemini', bareUpstream: 'gemini', forwards, path: { model, stream } }
}

/** Whose error shape a request gets, also where there is no such route. */
export function apiOfPath(url: string): ApiName {
  if (url.startsWith(GEMINI_PREFIX)) return 'gemini'
  if (url.startsWith('/v1/models')) return 'openai-chat'
  return FIXED_OPERATIONS.find(({ route }) => url.startsWith(route))?.api ?? 'native'
}

/** The query is left out, since Gemini clients may put their key there. */
export function noSuchRoute(method: string, url: string): Rejection {
  const path = url.replace(/\?.*/s, '').slice(0, 200)
  return new Rejection('not_found', `lastword has no route ${method} ${path}. GET /openapi.json lists its routes`)
}
