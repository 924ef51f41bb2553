import { Semaphore } from '../../../config/semaphore.js'
import type { CodexSettings } from '../../../config/upstream-auth.js'
import type { Upstream } from '../../../config/upstreams.js'
import { checkLogin, readLogin } from './codex-login.js'
import { type Credentials, keyCredentials } from './credentials.js'

/** One upstream's use of a Codex login: the account that it is pinned to, and its few places for calls. */
export class CodexAccount {
  readonly places = new Semaphore(0)
  /** The account that was seen first, or that the settings last named. */
  #pinned: string | undefined
  #authFile: string | undefined

  /** Takes the settings, at start and after a reload. The pin and the open calls' places stay. */
  configure({ authFile, fingerprint, maxConcurrent }: CodexSettings): void {
    this.#pinned = fingerprint ?? (authFile === this.#authFile ? this.#pinned : undefined)
    this.#authFile = authFile
    this.places.resize(maxConcurrent)
  }

  /** Reads the login anew. Throws a `Fault`. */
  async credentials(upstream: Upstream, settings: CodexSettings): Promise<Credentials> {
    const login = await readLogin(settings.authFile)
    // A call that began before a reload may still name the earlier file, and must not pin its account.
    const isCurrent = settings.authFile === this.#authFile
    if (isCurrent) this.#pinned ??= login.fingerprint
    checkLogin(login, isCurrent ? this.#pinned : settings.fingerprint)
    const { url, headers, secrets } = keyCredentials(upstream, login.accessToken)
    headers['chatgpt-account-id'] = login.accountId
    headers.originator = settings.originator
    if (login.residency) headers['x-openai-internal-codex-residency'] = login.residency
    return { url, headers, secrets: [...secrets, login.accountId] }
  }
}
