import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import type { Dialect } from '../providers/core/protocol.js'
import { SetupError } from './error.js'
import { type Environment, namedSecret, type Secret, type Surroundings, secretInVariable } from './secret.js'
import { CREDENTIAL_FIELDS, type UpstreamEntry } from './upstream-schema.js'

/** OpenAI's own clients, and the agents that it knows by name. */
const OTHER_CLIENTS = /^(codex|openai|chatgpt|open[_.-]?code|pi([_.-]|$))/i

export interface CodexSettings {
  kind: 'codex'
  authFile: string
  fingerprint: string | undefined
  originator: string
  maxConcurrent: number
}

/** Where an upstream's credentials come from. */
export type Auth =
  | { kind: 'none' }
  | { kind: 'key'; key: Secret }
  | { kind: 'command'; command: string[]; folder: string }
  | { kind: 'aws'; region: string }
  | { kind: 'google'; project: string }
  | CodexSettings
  /** The built-in demo, which makes up its address and its key when it starts. */
  | { kind: 'demo' }

/** The credentials that an entry names, else its dialect's usual key. `at` is the entry's place in the file. */
export function readAuth(
  at: string,
  entry: UpstreamEntry,
  dialect: Dialect & { auth?: string },
  around: Surroundings,
  { region = '', project = '' }: { region?: string; project?: string },
): Auth {
  const [first, second] = Object.keys(CREDENTIAL_FIELDS).filter((field) => entry[field as keyof UpstreamEntry] != null)
  if (second) throw new SetupError(`${at}.${first} and ${at}.${second} are both set; keep one`)
  if (entry.auth === 'aws') return { kind: 'aws', region }
  if (entry.auth === 'google') return { kind: 'google', project }
  if (entry.api_key_command) {
    if (!entry.api_key_command[0]) throw new SetupError(`${at}.api_key_command must start with a program`)
    return { kind: 'command', command: entry.api_key_command, folder: around.folder }
  }
  const { keyVariable, auth } = dialect
  const key =
    namedSecret(`${at}.api_key`, { variable: entry.api_key_env, file: entry.api_key_file }, around) ??
    (keyVariable && secretInVariable(keyVariable, around.env))
  if (key) return { kind: 'key', key }
  if (dialect.local || entry.base_url || !(keyVariable || auth)) return { kind: 'none' }
  const ways = [keyVariable && `the variable ${keyVariable}`, auth && `"auth: ${auth}"`].filter(Boolean).join(', ')
  throw new SetupError(`${at} has no key: set ${ways}, api_key_env, api_key_file or api_key_command`)
}

export function readCodexSettings(at: string, entry: UpstreamEntry, env: Environment): CodexSettings {
  const authFile = entry.auth_file ?? join(env.CODEX_HOME || join(homedir(), '.codex'), 'auth.json')
  if (!isAbsolute(authFile)) {
    throw new SetupError(`${entry.auth_file ? `${at}.auth_file` : 'CODEX_HOME'} must be an absolute path`)
  }
  const originator = entry.originator ?? 'lastword'
  if (OTHER_CLIENTS.test(originator)) {
    throw new SetupError(`${at}.originator must name your own product, not Codex, Pi, OpenCode or another client`)
  }
  return {
    kind: 'codex',
    authFile,
    fingerprint: entry.account_fingerprint ?? undefined,
    originator,
    maxConcurrent: entry.max_concurrent ?? 3,
  }
}
