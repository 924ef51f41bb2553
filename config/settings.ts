import { existsSync } from 'node:fs'
import { isIPv4, isIPv6 } from 'node:net'
import { dirname, resolve } from 'node:path'
import { checkTokens, DEFAULT_CALLER, resolveCallers, type TokenHolder } from './callers.js'
import { DEFAULTS } from './defaults.js'
import { SetupError } from './error.js'
import { type Limits, resolveLimits } from './limits.js'
import { type NamedModel, resolveModels } from './models.js'
import { type Proxies, readProxies } from './proxies.js'
import type { ConfigFile } from './schema.js'
import type { Environment, Surroundings } from './secret.js'
import { checkKeys, resolveUpstreams, type Upstream } from './upstreams.js'

/** Plain data, which a reload replaces whole. */
export interface Settings {
  host: string
  port: number
  upstreams: Map<string, Upstream>
  models: NamedModel[]
  /** Empty where no token is asked for. */
  callers: TokenHolder[]
  allowedOrigins: Set<string>
  holdsToolCalls: boolean
  heartbeatMs: number
  keepMs: number
  takeoverMs: number
  drainMs: number | undefined
  limits: Limits
  logLevel: string
  capture: string | undefined
  proxies: Proxies | undefined
}

/** The command line's settings, which win over the file's. */
export interface Flags {
  config?: string
  host?: string
  port?: number
  capture?: string
  /** The only token of a private daemon, in place of the file's token and callers. */
  token?: string
}

/** The file that the settings come from, if there is one. */
export function configPath(flags: Flags, env: Environment): string | undefined {
  return flags.config ?? (env.LASTWORD_CONFIG || (existsSync(DEFAULTS.file) ? DEFAULTS.file : undefined))
}

export async function loadSettings(flags: Flags, env: Environment): Promise<Settings> {
  const path = configPath(flags, env)
  const file = path === undefined ? {} : await (await import('./file.js')).readConfigFile(path)
  const overrides = {
    host: flags.host ?? file.host,
    port: flags.port ?? file.port,
    capture: flags.capture ? resolve(flags.capture) : file.capture,
  }
  const around = { env, folder: dirname(resolve(path ?? DEFAULTS.file)) }
  const settings = resolveSettings({ ...file, ...overrides }, around, flags.token)
  await checkTokens(settings.callers)
  await checkKeys(settings.upstreams)
  return settings
}

export function resolveSettings(file: ConfigFile, around: Surroundings, onlyToken?: string): Settings {
  const host = readHost(file.host ?? DEFAULTS.host)
  const callers = onlyToken
    ? [{ ...DEFAULT_CALLER, token: { source: 'this command', value: onlyToken } }]
    : resolveCallers(file, around)
  if (callers.length === 0 && !isLoopback(host)) {
    throw new SetupError(
      `listening on "${host}" would open your keys to others: set a token in ${DEFAULTS.tokenVariable}`,
    )
  }
  const upstreams = resolveUpstreams(file.upstreams, around)
  return {
    host,
    port: file.port ?? DEFAULTS.port,
    upstreams,
    models: resolveModels(file.models, upstreams),
    callers,
    allowedOrigins: new Set(file.allowed_origins?.map(readOrigin)),
    holdsToolCalls: file.stream_tool_calls !== true,
    heartbeatMs: (file.heartbeat_seconds ?? DEFAULTS.heartbeatSeconds) * 1000,
    keepMs: (file.keep_seconds ?? DEFAULTS.keepSeconds) * 1000,
    takeoverMs: (file.takeover_seconds ?? DEFAULTS.takeoverSeconds) * 1000,
    drainMs: file.drain_seconds == null ? undefined : file.drain_seconds * 1000,
    limits: resolveLimits(file.limits),
    logLevel: file.log_level ?? 'info',
    capture: file.capture ? resolve(around.folder, file.capture) : undefined,
    proxies: readProxies(around.env),
  }
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (host.startsWith('127.') && isIPv4(host))
}

function readHost(text: string): string {
  if (isIPv6(text) || /^[\w.-]+$/.test(text)) return text
  throw new SetupError(
    `host must be an address or a name alone, such as 0.0.0.0 or ::1 (it is ${JSON.stringify(text)})`,
  )
}

function readOrigin(text: string): string {
  const url = URL.parse(text)
  if (url?.host && !url.host.includes('*') && url.pathname.length <= 1) return `${url.protocol}//${url.host}`
  throw new SetupError(`allowed_origins: ${JSON.stringify(text)} is not an origin such as https://app.example.com`)
}
