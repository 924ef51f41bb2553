import type { JsonObject } from './core/json.js'
import type { Dialect } from './core/protocol.js'
import type { Target } from './core/target.js'
import { PROTOCOLS } from './protocols.js'

/** Changes to the top-level fields of a request body. */
export interface BodyChanges {
  omit: string[]
  set: JsonObject
}

/** A cloud's way of serving a protocol. In its `url`, `{region}` and `{project}` stand for the upstream's settings. */
export interface Platform extends Dialect {
  /** The credential chain that the config file may name. */
  auth?: 'aws' | 'google'
  /** The variables that stand in for the settings `region` and `project`. Without any, the setting does not apply. */
  regionVariables?: string[]
  projectVariables?: string[]
  /** The regions whose host does not follow `url`. */
  hosts?: Record<string, string>
  /** Replaces the protocol's own endpoint. */
  endpoint?(model: string): string
  bodyChanges?: BodyChanges
  /** It counts tokens at the protocol's own endpoint. */
  countsTokens?: boolean
}

const BEDROCK_URL = 'https://bedrock-runtime.{region}.amazonaws.com'
const BEDROCK = {
  keyVariable: 'AWS_BEARER_TOKEN_BEDROCK',
  auth: 'aws',
  regionVariables: ['AWS_REGION', 'AWS_DEFAULT_REGION'],
} satisfies Partial<Platform>

const VERTEX_URL = 'https://{region}-aiplatform.googleapis.com/v1/projects/{project}/locations/{region}/publishers'
const VERTEX = {
  auth: 'google',
  regionVariables: ['GOOGLE_CLOUD_LOCATION'],
  projectVariables: ['GOOGLE_CLOUD_PROJECT'],
  hosts: {
    global: 'aiplatform.googleapis.com',
    us: 'aiplatform.us.rep.googleapis.com',
    eu: 'aiplatform.eu.rep.googleapis.com',
  },
} satisfies Partial<Platform>

/** A cloud refuses every request that names a beta which it lacks. */
const UNCONFIRMED_BETAS = ['block_binding']

export const PLATFORMS: Record<string, Platform> = {
  bedrock: { ...BEDROCK, protocol: 'bedrock-converse', url: BEDROCK_URL },
  'bedrock-anthropic': {
    ...BEDROCK,
    protocol: 'anthropic',
    url: `${BEDROCK_URL}/anthropic/v1`,
    quirks: { media_urls: false, rejected_fields: ['strict'] },
  },
  vertex: {
    ...VERTEX,
    protocol: 'gemini',
    url: `${VERTEX_URL}/google`,
    quirks: { auth_header: 'authorization', foreign_call_ids: false },
    countsTokens: true,
  },
  'vertex-anthropic': {
    ...VERTEX,
    protocol: 'anthropic',
    url: `${VERTEX_URL}/anthropic`,
    quirks: { auth_header: 'authorization', media_urls: false, rejected_fields: UNCONFIRMED_BETAS },
    // Older ids hold an "@", which Anthropic's own SDK sends as it is.
    endpoint: (model) => `/models/${encodeURIComponent(model).replaceAll('%40', '@')}:streamRawPredict`,
    bodyChanges: { omit: ['model'], set: { anthropic_version: 'vertex-2023-10-16' } },
  },
  'azure-anthropic': {
    protocol: 'anthropic',
    url: 'https://resource.services.ai.azure.com/anthropic/v1',
    urlVariable: 'ANTHROPIC_FOUNDRY_BASE_URL',
    keyVariable: 'ANTHROPIC_FOUNDRY_API_KEY',
    quirks: { rejected_fields: UNCONFIRMED_BETAS },
    countsTokens: true,
  },
}

type Served = Pick<Target, 'protocol' | 'platform'>

/** Where a generation is asked for, below the upstream's base URL. */
export function endpointFor({ protocol, platform }: Served, model: string): string {
  return PLATFORMS[platform ?? '']?.endpoint?.(model) ?? PROTOCOLS[protocol].path(model)
}

export function bodyChanges({ platform }: Served): BodyChanges | undefined {
  return PLATFORMS[platform ?? '']?.bodyChanges
}

/** False for a cloud that lacks its protocol's endpoint for counting tokens. */
export function mayCountTokens({ platform }: Served): boolean {
  return !platform || PLATFORMS[platform]?.countsTokens === true
}
