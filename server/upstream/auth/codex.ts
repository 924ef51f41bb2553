import type { CodexSettings, Upstream } from '../../../config/upstreams.js'
import { checkLogin, readLogin } from './codex-login.js'
import { type Credentials, credentialsFor } from './credentials.js'

/** One upstream's use of a Codex login: the account that it is pinned to, and its few places for calls. */
export class CodexAuth {
  #fingerprint: string | undefined
  #free: number
  readonly #waiting = new Set<() => void>()

  constructor(
    private readonly upstream: Upstream,
    private readonly settings: CodexSettings,
  ) {
    this.#fingerprint = settings.fingerprint
    this.#free = settings.maxConcurrent
  }

  /** Resolves when the call has a place. `signal` gives the place back, or leaves the queue. */
  takePlace(signal: AbortSignal): Promise<void> {
    return new Promise((admit, leave) => {
      signal.addEventListener('abort', () => {
        if (this.#waiting.delete(admit)) leave(signal.reason)
        else this.#passOn()
      })
      this.#waiting.add(admit)
      if (this.#free === 0) return
      this.#free--
      this.#passOn()
    })
  }

  /** Reads the login anew. Throws a `Fault`. */
  async credentials(): Promise<Credentials> {
    const login = await readLogin(this.settings.authFile)
    this.#fingerprint ??= login.fingerprint
    checkLogin(login, this.#fingerprint)
    const { accessToken, accountId } = login
    const { headers, secrets } = credentialsFor(this.upstream, accessToken)
    return {
      headers: { ...headers, 'chatgpt-account-id': accountId, originator: this.settings.originator },
      secrets: [...secrets, accountId],
    }
  }

  #passOn(): void {
    const [next] = this.#waiting
    if (!next) this.#free++
    else if (this.#waiting.delete(next)) next()
  }
}
