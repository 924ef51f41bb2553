import { type BaseUrl, querySecrets } from './base-url.js'
import { SetupError } from './error.js'
import type { UpstreamEntry } from './upstream-schema.js'

/** Shorter values are not worth hiding, and hiding them would garble messages. */
const MIN_SECRET_LENGTH = 8

/** These describe the application, and errors and answers may well repeat their values. Any other may be a credential. */
const LABEL_HEADER = /(^|-)(referer|title|beta|version|user-agent)$/

const TRANSPORT_HEADERS = ['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade']

export function readHeaders(at: string, entry: UpstreamEntry): Record<string, string> {
  const headers = Object.entries(entry.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const)
  const bad = headers.find(([name]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || TRANSPORT_HEADERS.includes(name))
  if (bad) throw new SetupError(`${at}.headers cannot set ${JSON.stringify(bad[0])}`)
  return Object.fromEntries(headers)
}

export function secretsIn(headers: Record<string, string>, url: BaseUrl): string[] {
  // A value may be a scheme and then a key, as in "Bearer …".
  const values = Object.entries(headers).flatMap(([name, value]) =>
    LABEL_HEADER.test(name) ? [] : [value, value.slice(value.indexOf(' ') + 1)],
  )
  return [...new Set([...values, ...querySecrets(url)])].filter(({ length }) => length >= MIN_SECRET_LENGTH)
}
