import type { Dialect } from '../providers/core/protocol.js'
import type { ProtocolName } from '../providers/core/schema/events.js'
import { DEFAULT_QUIRKS, Quirks } from '../providers/core/schema/quirks.js'
import type { Target } from '../providers/core/target.js'
import { DIALECTS } from '../providers/dialects.js'
import { PLATFORMS, type Platform } from '../providers/platforms.js'
import { PROTOCOLS } from '../providers/protocols.js'
import { type BaseUrl, querySecrets, readBaseUrl } from './base-url.js'
import { cloudUrl, readLocation } from './cloud-address.js'
import { SetupError } from './error.js'
import { type Environment, readSecret, type Surroundings } from './secret.js'
import { type Auth, readAuth, readCodexSettings } from './upstream-auth.js'
import { CODEX_FIELDS, CREDENTIAL_FIELDS, type UpstreamEntry, type Upstreams } from './upstream-schema.js'

/** Shorter values are not worth hiding, and hiding them would garble messages. */
const MIN_SECRET_LENGTH = 8
/** These describe the application, and errors and answers may well repeat their values. Any other may be a credential. */
const LABEL_HEADER = /(^|-)(referer|title|beta|version|user-agent)$/
const TRANSPORT_HEADERS = ['connection', 'content-length', 'expect', 'keep-alive', 'transfer-encoding', 'upgrade']

const DEMOS: Record<string, ProtocolName> = {
  demo: 'openai-chat',
  'demo-responses': 'openai-responses',
  'demo-anthropic': 'anthropic',
  'demo-gemini': 'gemini',
  'demo-converse': 'bedrock-converse',
}
/** Never dialled: it gives the demo's replay data an origin that outlasts the demo's port. */
const DEMO_ADDRESS = 'http://demo.invalid'

/** Plain data, so that a reload can tell whether it has changed. */
export interface Upstream extends Target {
  url: BaseUrl
  auth: Auth
  /** From the file, with names in lower case. */
  headers: Record<string, string>
  /** Header and query values that may be credentials. */
  secrets: string[]
  /** A key or the file switched it on. Others are dialled only when a request names them. */
  listed: boolean
  /** Never reached through a proxy. */
  direct: boolean
}

/** The file's upstreams, then each dialect whose key is in the environment, the local servers, and the demo. */
export function resolveUpstreams(given: Upstreams | null | undefined, around: Surroundings): Map<string, Upstream> {
  const entries = new Map(Object.entries(given ?? {}))
  const upstreams = new Map<string, Upstream>()
  for (const [name, entry] of entries) {
    if (entry !== false) upstreams.set(name, resolveUpstream(name, entry ?? {}, around))
    else if (!Object.hasOwn(DIALECTS, name) && !Object.hasOwn(DEMOS, name)) {
      throw new SetupError(`upstreams.${name} is false, but there is no built-in upstream of that name to switch off`)
    }
  }
  for (const [name, dialect] of Object.entries(DIALECTS)) {
    const listed = isSwitchedOn(name, around.env)
    if (entries.has(name) || !(listed || dialect.local)) continue
    upstreams.set(name, { ...resolveUpstream(name, {}, around), listed })
  }
  for (const [name, protocol] of Object.entries(DEMOS)) {
    if (entries.has(name) || entries.get('demo') === false) continue
    const upstream = resolveUpstream(name, { protocol, base_url: DEMO_ADDRESS }, around)
    upstreams.set(name, { ...upstream, auth: { kind: 'demo' }, listed: name === 'demo', direct: true })
  }
  return upstreams
}

/** Rejects with a `SetupError` if a key file is unusable. Commands and credential chains are not run. */
export async function checkKeys(upstreams: Map<string, Upstream>): Promise<void> {
  await Promise.all([...upstreams.values()].map(({ auth }) => auth.kind === 'key' && readSecret(auth.key)))
}

/** Advice for a caller that has named an upstream which is not there. */
export function howToAdd(name: string): string {
  const variables = variablesOf(name).map(([usual]) => usual)
  if (variables.length === 0 || DIALECTS[name]?.local) return 'Add it to the config file.'
  return `Set ${variables.join(' and ')} and restart, or add it to the config file.`
}

