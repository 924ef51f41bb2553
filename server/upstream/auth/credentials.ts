import { VERSION } from '../../../config/defaults.js'
import { messageOf } from '../../../config/error.js'
import type { Upstream } from '../../../config/upstreams.js'
import { Fault } from '../../../providers/core/fault.js'
import { PROTOCOLS } from '../../../providers/protocols.js'

const USER_AGENT = `lastword/${VERSION}`

/** The headers that open an upstream, and the values in them that must never be shown. */
export interface Credentials {
  headers: Record<string, string>
  secrets: string[]
}

/** Throws a `Fault` if the key file has become unusable. */
export function credentialsFor(upstream: Upstream, key = readKey(upstream)): Credentials {
  const { quirks } = upstream
  const headers: Record<string, string> = {
    'user-agent': USER_AGENT,
    // A compressing server may hold deltas back.
    'accept-encoding': 'identity',
    ...PROTOCOLS[upstream.protocol].headers?.(quirks),
    ...upstream.headers,
  }
  if (key === undefined) return { headers, secrets: upstream.secrets }
  const name = quirks.auth_header.toLowerCase()
  headers[name] = name === 'authorization' ? `Bearer ${key}` : key
  return { headers, secrets: [key, ...upstream.secrets] }
}

function readKey({ key }: Upstream): string | undefined {
  try {
    return key?.read()
  } catch (error) {
    throw new Fault('credentials', `The key is unavailable: ${messageOf(error)}`)
  }
}
