import type { Platform } from '../providers/platforms.js'
import { type BaseUrl, basePathOf, parseHttpUrl } from './base-url.js'
import { SetupError } from './error.js'
import type { Environment } from './secret.js'
import type { UpstreamEntry } from './upstream-schema.js'

/** These values become part of a host name or a path. */
const FORMS = {
  region: { pattern: /^[a-z][a-z\d-]*$/, example: 'us-east-1, europe-west4 or global' },
  project: { pattern: /^[a-z\d][a-z\d.:-]*$/, example: 'my-project' },
}

export interface CloudLocation {
  region: string | undefined
  project: string | undefined
}

/** The region and the project that a platform needs, from the entry or else from the cloud's usual variables. */
export function readLocation(at: string, entry: UpstreamEntry, platform: Platform, env: Environment): CloudLocation {
  const read = (field: keyof CloudLocation, variables: string[] | undefined): string | undefined => {
    if (!variables) return undefined
    const variable = variables.find((name) => env[name]?.trim())
    const value = entry[field] ?? (variable && env[variable]?.trim())
    const { pattern, example } = FORMS[field]
    if (value && pattern.test(value)) return value
    if (value) throw new SetupError(`${entry[field] ? `${at}.${field}` : variable} must look like ${example}`)
    // A base_url replaces the host, and then only the path or a signature can need the value.
    if (entry.base_url && entry.auth !== 'aws' && !pathOf(platform).includes(`{${field}}`)) return undefined
    throw new SetupError(`${at} needs a ${field}, or the variable ${variables[0]}`)
  }
  return { region: read('region', platform.regionVariables), project: read('project', platform.projectVariables) }
}

/** The API's root. An `address` replaces its scheme, host and port, and its path is a prefix. */
export function cloudUrl(
  platform: Platform,
  { region = '', project = '' }: CloudLocation,
  address: string | undefined,
  setting: string,
): BaseUrl {
  const fill = (template: string): string => template.replaceAll('{region}', region).replaceAll('{project}', project)
  const path = fill(pathOf(platform))
  if (address === undefined) {
    const host = Object.entries(platform.hosts ?? {}).find(([name]) => name === region)?.[1]
    return { origin: host ? `https://${host}` : new URL(fill(platform.url)).origin, path, query: '' }
  }
  const url = parseHttpUrl(address, setting)
  return { origin: url.origin, path: joinPaths(basePathOf(url), path), query: url.search.slice(1) }
}

function pathOf({ url }: Platform): string {
  return url.replace(/^https:\/\/[^/]*/, '')
}

/** The clouds' own SDKs take base URLs that end in `/anthropic` or `/v1`, which must not be said twice. */
function joinPaths(prefix: string, path: string): string {
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) {
    if (prefix.endsWith(path.slice(0, end))) return prefix + path.slice(end)
  }
  return prefix + path
}
