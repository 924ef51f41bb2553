import { DEFAULT_QUIRKS } from '#built/providers/core/schema/quirks'
import { readRequest } from '#built/providers/core/schema/request'
import { DIALECTS } from '#built/providers/dialects'
import { PROTOCOLS } from '#built/providers/protocols'
import { buildRequest } from '#built/providers/request-body'
import { assertHas, read, target } from './decoding.js'

export const HI = { role: 'user', content: 'Hi' }
export const SCHEMA = {
  type: 'object',
  properties: { n: { type: 'integer' } },
  required: ['n'],
  additionalProperties: false,
}
export const tools = [{ name: 'f', parameters: SCHEMA }]
export const image = { type: 'image', url: 'data:image/png;base64,AAAA' }
export const pdf = { type: 'file', url: 'data:application/pdf;base64,BBBB', name: 'a.pdf' }
export const calling = (id, args = '{}', replay = undefined) => ({
  role: 'assistant',
  content: [{ type: 'tool_call', id, name: 'f', arguments: args, replay }],
})
export const result = (tool_call_id, content = 'ok', more = {}) => ({ role: 'tool', tool_call_id, content, ...more })
export const system = (content) => ({ role: 'system', content })
export const assistant = (content) => ({ role: 'assistant', content })
export const user = (...content) => ({ messages: [{ role: 'user', content }] })
export const FAILED_WITH_IMAGE = {
  messages: [HI, calling('c'), result('c', [{ type: 'text', text: 'bad' }, image], { is_error: true })],
}

/** Spread into a request, these make it the Chat route's, or that of a route beside it. */
export const CHAT_ROUTE = { translation: { lenient: false } }
export const AGENT = { translation: { lenient: true } }

/** Replay data whose origin is the upstream that `built` uses. */
export const replayOf = (protocol, data) => ({ origin: target(protocol).origin, data })

export function built(protocol, request, options = {}) {
  const { dialect, model = 'm', host, upstream } = options
  const row = DIALECTS[dialect]
  const quirks = {
    ...DEFAULT_QUIRKS,
    ...PROTOCOLS[protocol].quirks,
    ...row?.quirks,
    ...row?.quirksOn?.[protocol],
    ...options.quirks,
  }
  const to = { ...target(protocol, {}, host), quirks, cache: false, looksUp: true, ...upstream }
  const whole = { model: `up/${model}`, messages: [HI], ...request }
  return buildRequest(whole.translation ? whole : readRequest(whole), { target: to, model }, options.facts)
}

/** The request that sends back the answer in `wire`, with a result for each of its calls. */
export function after(protocol, wire, next = [{ role: 'user', content: 'Go on' }]) {
  const { content } = read(protocol, wire)
  const results = content.filter(({ type }) => type === 'tool_call').map(({ id }) => result(id))
  return { tools, messages: [HI, { role: 'assistant', content }, ...(results.length > 0 ? results : next)] }
}

/**
 * A row has a `request`, the options of `built`, and either a pattern that it is `refused` with, or fields that are
 * `sent`, what is `leftOut` and what else it `yields`. Building twice gives the same bytes, and changes no request.
 */
export function testBodies(t, protocol, rows) {
  for (const { name, request, refused, sent = {}, leftOut = [], yields, ...options } of rows) {
    const build = () => built(options.protocol ?? protocol, request, options)
    if (refused) {
      t.throws(build, { code: 'invalid_request', message: refused }, name)
      continue
    }
    t.doesNotThrow(() => {
      const before = JSON.stringify(request)
      const outcome = build()
      assertHas(JSON.parse(outcome.body), sent, 'sent')
      assertHas(outcome, { leftOut, ...yields }, 'outcome')
      assertHas([String(build().body), JSON.stringify(request)], [String(outcome.body), before], 'again')
    }, name)
  }
}
