import { resolveUpstream, type Upstream } from '../../config/upstreams.js'
import { dig, tryParse } from '../../providers/core/json.js'
import { type FakeRequest, jsonReply, type Playback } from './fake.js'
import { MODELS } from './models.js'
import { WIRE_FORMATS, type WireName } from './wire/index.js'

const UPSTREAMS: Record<string, WireName> = {
  demo: 'openai-chat',
  'demo-responses': 'openai-responses',
  'demo-anthropic': 'anthropic',
  'demo-gemini': 'gemini',
}

const ENDPOINTS: [RegExp, WireName][] = [
  [/\/chat\/completions$/, 'openai-chat'],
  [/\/responses$/, 'openai-responses'],
  [/\/messages$/, 'anthropic'],
  [/:streamGenerateContent$/, 'gemini'],
]

/** The upstreams that lead to the demo provider at `url`, one for each wire format. */
export function demoUpstreams(url: string): Upstream[] {
  return Object.entries(UPSTREAMS).map(([name, protocol]) => ({
    ...resolveUpstream(name, { protocol, base_url: url }, { env: {}, folder: '.' }),
    listed: name === 'demo',
    direct: true,
  }))
}

export function wireNameOf(url: string): WireName | undefined {
  return ENDPOINTS.find(([pattern]) => pattern.test(url.replace(/\?.*/, '')))?.[1]
}

/** The path chooses the wire format, and the model chooses what happens. */
export function answerAsDemo({ method, url, body }: FakeRequest): Playback {
  const [path = ''] = url.split('?')
  if (method === 'GET' && path.includes('/models'))
    return jsonReply(200, path.endsWith('/models') ? catalogue() : LIMITS)
  const format = wireNameOf(url)
  const wire = WIRE_FORMATS[format ?? 'openai-chat']
  const refuse = (status: number, code: string, message: string): Playback =>
    jsonReply(status, wire.errorBody(status, code, message))
  if (!format) return refuse(404, 'not_found', 'The demo has no such endpoint.')

  const json = tryParse(body)
  if (format !== 'gemini' && dig(json, 'stream') !== true)
    return refuse(400, 'invalid_request', 'The demo only streams.')
  const model = String(/\/models\/([^/]*):/.exec(path)?.[1] ?? dig(json, 'model'))
  const demo = Object.hasOwn(MODELS, model) ? MODELS[model] : undefined
  if (!demo) return refuse(404, 'model_not_found', `The demo's models are: ${Object.keys(MODELS).join(', ')}.`)
  const last = [dig(json, 'messages') ?? dig(json, 'input') ?? dig(json, 'contents')].flat().at(-1)
  const hasResult = /"(tool_call_id|function_call_output|tool_result|functionResponse)"/.test(
    JSON.stringify(last) ?? '',
  )
  return demo.play({ wire, model, hasResult })
}

const LIMITS = { max_tokens: 4096, outputTokenLimit: 4096 }

/** One body that clients of every protocol can read. */
function catalogue(): object {
  const ids = Object.keys(MODELS)
  return {
    object: 'list',
    data: ids.map((id) => ({ id, object: 'model', type: 'model' })),
    models: ids.map((id) => ({ name: `models/${id}` })),
  }
}
