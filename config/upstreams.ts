import type { Dialect } from '../providers/core/protocol.js'
import type { ProtocolName } from '../providers/core/schema/events.js'
import { DEFAULT_QUIRKS, Quirks } from '../providers/core/schema/quirks.js'
import type { Target } from '../providers/core/target.js'
import { DIALECTS } from '../providers/dialects.js'
import { PLATFORMS } from '../providers/platforms.js'
import { PROTOCOLS } from '../providers/protocols.js'
import { type BaseUrl, readBaseUrl } from './base-url.js'
import { cloudUrl, readLocation } from './cloud-address.js'
import { SetupError } from './error.js'
import { checkName } from './names.js'
import { type Environment, readSecret, type Surroundings } from './secret.js'
import { type Auth, readAuth, readCodexSettings } from './upstream-auth.js'
import { checkFields } from './upstream-fields.js'
import { readHeaders, secretsIn } from './upstream-headers.js'
import type { UpstreamEntry, Upstreams } from './upstream-schema.js'

/** Chat's demo is `demo`. Each other is named after the last word of its protocol, as `demo-responses` is. */
const DEMOS = new Map(
  (Object.keys(PROTOCOLS) as ProtocolName[])
    .filter((protocol) => !PROTOCOLS[protocol].usesLogin)
    .map((protocol) => [protocol === 'openai-chat' ? 'demo' : `demo-${protocol.split('-').at(-1)}`, protocol]),
)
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
    else if (!Object.hasOwn(DIALECTS, name) && !DEMOS.has(name)) {
      throw new SetupError(`upstreams.${name} is false, but there is no built-in upstream of that name to switch off`)
    }
  }
  for (const [name, dialect] of Object.entries(DIALECTS)) {
    const listed = isSwitchedOn(name, around.env)
    if (entries.has(name) || !(listed || dialect.local)) continue
    upstreams.set(name, { ...resolveUpstream(name, {}, around), listed })
  }
  for (const [name, protocol] of DEMOS) {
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
  checkName('upstream', name)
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
    auth: PROTOCOLS[protocol].usesLogin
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

function pickQuirks(entry: UpstreamEntry): Partial<Quirks> {
  return Object.fromEntries(Object.entries(entry).filter(([key]) => key in Quirks.properties))
}
