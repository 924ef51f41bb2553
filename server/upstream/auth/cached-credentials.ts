import { Fault } from '../../../providers/core/fault.js'
import { SharedTask } from '../shared-task.js'
import type { CredentialSource, Credentials } from './credentials.js'

export interface CredentialFetcher {
  fetch(signal: AbortSignal): Promise<Credentials>
  /** Drops whatever the fetcher itself has cached. */
  forget?(): void
}

/** Keeps credentials for a while, or until they are refused. Concurrent calls share one refresh. */
export class CachedCredentials implements CredentialSource {
  #kept: Credentials | undefined
  #keptUntil = 0
  #refresh: SharedTask<Credentials> | undefined

  constructor(
    private readonly fetcher: CredentialFetcher,
    private readonly policy: { keepMs: number; refusals: number[] },
  ) {}

  get ready(): Credentials | undefined {
    // The wall clock, since tokens also age while a laptop sleeps.
    return Date.now() < this.#keptUntil ? this.#kept : undefined
  }

  async get(signal: AbortSignal, waitMs?: number): Promise<Credentials> {
    const { ready } = this
    if (ready) return ready
    this.#refresh ??= new SharedTask(
      (shared) => this.#fetch(shared),
      () => {
        this.#refresh = undefined
      },
    )
    if (waitMs === undefined) return this.#refresh.join(signal)
    const late = new AbortController()
    const giveUp = (): void => late.abort(new Fault('credentials', `No credentials came within ${waitMs / 1000} s.`))
    const timer = setTimeout(giveUp, waitMs)
    return this.#refresh.join(AbortSignal.any([signal, late.signal])).finally(() => clearTimeout(timer))
  }

  answered(credentials: Credentials, status: number): void {
    // A late refusal of older credentials says nothing about the ones that are kept now.
    if (credentials !== this.#kept || !this.policy.refusals.includes(status)) return
    this.#kept = undefined
    this.fetcher.forget?.()
  }

  async #fetch(signal: AbortSignal): Promise<Credentials> {
    // The clouds' libraries share a request that is under way and never give it up, so one that hangs would hold
    // every later call too.
    signal.addEventListener('abort', () => this.fetcher.forget?.())
    this.#kept = await this.fetcher.fetch(signal)
    this.#keptUntil = Date.now() + this.policy.keepMs
    return this.#kept
  }
}
