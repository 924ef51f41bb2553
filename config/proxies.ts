import { SetupError } from './error.js'
import type { Environment } from './secret.js'

export interface Proxies {
  httpProxy: string
  httpsProxy: string
  noProxy: string
}

/** The usual proxy variables, in either case. Throws a `SetupError` for a proxy that could never work. */
export function readProxies(env: Environment): Proxies | undefined {
  const spelling = (name: string): string => (env[name.toLowerCase()] ? name.toLowerCase() : name)
  const read = (name: string): string => env[spelling(name)]?.trim() ?? ''
  const proxy = (name: string): string => read(name) && proxyUrl(read(name), spelling(name))
  const proxies = { httpProxy: proxy('HTTP_PROXY'), httpsProxy: proxy('HTTPS_PROXY'), noProxy: read('NO_PROXY') }
  return proxies.httpProxy || proxies.httpsProxy ? proxies : undefined
}

/** The messages leave the value out, since it may hold a password. */
function proxyUrl(value: string, variable: string): string {
  const text = value.includes('://') ? value : `http://${value}`
  const scheme = URL.parse(text)?.protocol
  if (scheme === 'http:' || scheme === 'https:') return text
  if (!scheme) throw new SetupError(`${variable} is not a URL`)
  const kind = scheme.startsWith('socks') ? 'a SOCKS proxy' : 'a kind of proxy'
  throw new SetupError(`${variable} names ${kind}, which lastword cannot use: give an http:// or https:// proxy`)
}
