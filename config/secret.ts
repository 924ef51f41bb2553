import { resolve } from 'node:path'
import { messageOf, SetupError } from './error.js'
import { readSecretFile } from './secret-file.js'

export type Environment = Record<string, string | undefined>

/** Where settings are looked up: the variables, and the folder that relative paths start from. */
export interface Surroundings {
  env: Environment
  folder: string
}

/** A key or a token. `source` says where it comes from, and is fit to be shown. */
export type Secret = { source: string; value: string } | { source: string; file: string }

export function secretInVariable(name: string, env: Environment): Secret | undefined {
  if (!env[name]?.trim()) return undefined
  return { source: `$${name}`, value: cleanSecret(env[name], `$${name}`) }
}

/** The secret named by the settings `<setting>_env` or `<setting>_file`. A file is not read yet. */
export function namedSecret(
  setting: string,
  named: { variable: string | null | undefined; file: string | null | undefined },
  { env, folder }: Surroundings,
): Secret | undefined {
  const { variable, file } = named
  if (variable && file) throw new SetupError(`${setting}_env and ${setting}_file are both set; keep one`)
  if (file) return { source: resolve(folder, file), file: resolve(folder, file) }
  if (!variable) return undefined
  const secret = secretInVariable(variable, env)
  // A long name in mixed case is probably the key itself, pasted into the wrong setting.
  const shown = variable.length > 30 && /[a-z]/.test(variable) ? `${variable.slice(0, 4)}…` : variable
  if (!secret) throw new SetupError(`${setting}_env names the variable ${shown}, which is not set`)
  return secret
}

/** A file is read for each use, so a rotated secret counts at once. Rejects with a `SetupError`. */
export function readSecret(secret: Secret): string | Promise<string> {
  if ('value' in secret) return secret.value
  return readSecretFile(secret.file).then(
    (text) => cleanSecret(text, secret.file),
    (error) => Promise.reject(new SetupError(`cannot read ${secret.file}: ${messageOf(error)}`)),
  )
}

/** Trims a secret, and makes sure that it fits in a header. */
export function cleanSecret(raw: string, source: string): string {
  const value = raw.trim()
  if (/^[ -~]+$/.test(value)) return value
  throw new SetupError(`${source} ${value ? 'must hold one line of printable ASCII' : 'is empty'}`)
}
