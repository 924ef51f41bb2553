import type { GoogleAuth, GoogleAuthOptions } from 'google-auth-library'
import type { Upstream } from '../../../config/upstreams.js'
import type { CredentialFetcher } from './cached-credentials.js'
import { chainFault } from './chain-fault.js'
import type { Credentials } from './credentials.js'

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform'

/** Access tokens from Application Default Credentials. Google's library renews them before they expire. */
export class GoogleCredentials implements CredentialFetcher {
  #auth: GoogleAuth | undefined

  /** Without `projectId`, the library runs gcloud and asks the metadata server for one. */
  constructor(
    private readonly upstream: Upstream,
    private readonly options: Pick<GoogleAuthOptions, 'projectId' | 'clientOptions'>,
  ) {}

  async fetch(): Promise<Credentials> {
    const { url, secrets } = this.upstream
    const { GoogleAuth } = await import('google-auth-library')
    try {
      this.#auth ??= new GoogleAuth({ ...this.options, scopes: SCOPE })
      const headers = Object.fromEntries(await this.#auth.getRequestHeaders())
      const token = headers.authorization?.replace(/^\S+ /, '')
      if (!token) throw new Error('no token')
      return { url, headers, secrets: [token, ...secrets] }
    } catch (error) {
      // The library keeps the file that it has read, and the user's remedy is a new one.
      this.forget()
      const advice = 'Check GOOGLE_APPLICATION_CREDENTIALS, or run "gcloud auth application-default login".'
      throw chainFault(error, "Google's Application Default Credentials gave no token", advice)
    }
  }

  forget(): void {
    this.#auth = undefined
  }
}
