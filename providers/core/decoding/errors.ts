import { Fault, type FaultFacts } from '../fault.js'
import { type Headers, header } from '../headers.js'
import { dig, isObject, tryParse } from '../json.js'
import { retryAfterMs } from './retry-after.js'

/** Gemini may wrap its error in a list, and vLLM and Mistral mark theirs with `object`. */
export function isError(json: unknown): boolean {
  if (Array.isArray(json)) return Boolean(dig(json[0], 'error'))
  return isObject(json) && (Boolean(json.error) || json.type === 'error' || json.object === 'error')
}

/** An error that the provider reported inside a stream. */
export class ProviderError extends Fault {
  readonly #body: unknown

  constructor(body: unknown) {
    super('provider', 'The upstream reported an error.', readError(body))
    this.#body = body
  }

  /** Decoders know neither the headers nor the time, so the reader adds the wait. `now` is in epoch milliseconds. */
  addRetryAfter(headers: Headers, now: number): void {
    this.facts.retryAfterMs = retryAfterMs(headers, errorIn(this.#body), now)
  }
}

export function httpFault(status: number, headers: Headers, body: string, now: number): Fault {
  return new Fault('http', `The upstream answered ${status}.`, { ...readErrorBody(headers, body, now), status })
}

/** The code, the message and the wait in a reply that is no stream. */
export function readErrorBody(headers: Headers, text: string, now: number): FaultFacts {
  const body = tryParse(text) ?? text
  const { quote, code } = readError(body)
  return {
    quote,
    code: header(headers, 'x-amzn-errortype')?.split(':', 1)[0] || code,
    retryAfterMs: retryAfterMs(headers, errorIn(body), now),
  }
}

/** Errors come nested under `error` or not, and wrapped in a list or not. */
function errorIn(body: unknown): unknown {
  const outer = Array.isArray(body) ? body[0] : body
  const error = dig(outer, 'error')
  return isObject(error) ? error : outer
}

function readError(body: unknown): FaultFacts {
  const error = errorIn(body)
  if (!isObject(error)) return { quote: wording(error), code: null }
  const { code, status, type } = error
  const message = [error.error, error.message ?? error.Message ?? error.detail ?? error.error_description]
  // OpenRouter puts the real cause in `metadata.raw`, and Anthropic tells a spend cap from a rate limit in `details`.
  const causes = [dig(error, 'metadata', 'raw'), dig(error, 'details', 'error_code')]
  // An error of an unknown shape is quoted whole, but never a frame that may hold content beside its error.
  const isBare = !error.error && !('choices' in error) && !('response' in error)
  return {
    quote: wording([wording(message) || (isBare ? error : ''), causes]),
    code: nonEmpty(code) ?? nonEmpty(status) ?? nonEmpty(type) ?? (typeof code === 'number' ? String(code) : null),
  }
}

function nonEmpty(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined
}

/** The strings in a message, which validation errors send as a nested object. */
function wording(value: unknown): string {
  const strings = (node: unknown, depth: number): string[] => {
    if (typeof node === 'string') return node === '' ? [] : [node]
    if (typeof node !== 'object' || node === null || depth === 0) return []
    return Object.values(node).flatMap((child) => strings(child, depth - 1))
  }
  return strings(value, 6).join(' ')
}
