import { DEFAULTS } from './defaults.js'
import { SetupError } from './error.js'
import { checkName, checkPattern, matchOf } from './names.js'
import type { ConfigFile } from './schema.js'
import { namedSecret, readSecret, type Secret, type Surroundings, secretInVariable } from './secret.js'

export interface Caller {
  name: string
  /** The names and patterns that it may ask for. Without a list, any. */
  models: string[] | undefined
  openCalls: number
  admin: boolean
}

export interface TokenHolder extends Caller {
  token: Secret
}

/** The holder of the plain token, and everyone where there is no token. */
export const DEFAULT_CALLER: Caller = {
  name: 'default',
  models: undefined,
  openCalls: Number.POSITIVE_INFINITY,
  admin: true,
}

/** Everyone who has a token. An empty list means that no token is asked for. */
export function resolveCallers(file: ConfigFile, around: Surroundings): TokenHolder[] {
  const variable = file.token_env === DEFAULTS.tokenVariable ? undefined : file.token_env
  const plain =
    namedSecret('token', { variable, file: file.token_file }, around) ??
    secretInVariable(DEFAULTS.tokenVariable, around.env)
  const callers: TokenHolder[] = plain ? [{ ...DEFAULT_CALLER, token: plain }] : []
  for (const [name, entry] of Object.entries(file.callers ?? {})) {
    const at = `callers.${name}`
    checkName('caller', name)
    if (name === DEFAULT_CALLER.name)
      throw new SetupError(`${at} is the name of the plain token's holder; choose another`)
    const token = namedSecret(`${at}.token`, { variable: entry.token_env, file: entry.token_file }, around)
    if (!token) throw new SetupError(`${at} needs a token_env or a token_file`)
    for (const pattern of entry.models ?? []) checkPattern(`${at}.models`, pattern)
    const openCalls = entry.open_calls ?? DEFAULT_CALLER.openCalls
    callers.push({ name, token, models: entry.models ?? undefined, openCalls, admin: entry.admin === true })
  }
  return callers
}

/** Throws a `SetupError` unless every token can be read, and tells its holder from all others. */
export async function checkTokens(holders: readonly TokenHolder[]): Promise<void> {
  const names = new Map<string, string>()
  for (const { name, token } of holders) {
    const value = await readSecret(token)
    if (names.has(value)) throw new SetupError(`the callers "${names.get(value)}" and "${name}" have the same token`)
    names.set(value, name)
  }
}

export function mayUseModel({ models }: Caller, model: string): boolean {
  return models?.some((pattern) => matchOf(pattern, model) !== undefined) ?? true
}
