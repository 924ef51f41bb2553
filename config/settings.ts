import { existsSync } from 'node:fs'
import { isIPv4 } from 'node:net'
import { dirname, resolve } from 'node:path'
import { DEFAULTS } from './defaults.js'
import { SetupError } from './error.js'
import { readConfigFile } from './file.js'
import type { ConfigFile } from './schema.js'
import { type Environment, namedSecret, type Secret, type Surroundings, secretInVariable } from './secret.js'
import { resolveUpstreams, type Upstream } from './upstreams.js'

export interface Limits {
  requestBytes: number
  frameBytes: number
  answerBytes: number
  openCalls: number
}

export interface Proxies {
  httpProxy: string
  httpsProxy: string
  noProxy: string
}

export interface Settings {
  host: string
  port: number
  upstreams: Map<string, Upstream>
  token: Secret | undefined
  allowedOrigins: Set<string>
  heartbeatMs: number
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
}

export async function loadSettings(flags: Flags, env: Environment): Promise<Settings> {
  const path = flags.config ?? (env.LASTWORD_CONFIG || (existsSync(DEFAULTS.file) ? DEFAULTS.file : undefined))
  const file = path === undefined ? {} : await readConfigFile(path)
  const overrides = {
    host: flags.host ?? file.host,
    port: flags.port ?? file.port,
    capture: flags.capture ? resolve(flags.capture) : file.capture,
  }
  return resolveSettings({ ...file, ...overrides }, { env, folder: dirname(resolve(path ?? DEFAULTS.file)) })
}

export function resolveSettings(file: ConfigFile, around: Surroundings): Settings {
  const host = file.host ?? DEFAULTS.host
  const variable = file.token_env === DEFAULTS.tokenVariable ? undefined : file.token_env
  const token =
    namedSecret('token', { variable, file: file.token_file }, around) ??
    secretInVariable(DEFAULTS.tokenVariable, around.env)
  if (!token && !isLoopback(host)) {
    throw new SetupError(
      `listening on "${host}" would open your keys to others: set a token in ${DEFAULTS.tokenVariable}`,
    )
  }
  return {
    host,
    port: file.port ?? DEFAULTS.port,
    upstreams: resolveUpstreams(file.upstreams, around),
    token,
    allowedOrigins: new Set(file.allowed_origins?.map(readOrigin)),
    heartbeatMs: (file.heartbeat_seconds ?? DEFAULTS.heartbeatSeconds) * 1000,
    drainMs: file.drain_seconds == null ? undefined : file.drain_seconds * 1000,
    limits: resolveLimits(file.limits),
    logLevel: file.log_level ?? 'info',
    capture: file.capture ? resolve(around.folder, file.capture) : undefined,
    proxies: readProxies(around.env),
  }
}

export function resolveLimits(limits?: ConfigFile['limits']): Limits {
  const limit = (name: keyof typeof DEFAULTS.limits): number => limits?.[name] ?? DEFAULTS.limits[name]
  const bytes = (mebibytes: number): number => Math.ceil(mebibytes * 2 ** 20)
  return {
    requestBytes: bytes(limit('request_mib')),
    frameBytes: bytes(limit('frame_mib')),
    answerBytes: bytes(limit('answer_mib')),
    openCalls: limit('open_calls'),
  }
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (host.startsWith('127.') && isIPv4(host))
}

function readOrigin(text: string): string {
  const url = URL.parse(text)
  if (url?.host && !url.host.includes('*') && url.pathname.length <= 1) return `${url.protocol}//${url.host}`
  throw new SetupError(`allowed_origins: ${JSON.stringify(text)} is not an origin such as https://app.example.com`)
}

function readProxies(env: Environment): Proxies | undefined {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim()
  const proxy = (name: string): string => {
    const value = read(name)
    const url = value === '' || value.includes('://') ? value : `http://${value}`
    if (url === '' || URL.canParse(url)) return url
    throw new SetupError(`${name} is not a URL`)
  }
  const proxies = { httpProxy: proxy('HTTP_PROXY'), httpsProxy: proxy('HTTPS_PROXY'), noProxy: read('NO_PROXY') }
  return proxies.httpProxy || proxies.httpsProxy ? proxies : undefined
}
