import { homedir } from 'node:os'
import { isAbsolute, join } from 'node:path'
import type { Target } from '../providers/core/protocol.js'
import type { ProtocolName } from '../providers/core/schema/events.js'
import { DEFAULT_QUIRKS, Quirks } from '../providers/core/schema/quirks.js'
import { DIALECTS, type Dialect } from '../providers/dialects.js'
import { PROTOCOLS } from '../providers/protocols.js'
import { type BaseUrl, querySecrets, readBaseUrl } from './base-url.js'
import { SetupError } from './error.js'
import { CODEX_FIELDS, type ConfigFile, type UpstreamEntry } from './schema.js'
import { type Environment, namedSecret, type Secret, type Surroundings, secretInVariable } from './secret.js'

/** Shorter values are not worth hiding, and hiding them would garble messages. */
const MIN_SECRET_LENGTH = 8
const TRANSPORT_HEADERS = ['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade']

export interface CodexSettings {
  authFile: string
  fingerprint: string | undefined
  originator: string
  maxConcurrent: number
}

export interface Upstream extends Target {
  url: BaseUrl
  key: Secret | undefined
  /** From the file, with names in lower case. */
  headers: Record<string, string>
  /** Header and query values that may be credentials. */
  secrets: string[]
  maxTokens: number | undefined
  /** A key or the file switched it on. Others are dialled only when a request names them. */
  listed: boolean
  /** Never reached through a proxy. */
  direct: boolean
  codex: CodexSettings | undefined
}

/** The file's upstreams, then each dialect whose key is in the environment, then the local servers. */
export function resolveUpstreams(entries: ConfigFile['upstreams'], around: Surroundings): Map<string, Upstream> {
  const upstreams = new Map<string, Upstream>()
  for (const [name, entry] of Object.entries(entries ?? {})) {
    upstreams.set(name, resolveUpstream(name, entry ?? {}, around))
  }
  const isSet = (variable: string | undefined): boolean => Boolean(variable && around.env[variable]?.trim())
  for (const [name, dialect] of Object.entries(DIALECTS)) {
    const listed = isSet(dialect.keyVariable) && (!dialect.urlVariable || isSet(dialect.urlVariable))
    if (upstreams.has(name) || !(listed || dialect.local)) continue
    upstreams.set(name, { ...resolveUpstream(name, {}, around), listed })
  }
  return upstreams
}

export function resolveUpstream(name: string, entry: UpstreamEntry, around: Surroundings): Upstream {
  const at = `upstreams.${name}`
  if (!/^[\p{L}\p{N}_.-]{1,64}$/u.test(name)) {
    throw new SetupError(`the upstream name ${JSON.stringify(name)} may hold only letters, digits, "_", "." and "-"`)
  }
  const { protocol, dialect } = dialectOf(name, entry)
  checkFields(at, entry, protocol)
  const { urlVariable } = dialect
  const address = entry.base_url ?? (urlVariable ? around.env[urlVariable]?.trim() : dialect.url)
  if (!address) throw new SetupError(`${at} needs a base_url, or the variable ${urlVariable}`)
  const url = readBaseUrl(address, entry.base_url ? `${at}.base_url` : `$${urlVariable}`, protocol, dialect)
  const headers = readHeaders(at, entry)
  const headerSecrets = Object.values(headers).flatMap((value) => [value, value.slice(value.indexOf(' ') + 1)])
  return {
    ...targetFor(name, protocol, url.origin, { ...dialect.quirks, ...pickQuirks(entry) }),
    url,
    key: keyFor(at, entry, dialect, around),
    headers,
    secrets: [...headerSecrets, ...querySecrets(url)].filter((value) => value.length >= MIN_SECRET_LENGTH),
    maxTokens: entry.max_tokens ?? undefined,
    listed: true,
    direct: dialect.local === true && !entry.base_url,
    codex: protocol === 'codex' ? codexSettings(at, entry, around.env) : undefined,
  }
}

