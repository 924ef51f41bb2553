import { DEFAULTS } from '../../config/defaults.js'
import type { Environment } from '../../config/secret.js'
import type { Upstream } from '../../config/upstreams.js'
import { DIALECTS } from '../../providers/dialects.js'
import { URL_VARIABLE } from '../daemon-client.js'
import type { Agent, Gateway } from './agents.js'

/** The variables by which SDKs find their provider. `path` is what each expects after the origin. */
export const SDKS = [
  {
    dialect: 'openai',
    keyVariable: 'OPENAI_API_KEY',
    urlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    path: '/v1',
  },
  { dialect: 'anthropic', keyVariable: 'ANTHROPIC_API_KEY', urlVariables: ['ANTHROPIC_BASE_URL'], path: '' },
  { dialect: 'gemini', keyVariable: 'GEMINI_API_KEY', urlVariables: ['GOOGLE_GEMINI_BASE_URL'], path: '' },
]

/** Keys that clients read and lastword does not, and switches that would lead a client past the gateway. */
const BYPASSES = [
  'ANTHROPIC_AUTH_TOKEN',
  'CLAUDE_CODE_OAUTH_TOKEN',
  'CLAUDE_CODE_USE_BEDROCK',
  'CLAUDE_CODE_USE_FOUNDRY',
  'CLAUDE_CODE_USE_VERTEX',
  'CODEX_API_KEY',
  'GOOGLE_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
  'GOOGLE_GENAI_USE_GCA',
  'GOOGLE_GENAI_USE_VERTEXAI',
]

/** A cloud's credentials serve other tools too, so they leave only if an upstream uses them. */
const CLOUD_CREDENTIALS: Partial<Record<Upstream['auth']['kind'], string[]>> = {
  aws: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  google: ['GOOGLE_APPLICATION_CREDENTIALS'],
}

/** A local server's made-up key may be a common word, which other variables hold for other reasons. */
const MIN_KEY_LENGTH = 16

/** The command's environment: ours without the real keys, and with the SDKs pointed at the gateway. */
export function childEnvironment(
  own: Environment,
  upstreams: Upstream[],
  gateway: Gateway,
  agent: Agent | undefined,
): Environment {
  return {
    ...withoutKeys(own, upstreams),
    ...Object.fromEntries(
      SDKS.flatMap(({ urlVariables, path }) => urlVariables.map((name) => [name, gateway.url + path])),
    ),
    ...Object.fromEntries(SDKS.map(({ keyVariable }) => [keyVariable, gateway.token])),
    [URL_VARIABLE]: gateway.url,
    [DEFAULTS.tokenVariable]: gateway.token,
    ...proxyExemption(own),
    ...agent?.variables(gateway),
  }
}

/** Leaves out the variables that hold keys, and any other that holds a copy of one. */
function withoutKeys(own: Environment, upstreams: Upstream[]): Environment {
  const names = new Set([
    DEFAULTS.tokenVariable,
    ...BYPASSES,
    ...Object.values(DIALECTS).flatMap((dialect) => dialect.keyVariable ?? []),
    ...upstreams.flatMap(keyVariablesOf),
  ])
  const keys = [...names].map((name) => own[name]?.trim() ?? '').filter((key) => key.length >= MIN_KEY_LENGTH)
  const isSafe = (name: string, value = ''): boolean => !names.has(name) && !keys.some((key) => value.includes(key))
  return Object.fromEntries(Object.entries(own).filter(([name, value]) => isSafe(name, value)))
}

function keyVariablesOf({ auth }: Upstream): string[] {
  if (auth.kind === 'key' && 'value' in auth.key) return [auth.key.source.replace(/^\$/, '')]
  return CLOUD_CREDENTIALS[auth.kind] ?? []
}

/** A proxy cannot reach this machine's loopback, and must not see the prompts. Clients differ in the case that they read. */
function proxyExemption(own: Environment): Environment {
  if (!Object.keys(own).some((name) => /^(https?|all)_proxy$/i.test(name))) return {}
  const extended = (list: string | undefined): string =>
    list?.trim() === '*' ? '*' : [list, DEFAULTS.host].filter(Boolean).join(',')
  return { NO_PROXY: extended(own.NO_PROXY || own.no_proxy), no_proxy: extended(own.no_proxy || own.NO_PROXY) }
}
