import type { BaseUrl } from '../../../config/base-url.js'
import { VERSION } from '../../../config/defaults.js'
import type { Upstream } from '../../../config/upstreams.js'
import { PROTOCOLS } from '../../../providers/protocols.js'
import type { Outgoing } from '../transport/exchange.js'

const USER_AGENT = `lastword/${VERSION}`

/** What opens an upstream. */
export interface Credentials {
  url: BaseUrl
  /** With names in lower case. They win over all others. */
  headers: Record<string, string>
  /** The values that must never be shown. */
  secrets: string[]
  /** The further headers that sign one request. */
  sign?(request: Outgoing): Promise<Record<string, string>>
}

export interface CredentialSource {
  /** Set while the credentials can be had without waiting. */
  readonly ready?: Credentials | undefined
  /** Rejects with a `Fault` that holds no secret. `waitMs` is for the sources that could take for ever. */
  get(signal: AbortSignal, waitMs?: number): Promise<Credentials>
  /** Hears the status of each HTTP error, so that credentials which were refused are not kept. */
  answered?(credentials: Credentials, status: number): void
}

export function keyCredentials({ url, quirks, secrets }: Upstream, key: string): Credentials {
  const name = quirks.auth_header.toLowerCase()
  return { url, headers: { [name]: name === 'authorization' ? `Bearer ${key}` : key }, secrets: [key, ...secrets] }
}

/** A request with all its headers but the signature's. The config file's win over the request's own. */
export function authorize(upstream: Upstream, credentials: Credentials, request: Omit<Outgoing, 'url'>): Outgoing {
  const headers: Record<string, string> = {
    'user-agent': USER_AGENT,
    // A compressing server may hold deltas back.
    'accept-encoding': 'identity',
  }
  if (request.body) headers['content-type'] = 'application/json'
  Object.assign(headers, PROTOCOLS[upstream.protocol].headers?.(upstream.quirks), request.headers)
  for (const [name, value] of Object.entries(upstream.headers)) {
    // A beta header is a list, and the body may depend on the caller's entries in it.
    headers[name] = name.endsWith('-beta') && headers[name] ? `${value},${headers[name]}` : value
  }
  Object.assign(headers, credentials.headers)
  return { url: credentials.url, endpoint: request.endpoint, headers, body: request.body }
}
