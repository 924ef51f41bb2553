import assert from 'node:assert/strict'
import t from 'tap'
import { CallerRequest } from '#built/providers/compile'
import { packPart, toCarrier } from '#built/providers/core/encoding/carrier-format'
import { DEFAULT_QUIRKS } from '#built/providers/core/schema/quirks'
import { PROTOCOLS } from '#built/providers/protocols'

export const BIG = '9007199254740993'
export const PNG = 'iVBORw0KGgoAAAANSUhEUg=='
export const FORM = { type: 'object', properties: { city: { type: 'string' } } }

export function targetOf(protocol, more) {
  const quirks = { ...DEFAULT_QUIRKS, ...PROTOCOLS[protocol].quirks }
  return { name: 'up', protocol, origin: `${protocol}@up:443`, quirks, cache: false, looksUp: false, ...more }
}

/** A body is bytes, JSON text, or a value in which the string "BIG" stands for that integer. */
export function requestOf(api, body, headers = {}) {
  const text = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body).replaceAll('"BIG"', BIG)
  const path = api === 'gemini' ? { model: 'up/m', stream: true } : undefined
  return new CallerRequest({ api, body: Buffer.from(text), headers, path })
}

export function compile(api, body, protocol, { target, model = 'm', facts = {}, items = {}, headers } = {}) {
  const to = { target: targetOf(protocol, target), model }
  const compiled = requestOf(api, body, headers).compile(to, facts, items)
  return { ...compiled, text: String(compiled.body), sent: JSON.parse(compiled.body) }
}

/** The signature that lastword would have given a client for these parts from `protocol`'s upstream. */
export function carrierOf(protocol, parts) {
  const tagged = parts.map(({ data, ...part }) =>
    data ? { ...part, replay: { origin: `${protocol}@up:443`, data } } : part,
  )
  return toCarrier(0, tagged.map(packPart))
}

/**
 * Each row's `body` is laid over `base` and compiled for the protocol `to`. The fields in `sent` must be equal to those
 * that are sent, `holds` and `lacks` are searched in the bytes, and `refused` matches the message of a 400.
 */
export function checkRows(api, base, rows) {
  for (const {
    name,
    body,
    to = 'openai-chat',
    sent = {},
    holds = [],
    lacks = [],
    leftOut,
    reply,
    refused,
    ...options
  } of rows) {
    t.test(name, async () => {
      const run = () => compile(api, { ...base, ...body }, to, options)
      if (refused) return assert.throws(run, { code: 'invalid_request', message: refused })
      const got = run()
      for (const [field, value] of Object.entries(sent)) assert.deepEqual(got.sent[field], value)
      for (const text of holds) assert.ok(got.text.includes(text), `${text} is missing from ${got.text}`)
      for (const text of lacks) assert.ok(!got.text.includes(text), `${text} is in ${got.text}`)
      if (reply) assert.deepEqual(got.reply, reply)
      assert.deepEqual(got.leftOut, leftOut ?? [])
    })
  }
}

// What a Chat upstream is sent, which shows a translation most plainly.
export const user = (content) => ({ role: 'user', content })
export const result = (tool_call_id, content) => ({ role: 'tool', tool_call_id, content })
export const declared = (name, more) => ({ type: 'function', function: { name, parameters: FORM, ...more } })
export const calling = (content, ...calls) => ({
  role: 'assistant',
  content,
  tool_calls: calls.map(({ id, name, args = '{}' }) => ({ id, type: 'function', function: { name, arguments: args } })),
})
