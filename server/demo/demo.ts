import { dig, tryParse } from '../../providers/core/json.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import { type FakeRequest, jsonReply, type Playback, refusal } from './fake.js'
import { DEMO_FORMATS, type WireName, wireNameOf } from './formats.js'
import { LOOKUPS } from './lookups.js'
import { type DemoModel, MODELS } from './models.js'
import { bodyOf, framesOf, type Script } from './script.js'

const PACE_MS = 25
const TOOL_RESULT = /"(tool_call_id|function_call_output|tool_result|functionResponse|toolResult)"/

/** The path chooses the wire format, and the model chooses what happens. */
export function answerAsDemo({ method, url, body }: FakeRequest): Playback {
  const [path = ''] = url.split('?')
  const json = tryParse(body)
  const lookup = LOOKUPS.find((endpoint) => endpoint.method === method && endpoint.path.test(path))
  if (lookup) return jsonReply(200, lookup.reply(json))
  const wire = wireNameOf(path)
  if (!wire) return refusal(404, 'The demo has no such endpoint.')

  const inPath = DEMO_FORMATS[wire].endpoint.exec(path)?.groups
  const name = inPath?.model ?? dig(json, 'model')
  const model = typeof name === 'string' && Object.hasOwn(MODELS, name) ? MODELS[name] : undefined
  if (!model) {
    const message = `The demo's models are: ${Object.keys(MODELS).join(', ')}.`
    return httpError(wire, { status: 404, code: 'model_not_found', message })
  }
  const streams = inPath ? inPath.stream !== undefined : dig(json, 'stream') === true
  if (model.error && !(streams && model.parts.length > 0)) return httpError(wire, model.error)
  const script = scriptOf(model, String(name), json)
  return streams ? asStream(wire, model, script) : asBody(wire, model, script)
}

function httpError(wire: WireName, error: NonNullable<DemoModel['error']>): Playback {
  const format = DEMO_FORMATS[wire]
  return jsonReply(error.status, format.errorBody(error), { ...format.errorHeaders?.(error), ...error.headers })
}

function scriptOf(model: DemoModel, name: string, request: unknown): Script {
  const history = [dig(request, 'messages') ?? dig(request, 'input') ?? dig(request, 'contents')].flat()
  const lastAnswer = history.findLastIndex(
    (item) => ['assistant', 'model'].includes(dig(item, 'role') as string) || dig(item, 'type') === 'function_call',
  )
  // Agents put reminders of their own after a result.
  const hasResult = model.afterResult && TOOL_RESULT.test(JSON.stringify(history.slice(lastAnswer + 1)))
  // Agents also merge messages and calls that have the same id, so each turn gets its own.
  const suffix = lastAnswer < 0 ? '' : `_${lastAnswer}`
  const parts = (hasResult && model.afterResult) || model.parts
  return {
    id: `demo${suffix}`,
    model: name,
    parts: parts.map((part) => (part.type === 'tool_call' ? { ...part, id: part.id + suffix } : part)),
    stop: model.stop ?? 'finished',
    includeUsage: dig(request, 'stream_options', 'include_usage') === true,
    error: model.error,
  }
}

function asStream(wire: WireName, { cut, silenceMs, ending }: DemoModel, script: Script): Playback {
  const frames = framesOf(wire, script)
  if (cut) {
    const [{ bytes } = { bytes: Buffer.alloc(0) }] = frames.splice(frames.findLastIndex((frame) => frame[cut.at]))
    frames.push({ bytes: bytes.subarray(0, cut.keeps?.(bytes.length) ?? 0) })
  }
  return {
    headers: { 'content-type': PROTOCOLS[wire].framing.contentType },
    chunks: frames.map(({ bytes, delta }, at) => ({ bytes, waitMs: (at === 0 && silenceMs) || (delta ? PACE_MS : 0) })),
    ending,
  }
}

/** A body has no frames, so every kind of cut leaves half of its JSON. */
function asBody(wire: WireName, { cut, silenceMs, ending }: DemoModel, script: Script): Playback {
  const body = bodyOf(wire, script)
  return {
    headers: { 'content-type': 'application/json' },
    waitMs: silenceMs,
    chunks: ending === 'hang' ? [] : [{ bytes: cut ? body.subarray(0, body.length >> 1) : body }],
    ending,
  }
}