export function targetFor(name: string, protocol: ProtocolName, address: string, quirks: Partial<Quirks>): Target {
  const url = new URL(address)
  return {
    name,
    protocol,
    origin: `${protocol}@${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`,
    quirks: { ...DEFAULT_QUIRKS, ...PROTOCOLS[protocol].quirks, ...quirks },
  }
}

function dialectOf(name: string, entry: UpstreamEntry): { protocol: ProtocolName; dialect: Dialect } {
  const named = entry.dialect ?? (entry.protocol ? undefined : name)
  const dialect = Object.entries(DIALECTS).find(([key, row]) =>
    named ? key === named : row.protocol === entry.protocol,
  )
  if (!dialect) throw new SetupError(`upstreams.${name} needs a protocol or a dialect`)
  const [, row] = dialect
  const protocol = entry.protocol ?? row.protocol
  // A bare protocol at another address is some other server: it gets neither the provider's key nor its quirks.
  return { protocol, dialect: !named && entry.base_url ? { protocol, url: row.url } : row }
}

function checkFields(at: string, entry: UpstreamEntry, protocol: ProtocolName): void {
  const refuse = (fields: string[], reason: string): void => {
    const field = fields.find((key) => entry[key as keyof UpstreamEntry] != null)
    if (field) throw new SetupError(`${at}.${field} ${reason}`)
  }
  if (protocol === 'codex') {
    refuse(['base_url', 'api_key_env', 'api_key_file', 'max_tokens', 'auth_header'], 'does not apply to protocol codex')
  } else {
    refuse(Object.keys(CODEX_FIELDS), 'applies to protocol codex alone')
  }
  if (entry.dialect && (protocol === 'codex') !== (entry.dialect === 'codex'))
    refuse(['dialect'], `does not speak ${protocol}`)
  if (entry.repeats_finish && PROTOCOLS[protocol].typedEvents)
    refuse(['repeats_finish'], 'applies to openai-chat and gemini')
}

function pickQuirks(entry: UpstreamEntry): Partial<Quirks> {
  return Object.fromEntries(Object.entries(entry).filter(([key]) => key in Quirks.properties))
}

function readHeaders(at: string, entry: UpstreamEntry): Record<string, string> {
  const headers = Object.entries(entry.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const)
  const bad = headers.find(([name]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || TRANSPORT_HEADERS.includes(name))
  if (bad) throw new SetupError(`${at}.headers cannot set ${JSON.stringify(bad[0])}`)
  return Object.fromEntries(headers)
}

function keyFor(at: string, entry: UpstreamEntry, dialect: Dialect, around: Surroundings): Secret | undefined {
  const named = namedSecret(`${at}.api_key`, { variable: entry.api_key_env, file: entry.api_key_file }, around)
  if (named || !dialect.keyVariable) return named
  const usual = secretInVariable(dialect.keyVariable, around.env)
  if (usual || dialect.local || entry.base_url) return usual
  throw new SetupError(`${at} has no key: set the variable ${dialect.keyVariable}, api_key_env or api_key_file`)
}

function codexSettings(at: string, entry: UpstreamEntry, env: Environment): CodexSettings {
  const authFile = entry.auth_file ?? join(env.CODEX_HOME || join(homedir(), '.codex'), 'auth.json')
  if (!isAbsolute(authFile)) {
    throw new SetupError(`${entry.auth_file ? `${at}.auth_file` : 'CODEX_HOME'} must be an absolute path`)
  }
  const originator = entry.originator ?? 'lastword'
  if (/^(codex|openai|chatgpt)/i.test(originator)) {
    throw new SetupError(`${at}.originator must name your own product, not one of OpenAI's clients`)
  }
  return {
    authFile,
    fingerprint: entry.account_fingerprint ?? undefined,
    originator,
    maxConcurrent: entry.max_concurrent ?? 3,
  }
}