export function resolveUpstream(name: string, entry: UpstreamEntry, around: Surroundings): Upstream {
  const at = `upstreams.${name}`
  if (!/^[\p{L}\p{N}_.-]{1,64}$/u.test(name)) {
    throw new SetupError(`the upstream name ${JSON.stringify(name)} may hold only letters, digits, "_", "." and "-"`)
  }
  const { protocol, dialect, platform } = dialectOf(name, entry)
  const cloud = PLATFORMS[platform ?? '']
  checkFields(at, entry, protocol, cloud)
  const { urlVariable } = dialect
  const address = entry.base_url ?? (urlVariable && around.env[urlVariable]?.trim())
  if (urlVariable && !address) throw new SetupError(`${at} needs a base_url, or the variable ${urlVariable}`)
  const setting = entry.base_url ? `${at}.base_url` : `$${urlVariable}`
  const location = cloud && readLocation(at, entry, cloud, around.env)
  const url = location
    ? cloudUrl(cloud, location, address, setting)
    : readBaseUrl(address ?? dialect.url, setting, protocol, dialect)
  const headers = readHeaders(at, entry)
  return {
    ...targetFor(name, protocol, url.origin, {
      ...dialect.quirks,
      ...dialect.quirksOn?.[protocol],
      ...pickQuirks(entry),
    }),
    platform,
    maxTokens: entry.max_tokens ?? undefined,
    cache: entry.cache ?? false,
    looksUp: !platform,
    url,
    auth:
      protocol === 'codex'
        ? readCodexSettings(at, entry, around.env)
        : readAuth(at, entry, dialect, around, location ?? {}),
    headers,
    secrets: secretsIn(headers, url),
    listed: true,
    direct: dialect.local === true && !entry.base_url,
  }
}

export function targetFor(name: string, protocol: ProtocolName, address: string, quirks: Partial<Quirks>): Target {
  const url = new URL(address)
  return {
    name,
    protocol,
    origin: `${protocol}@${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`,
    quirks: { ...DEFAULT_QUIRKS, ...PROTOCOLS[protocol].quirks, ...quirks },
    cache: false,
    looksUp: true,
  }
}

function isSwitchedOn(name: string, env: Environment): boolean {
  const needed = variablesOf(name)
  return needed.length > 0 && needed.every((variables) => variables.some((variable) => env[variable]?.trim()))
}

/** The variables that switch a dialect on without a config file: one of each list. */
function variablesOf(name: string): string[][] {
  const { keyVariable, urlVariable } = DIALECTS[name] ?? {}
  if (!keyVariable) return []
  const regions = PLATFORMS[name]?.regionVariables
  return [[keyVariable], urlVariable ? [urlVariable] : [], regions ?? []].filter(({ length }) => length > 0)
}

function dialectOf(
  name: string,
  entry: UpstreamEntry,
): { protocol: ProtocolName; dialect: Dialect; platform?: string } {
  const named = entry.dialect ?? (entry.protocol ? undefined : name)
  const found = Object.entries(DIALECTS).find(([key, row]) => (named ? key === named : row.protocol === entry.protocol))
  if (!found) throw new SetupError(`upstreams.${name} needs a protocol or a dialect`)
  const [key, dialect] = found
  const protocol = entry.protocol ?? dialect.protocol
  // A bare protocol at another address is some other server: it gets neither the provider's key nor its quirks.
  if (!named && entry.base_url) return { protocol, dialect: { protocol, url: dialect.url } }
  return { protocol, dialect, platform: key in PLATFORMS ? key : undefined }
}

function checkFields(at: string, entry: UpstreamEntry, protocol: ProtocolName, cloud: Platform | undefined): void {
  const refuse = (fields: string[], reason: string): void => {
    const field = fields.find((key) => entry[key as keyof UpstreamEntry] != null)
    if (field) throw new SetupError(`${at}.${field} ${reason}`)
  }
  const onlyFor = (fits: (platform: Platform) => unknown): string => {
    const names = Object.entries(PLATFORMS).flatMap(([name, platform]) => (fits(platform) ? name : []))
    return `applies to the dialects ${names.join(' and ')} alone`
  }
  if (protocol === 'codex') {
    const fields = ['base_url', 'max_tokens', 'auth_header', ...Object.keys(CREDENTIAL_FIELDS)]
    refuse(fields, 'does not apply to protocol codex')
  } else {
    refuse(Object.keys(CODEX_FIELDS), 'applies to protocol codex alone')
  }
  if ((protocol === 'codex') !== (entry.dialect === 'codex') || (cloud && cloud.protocol !== protocol)) {
    refuse(['dialect'], `does not speak ${protocol}`)
  }
  if (entry.repeats_finish && PROTOCOLS[protocol].typedEvents) {
    refuse(['repeats_finish'], 'applies to openai-chat and gemini')
  }
  const cloudFields: Record<string, (platform: Platform) => unknown> = {
    auth: ({ auth }) => auth === entry.auth,
    region: ({ regionVariables }) => regionVariables,
    project: ({ projectVariables }) => projectVariables,
  }
  for (const [field, fits] of Object.entries(cloudFields)) {
    if (!cloud || !fits(cloud)) refuse([field], onlyFor(fits))
  }
}

function secretsIn(headers: Record<string, string>, url: BaseUrl): string[] {
  // A value may be a scheme and then a key, as in "Bearer …".
  const values = Object.entries(headers).flatMap(([name, value]) =>
    LABEL_HEADER.test(name) ? [] : [value, value.slice(value.indexOf(' ') + 1)],
  )
  return [...new Set([...values, ...querySecrets(url)])].filter(({ length }) => length >= MIN_SECRET_LENGTH)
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
