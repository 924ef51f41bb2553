import { createHash } from 'node:crypto'
import { messageOf } from '../../../config/error.js'
import { readSecretFile } from '../../../config/secret-file.js'
import { Fault } from '../../../providers/core/fault.js'
import { dig, tryParse } from '../../../providers/core/json.js'

const READ_ATTEMPTS = 2
const AUTH_CLAIM = 'https://api.openai.com/auth'

/** What a call needs from the Codex CLI's login. The refresh token and the id token are never kept. */
export interface Login {
  accessToken: string
  accountId: string
  /** Names the account without showing its id. */
  fingerprint: string
  /** The region that the workspace is pinned to, if it is. */
  residency: string | undefined
  /** Epoch milliseconds. */
  expiresAt: number | undefined
}

function credentialsFault(code: string, detail: string): Fault {
  return new Fault('credentials', detail, { code })
}

/** Reads `auth.json` while the Codex CLI may be rewriting it. Throws a `Fault` that quotes nothing from the file. */
export async function readLogin(path: string): Promise<Login> {
  for (let attempt = 1; ; attempt++) {
    try {
      return parseLogin(await readSecretFile(path))
    } catch (error) {
      if (attempt < READ_ATTEMPTS) continue
      const advice = 'Run "codex login", with cli_auth_credentials_store = "file" if Codex uses the keyring.'
      throw credentialsFault('auth_storage_unavailable', `Cannot use ${path}: ${messageOf(error)}. ${advice}`)
    }
  }
}

/** Throws a `Fault` unless the login is the pinned account's, and still valid. */
export function checkLogin({ fingerprint, expiresAt }: Login, pinned = fingerprint): void {
  if (fingerprint !== pinned) {
    const advice = 'Run "codex login" with that account, or set account_fingerprint to the new one.'
    throw credentialsFault('account_changed', `Codex is logged in as ${fingerprint}, not ${pinned}. ${advice}`)
  }
  if (expiresAt !== undefined && expiresAt <= Date.now()) {
    throw credentialsFault('token_expired', 'The Codex token has expired. Run "codex" to refresh it, or "codex login".')
  }
}

function parseLogin(text: string): Login {
  const json = tryParse(text)
  if (json === undefined) throw new Error('it is not valid JSON')
  const accessToken = dig(json, 'tokens', 'access_token')
  if ((dig(json, 'auth_mode') ?? 'chatgpt') !== 'chatgpt' || !isHeaderWord(accessToken)) {
    throw new Error('it holds no ChatGPT login')
  }
  const claims = tryParse(Buffer.from(accessToken.split('.')[1] ?? '', 'base64url').toString())
  const claimed = dig(claims, AUTH_CLAIM, 'chatgpt_account_id')
  const accountId = dig(json, 'tokens', 'account_id') ?? claimed
  if (!isHeaderWord(accountId)) throw new Error('it names no account')
  if ((claimed ?? accountId) !== accountId) throw new Error('its token belongs to another account than it names')
  const residency = dig(claims, AUTH_CLAIM, 'chatgpt_compute_residency') ?? dig(claims, 'chatgpt_compute_residency')
  const expiry = dig(claims, 'exp')
  return {
    accessToken,
    accountId,
    // The prefix keeps YAML from reading a fingerprint as a number.
    fingerprint: `acct-${createHash('sha256').update(accountId).digest('hex').slice(0, 16)}`,
    residency: isHeaderWord(residency) && residency !== 'no_constraint' ? residency : undefined,
    expiresAt: typeof expiry === 'number' ? expiry * 1000 : undefined,
  }
}

function isHeaderWord(value: unknown): value is string {
  return typeof value === 'string' && /^[!-~]+$/.test(value)
}
