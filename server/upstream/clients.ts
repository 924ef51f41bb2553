import { isDeepStrictEqual } from 'node:util'
import type { Proxies } from '../../config/proxies.js'
import type { Upstream } from '../../config/upstreams.js'
import type { startDemo } from '../demo/server.js'
import { CodexAccount } from './auth/codex.js'
import { credentialSourceFor } from './auth/sources.js'
import { UpstreamClient } from './client.js'
import { createDial, type Dial } from './transport/dial.js'

/** The clients of the upstreams that are configured now, and the state that outlives a reload. */
export class UpstreamClients {
  #clients = new Map<string, UpstreamClient>()
  readonly #codexAccounts = new Map<string, CodexAccount>()
  #proxies: Proxies | undefined
  #dial: Dial
  #demo: ReturnType<typeof startDemo> | undefined

  constructor(
    proxies: Proxies | undefined,
    private readonly givenDial?: Dial,
  ) {
    this.#proxies = proxies
    this.#dial = givenDial ?? createDial(proxies)
  }

  /** At start and on each reload. An unchanged upstream keeps its client, and open calls go on using retired ones. */
  use(upstreams: Map<string, Upstream>, proxies: Proxies | undefined): Map<string, UpstreamClient> {
    const earlier = this.#clients
    const sameProxies = isDeepStrictEqual(proxies, this.#proxies)
    if (!sameProxies) this.#dial = this.givenDial ?? createDial(proxies)
    this.#proxies = proxies
    this.#clients = new Map()
    for (const [name, upstream] of upstreams) {
      const client = earlier.get(name)
      const isUnchanged = client && sameProxies && isDeepStrictEqual(client.upstream, upstream)
      this.#clients.set(name, isUnchanged ? client : this.#createClient(upstream))
    }
    for (const [name, client] of earlier) {
      if (this.#clients.get(name) !== client) client.pool.close()
      if (!upstreams.has(name)) this.#codexAccounts.delete(name)
    }
    return this.#clients
  }

  async close(): Promise<void> {
    for (const client of this.#clients.values()) client.pool.close()
    await (await this.#demo)?.close()
  }

  #createClient(upstream: Upstream): UpstreamClient {
    const { name, auth } = upstream
    if (auth.kind !== 'codex') {
      const credentials = credentialSourceFor(upstream, auth, () => this.#startDemo())
      return new UpstreamClient(upstream, this.#dial, credentials)
    }
    const account = this.#codexAccounts.get(name) ?? new CodexAccount()
    this.#codexAccounts.set(name, account)
    account.configure(auth)
    return new UpstreamClient(upstream, this.#dial, { get: () => account.credentials(upstream, auth) }, account.places)
  }

  #startDemo(): ReturnType<typeof startDemo> {
    this.#demo ??= import('../demo/server.js')
      .then(({ startDemo }) => startDemo())
      .catch((error) => {
        this.#demo = undefined
        throw error
      })
    return this.#demo
  }
}
