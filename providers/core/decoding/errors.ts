import { Fault, type FaultFacts } from '../fault.js'
import { dig, isObject, tryParse } from '../json.js'

export type Headers = Record<string, string | string[] | undefined>

export function header(headers: Headers, name: string): string | undefined {
  const value = headers[name]
  return Array.isArray(value) ? value[0] : value
}

/** An error that the provider reported inside a stream. `now` is the time in epoch milliseconds. */
export function providerFault(body: unknown, now?: number): Fault {
  return new Fault('provider', 'The provider reported an error.', readError(body, now))
}

export function httpFault(status: number, headers: Headers, body: string, now: number): Fault {
  const facts = readError(tryParse(body) ?? body, now)
  const retryAfterMs = retryAfter(headers, now) ?? facts.retryAfterMs
  return new Fault('http', `The upstream answered ${status}.`, { ...facts, status, retryAfterMs })
}

/** Every provider's error shape: nested under `error` or not, wrapped in a list or not, or plain text. */
function readError(body: unknown, now?: number): FaultFacts {
  const outer = Array.isArray(body) ? body[0] : body
  const error = dig(outer, 'error') || outer
  if (!isObject(error)) return { quote: wording(error), code: nonEmpty(dig(outer, 'code')) }
  const { code, status, type } = error
  // OpenRouter puts the real cause in `metadata.raw`.
  const quotes = [error.message ?? error.detail, dig(error, 'metadata', 'raw')].map(wording)
  return {
    quote: quotes.join(' ').trim(),
    code: nonEmpty(code) ?? nonEmpty(status) ?? nonEmpty(type) ?? (typeof code === 'number' ? String(code) : null),
    retryAfterMs: geminiDelay(error.details) ?? codexDelay(error.resets_at, now),
  }
}

function nonEmpty(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined
}

/** The strings in a message, which validation errors send as a nested object. */
function wording(value: unknown): string {
  const strings = (node: unknown, depth: number): string[] => {
    if (typeof node === 'string') return [node]
    if (typeof node !== 'object' || node === null || depth === 0) return []
    return Object.values(node).flatMap((child) => strings(child, depth - 1))
  }
  return strings(value, 5).join(' ')
}

function retryAfter(headers: Headers, now: number): number | undefined {
  const value = header(headers, 'retry-after') ?? ''
  const date = /[a-z]{3}/i.test(value) ? Date.parse(value) : Number.NaN
  return decimal(header(headers, 'retry-after-ms'), 1) ?? decimal(value, 1000) ?? delay(date - now)
}

function geminiDelay(details: unknown): number | undefined {
  const delays = Array.isArray(details) ? details.map((detail) => nonEmpty(dig(detail, 'retryDelay'))) : []
  return decimal(delays.find(Boolean)?.replace(/s$/, ''), 1000)
}

function codexDelay(resetsAt: unknown, now?: number): number | undefined {
  return typeof resetsAt === 'number' && now !== undefined ? delay(resetsAt * 1000 - now) : undefined
}

function decimal(text: string | undefined, unitMs: number): number | undefined {
  return text && /^\d+(\.\d+)?$/.test(text.trim()) ? delay(Number(text) * unitMs) : undefined
}

function delay(ms: number): number | undefined {
  return Number.isSafeInteger(Math.round(ms)) ? Math.max(0, Math.round(ms)) : undefined
}
