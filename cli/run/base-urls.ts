import { parseHttpUrl } from '../../config/base-url.js'
import type { Environment } from '../../config/secret.js'
import { resolveUpstream, type Upstream } from '../../config/upstreams.js'
import { DIALECTS } from '../../providers/dialects.js'
import { SDKS } from './environment.js'

/**
 * A user whose SDK is set to a company's proxy has a key for that proxy, and prompts that may go nowhere else. The
 * command's base URL is about to be replaced, so the upstream that takes over its key takes over that URL too.
 */
export function withOwnBaseUrls(upstreams: Map<string, Upstream>, env: Environment): Map<string, Upstream> {
  return new Map([...upstreams].map(([name, upstream]) => [name, withOwnBaseUrl(upstream, env)]))
}

function withOwnBaseUrl(upstream: Upstream, env: Environment): Upstream {
  const { name, protocol, auth } = upstream
  const sdk = SDKS.find(({ keyVariable }) => auth.kind === 'key' && auth.key.source === `$${keyVariable}`)
  const variable = sdk?.urlVariables.find((candidate) => env[candidate]?.trim())
  if (!sdk || !variable || !DIALECTS[sdk.dialect]?.url.startsWith(`${upstream.url.origin}/`)) return upstream
  const base_url = parseHttpUrl(env[variable] ?? '', `$${variable}`).href
  const { url, origin, secrets } = resolveUpstream(name, { protocol, base_url }, { env, folder: '.' })
  return { ...upstream, url, origin, secrets: [...upstream.secrets, ...secrets] }
}
