import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { messageOf, SetupError } from './error.js'

export type Environment = Record<string, string | undefined>

/** Where settings are looked up: the variables, and the folder that relative paths start from. */
export interface Surroundings {
  env: Environment
  folder: string
}

export interface Secret {
  /** Where it comes from, fit to be shown. */
  source: string
  /** Throws a `SetupError` if a file no longer holds a usable value. */
  read(): string
}

export function secretInVariable(name: string, env: Environment): Secret | undefined {
  if (!env[name]?.trim()) return undefined
  const value = clean(env[name], `$${name}`)
  return { source: `$${name}`, read: () => value }
}

/** The secret named by the settings `<setting>_env` or `<setting>_file`. Once named, it must be there. */
export function namedSecret(
  setting: string,
  named: { variable: string | null | undefined; file: string | null | undefined },
  { env, folder }: Surroundings,
): Secret | undefined {
  const { variable, file } = named
  if (variable && file) throw new SetupError(`${setting}_env and ${setting}_file are both set; keep one`)
  if (file) return secretInFile(resolve(folder, file))
  if (!variable) return undefined
  const secret = secretInVariable(variable, env)
  // Some keys look like variable names, but none is both this long and in mixed case without being a key.
  const shown = variable.length > 30 && /[a-z]/.test(variable) ? `${variable.slice(0, 4)}…` : variable
  if (!secret) throw new SetupError(`${setting}_env names the variable ${shown}, which is not set`)
  return secret
}

/** The file is read for each use, so a rotated secret counts at once. */
function secretInFile(path: string): Secret {
  const read = (): string => {
    try {
      return clean(readFileSync(path, 'utf8'), path)
    } catch (error) {
      throw error instanceof SetupError ? error : new SetupError(`cannot read ${path}: ${messageOf(error)}`)
    }
  }
  read()
  return { source: path, read }
}

function clean(raw: string, source: string): string {
  const value = raw.trim()
  if (/^[ -~]+$/.test(value)) return value
  throw new SetupError(`${source} ${value ? 'must hold one line of printable ASCII' : 'is empty'}`)
}
