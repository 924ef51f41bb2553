import { DEFAULTS } from '../../config/defaults.js'
import { type Environment, readSecret } from '../../config/secret.js'
import type { Upstream } from '../../config/upstreams.js'
import { DIALECTS } from '../../providers/dialects.js'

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
  aws: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN', 'AWS_CONTAINER_AUTHORIZATION_TOKEN'],
  google: ['GOOGLE_APPLICATION_CREDENTIALS'],
}

/** Other headers and query parameters may name a team or a project, and so may PATH and PWD. */
const CREDENTIAL_NAME = /auth|key|token|secret|password|cookie|^(sig|code)$/i

/** A local server's made-up key may be a common word, which other variables hold for other reasons. */
const MIN_KEY_LENGTH = 16

/** `own` without the variables that hold a key or a token, or a copy of one. Those in `kept` stay all the same. */
export async function withoutSecrets(
  own: Environment,
  upstreams: Upstream[],
  configFile: string | undefined,
  kept: string[],
): Promise<Environment> {
  const names = new Set([
    DEFAULTS.tokenVariable,
    ...BYPASSES,
    ...Object.values(DIALECTS).flatMap((dialect) => dialect.keyVariable ?? []),
    ...upstreams.flatMap(keyVariablesOf),
    ...(configFile ? await tokenVariablesIn(configFile) : []),
  ])
  const secrets = [
    ...[...names].map((name) => own[name]?.trim() ?? ''),
    ...(await Promise.all(upstreams.map(({ auth }) => (auth.kind === 'key' ? readSecret(auth.key) : '')))),
    ...upstreams.flatMap(inlineSecretsOf),
  ].filter(({ length }) => length >= MIN_KEY_LENGTH)
  const isSecret = (name: string, value = ''): boolean =>
    names.has(name) || secrets.some((secret) => value.includes(secret))
  return Object.fromEntries(
    Object.entries(own).filter(([name, value]) => kept.includes(name) || !isSecret(name, value)),
  )
}

function keyVariablesOf({ auth }: Upstream): string[] {
  if (auth.kind === 'key' && 'value' in auth.key) return [auth.key.source.replace(/^\$/, '')]
  return CLOUD_CREDENTIALS[auth.kind] ?? []
}

/** A private daemon's settings have its own token alone, but the file's tokens open a shared daemon. */
async function tokenVariablesIn(path: string): Promise<string[]> {
  const file = await (await import('../../config/file.js')).readConfigFile(path)
  return [file, ...Object.values(file.callers ?? {})].flatMap((holder) => holder.token_env ?? [])
}

/** The credentials in an upstream's headers and base URL, without a scheme such as "Bearer". */
function inlineSecretsOf({ headers, url }: Upstream): string[] {
  return [...Object.entries(headers), ...new URLSearchParams(url.query)]
    .filter(([name]) => CREDENTIAL_NAME.test(name))
    .map(([, value]) => value.replace(/^\w+ /, ''))
}
