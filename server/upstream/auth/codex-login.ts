import { createHash } from 'node:crypto'
import { constants } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { Fault } from '../../../providers/core/fault.js'
import { dig, tryParse } from '../../../providers/core/json.js'

const MAX_BYTES = 128 * 1024
const READ_ATTEMPTS = 2

/** What a call needs from the Codex CLI's login. The refresh token and the id token are never kept. */
export interface Login {
  accessToken: string
  accountId: string
  /** Names the account without showing its id. */
  fingerprint: string
  /** Epoch milliseconds. */
  expiresAt: number | undefined
}

export type OpenFile = (path: string, flags: number) => Promise<FileHandle>

function credentialsFault(code: string, detail: string): Fault {
  return new Fault('credentials', detail, { code })
}

/** Reads `auth.json` while the Codex CLI may be rewriting it. Throws a `Fault` that quotes nothing from the file. */
export async function readLogin(path: string, openFile: OpenFile = open): Promise<Login> {
  for (let attempt = 1; ; attempt++) {
    try {
      // Without O_NONBLOCK, opening a pipe would hold a thread for ever.
      const file = await openFile(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0))
      return parseLogin(await readSettled(file).finally(() => file.close()))
    } catch (error) {
      if (attempt < READ_ATTEMPTS) continue
      const { code, message } = error as NodeJS.ErrnoException
      const advice = 'Run "codex login", with cli_auth_credentials_store = "file" if Codex uses the keyring.'
      throw credentialsFault('auth_storage_unavailable', `Cannot use ${path}: ${code ?? message}. ${advice}`)
    }
  }
}

/** Throws a `Fault` unless the login is the pinned account's, and still valid. */
export function checkLogin({ fingerprint, expiresAt }: Login, pinned = fingerprint): void {
  if (fingerprint !== pinned) {
    const advice = 'Run "codex login" with that account, or restart lastword with the new account_fingerprint.'
    throw credentialsFault('account_changed', `Codex is logged in as ${fingerprint}, not ${pinned}. ${advice}`)
  }
  if (expiresAt !== undefined && expiresAt <= Date.now()) {
    throw credentialsFault('token_expired', 'The Codex token has expired. Run "codex" to refresh it, or "codex login".')
  }
}

/** Two reads on one handle that agree with each other and with the length cannot straddle a rewrite. */
async function readSettled(file: FileHandle): Promise<string> {
  const stats = await file.stat()
  if (!stats.isFile()) throw new Error('it is not a regular file')
  if (stats.size > MAX_BYTES) throw new Error('it is larger than 128 KiB')
  const read = async (): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size + 1), 0, stats.size + 1, 0)
    return buffer.subarray(0, bytesRead)
  }
  const first = await read()
  if (first.length !== stats.size || !first.equals(await read())) throw new Error('it changed while it was read')
  return new TextDecoder().decode(first)
}

function parseLogin(text: string): Login {
  const json = tryParse(text)
  if (json === undefined) throw new Error('it is not valid JSON')
  const accessToken = dig(json, 'tokens', 'access_token')
  if ((dig(json, 'auth_mode') ?? 'chatgpt') !== 'chatgpt' || !isHeaderWord(accessToken)) {
    throw new Error('it holds no ChatGPT login')
  }
  const claims = tryParse(Buffer.from(accessToken.split('.')[1] ?? '', 'base64url').toString())
  const claimed = dig(claims, 'https://api.openai.com/auth', 'chatgpt_account_id')
  const accountId = dig(json, 'tokens', 'account_id') ?? claimed
  if (!isHeaderWord(accountId)) throw new Error('it names no account')
  if ((claimed ?? accountId) !== accountId) throw new Error('its token belongs to another account than it names')
  const expiry = dig(claims, 'exp')
  return {
    accessToken,
    accountId,
    // The prefix keeps YAML from reading a fingerprint as a number.
    fingerprint: `acct-${createHash('sha256').update(accountId).digest('hex').slice(0, 16)}`,
    expiresAt: typeof expiry === 'number' ? expiry * 1000 : undefined,
  }
}

function isHeaderWord(value: unknown): value is string {
  return typeof value === 'string' && /^[!-~]+$/.test(value)
}
