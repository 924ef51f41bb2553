import type { Dialect } from '../providers/core/protocol.js'
import type { ProtocolName } from '../providers/core/schema/events.js'
import { PROTOCOLS } from '../providers/protocols.js'
import { SetupError } from './error.js'

const PUBLIC_PARAMETERS = new Set(['alt', 'api-version', 'limit', 'pageSize'])

export interface BaseUrl {
  origin: string
  /** With the API version, and without a trailing slash. */
  path: string
  query: string
}

/** Reads a base URL as the provider's own SDK would, and supplies the version where it is missing. */
export function readBaseUrl(text: string, setting: string, protocol: ProtocolName, dialect: Dialect): BaseUrl {
  const url = parseHttpUrl(text, setting)
  return { origin: url.origin, path: versionedPath(url, protocol, dialect), query: url.search.slice(1) }
}

export function parseHttpUrl(text: string, setting: string): URL {
  const url = URL.parse(text)
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new SetupError(`${setting} must be a URL that starts with http:// or https://`)
  }
  if (url.username || url.password) throw new SetupError(`${setting} must not hold a password; use headers instead`)
  return url
}

/** A URL's path without a trailing slash, and without the endpoint if it is the URL of a whole one. */
export function basePathOf(url: URL): string {
  const path = url.pathname.replace(/\/+$/, '')
  const endpoints = Object.values(PROTOCOLS).map((protocol) => protocol.path(''))
  const endpoint = endpoints.find((ending) => path.endsWith(ending))
  return endpoint ? path.slice(0, -endpoint.length) : path
}

function versionedPath(url: URL, protocol: ProtocolName, dialect: Dialect): string {
  const path = basePathOf(url)
  const namesEndpoint = url.pathname.slice(path.length).replaceAll('/', '') !== ''
  if (namesEndpoint) return path
  const known = new URL(dialect.url)
  const knownPath = known.pathname.replace(/\/$/, '')
  if ((url.host === known.host || dialect.urlVariable) && `${knownPath}/`.startsWith(`${path}/`)) return knownPath
  const { version, isWholeBasePath } = PROTOCOLS[protocol]
  return isWholeBasePath(path) || !version ? path : `${path}/${version}`
}

/** The request target for an endpoint, which may have a query of its own. */
export function pathUnder({ path, query }: BaseUrl, endpoint: string): string {
  return query ? `${path}${endpoint}${endpoint.includes('?') ? '&' : '?'}${query}` : path + endpoint
}

/** The URL with its query values hidden, since some gateways take a key there. */
export function shownUrl(base: BaseUrl, endpoint = ''): string {
  const hide = (pair: string, start: string, name: string): string =>
    PUBLIC_PARAMETERS.has(name) ? pair : `${start}${name}=redacted`
  return base.origin + pathUnder(base, endpoint).replace(/([?&])([^=&]*)=[^&]*/g, hide)
}

export function querySecrets({ query }: BaseUrl): string[] {
  return [...new URLSearchParams(query)].flatMap(([name, value]) => (PUBLIC_PARAMETERS.has(name) ? [] : value))
}
