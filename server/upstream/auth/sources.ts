import { messageOf } from '../../../config/error.js'
import { readSecret, type Secret } from '../../../config/secret.js'
import type { Auth, CodexSettings } from '../../../config/upstream-auth.js'
import type { Upstream } from '../../../config/upstreams.js'
import { Fault } from '../../../providers/core/fault.js'
import { AwsCredentials } from './aws.js'
import { CachedCredentials } from './cached-credentials.js'
import { type CredentialSource, type Credentials, keyCredentials } from './credentials.js'
import { GoogleCredentials } from './google.js'
import { runKeyCommand } from './key-command.js'

const COMMAND_KEEP_MS = 5 * 60_000
/** The clouds' libraries know when their tokens expire, and renew them minutes before, so they are asked often. */
const CHAIN_KEEP_MS = 10_000

export type DemoAddress = () => Promise<{ url: string; key: string }>

/** The source for any upstream but Codex, whose account has a life of its own. */
export function credentialSourceFor(
  upstream: Upstream,
  auth: Exclude<Auth, CodexSettings>,
  demo: DemoAddress,
): CredentialSource {
  switch (auth.kind) {
    case 'none':
      return fixed({ url: upstream.url, headers: {}, secrets: upstream.secrets })
    case 'key':
      if ('value' in auth.key) return fixed(keyCredentials(upstream, auth.key.value))
      return { get: async () => keyCredentials(upstream, await readKey(auth.key)) }
    case 'command': {
      const fetch = async (signal: AbortSignal): Promise<Credentials> =>
        keyCredentials(upstream, await runKeyCommand(auth.command, auth.folder, signal))
      return new CachedCredentials({ fetch }, { keepMs: COMMAND_KEEP_MS, refusals: [401] })
    }
    case 'aws':
      // AWS answers an expired or unknown key with 403.
      return new CachedCredentials(new AwsCredentials(upstream, auth.region), {
        keepMs: CHAIN_KEEP_MS,
        refusals: [401, 403],
      })
    case 'google':
      return new CachedCredentials(new GoogleCredentials(upstream, { projectId: auth.project }), {
        keepMs: CHAIN_KEEP_MS,
        refusals: [401],
      })
    case 'demo':
      return { get: async () => demoCredentials(upstream, await demo()) }
  }
}

function fixed(credentials: Credentials): CredentialSource {
  return { ready: credentials, get: async () => credentials }
}

async function readKey(key: Secret): Promise<string> {
  try {
    return await readSecret(key)
  } catch (error) {
    throw new Fault('credentials', `The key is unavailable: ${messageOf(error)}`)
  }
}

function demoCredentials(upstream: Upstream, demo: { url: string; key: string }): Credentials {
  return keyCredentials({ ...upstream, url: { ...upstream.url, origin: demo.url } }, demo.key)
}
