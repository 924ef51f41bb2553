import { createHash } from 'node:crypto'
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { defaultProvider } from '@aws-sdk/credential-provider-node'
import { pathUnder } from '../../../config/base-url.js'
import type { Upstream } from '../../../config/upstreams.js'
import type { Outgoing } from '../transport/exchange.js'
import type { CredentialFetcher } from './cached-credentials.js'
import { chainFault } from './chain-fault.js'
import type { Credentials } from './credentials.js'

const HASH_SLICE_BYTES = 1 << 20

type Chain = ReturnType<typeof defaultProvider>

/** Keys from AWS's own credential chain, which renews them before they expire, and SigV4 signatures by them. */
export class AwsCredentials implements CredentialFetcher {
  #chain: Chain | undefined

  constructor(
    private readonly upstream: Upstream,
    private readonly region: string,
  ) {}

  async fetch(): Promise<Credentials> {
    const { url, secrets } = this.upstream
    const [{ default: aws4 }, keys] = await Promise.all([import('aws4'), this.#keys()])
    const { host } = new URL(url.origin)
    const service = host.startsWith('bedrock-mantle.') ? 'bedrock-mantle' : 'bedrock'
    const sign = async ({ endpoint, body }: Outgoing): Promise<Record<string, string>> => {
      const headers = { host, 'x-amz-content-sha256': await sha256(body ?? Buffer.alloc(0)) }
      const request = { method: body ? 'POST' : 'GET', path: pathUnder(url, endpoint), headers }
      const signed = aws4.sign({ ...request, service, region: this.region }, keys).headers ?? {}
      return Object.fromEntries(Object.entries(signed).map(([name, value]) => [name.toLowerCase(), String(value)]))
    }
    const own = [keys.secretAccessKey, keys.sessionToken ?? [], keys.accessKeyId].flat()
    return { url, headers: {}, secrets: [...own, ...secrets], sign }
  }

  forget(): void {
    this.#chain = undefined
  }

  async #keys(): ReturnType<Chain> {
    const { defaultProvider } = await import('@aws-sdk/credential-provider-node')
    try {
      // Without `ignoreCache`, the library would never see a profile that has been rewritten.
      this.#chain ??= defaultProvider({ ignoreCache: true, parentClientConfig: { region: this.region } })
      return await this.#chain()
    } catch (error) {
      const advice = 'Run "aws sts get-caller-identity" as the same user to see why, or "aws sso login".'
      throw chainFault(error, "AWS's credential chain gave no keys", advice)
    }
  }
}

/** Hashes in slices, so that a large body holds up no other stream. */
async function sha256(body: Buffer): Promise<string> {
  const hash = createHash('sha256')
  for (let at = 0; at < body.length; at += HASH_SLICE_BYTES) {
    if (at > 0) await nextTurn()
    hash.update(body.subarray(at, at + HASH_SLICE_BYTES))
  }
  return hash.digest('hex')
}
