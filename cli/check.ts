import { shownUrl } from '../config/base-url.js'
import type { TokenHolder } from '../config/callers.js'
import { DEFAULTS } from '../config/defaults.js'
import { messageOf } from '../config/error.js'
import { configPath, type Flags, loadSettings } from '../config/settings.js'
import type { Auth, CodexSettings } from '../config/upstream-auth.js'
import type { Upstream } from '../config/upstreams.js'
import { checkLogin, readLogin } from '../server/upstream/auth/codex-login.js'
import { EXIT, exitOnBrokenPipe } from './exit.js'
import { printable, table } from './terminal.js'

/** Shows what the file and the environment add up to. It calls no upstream, command or credential chain. */
export async function check(flags: Flags): Promise<void> {
  exitOnBrokenPipe()
  const { host, port, upstreams, models, callers } = await loadSettings(flags, process.env)
  const path = configPath(flags, process.env)
  const finding = path ? `${path} is valid.` : `There is no ${DEFAULTS.file} here, so only the environment counts.`
  const sections = [
    `${finding} lastword would listen on ${host}:${port}, ${describeAccess(callers)}.\n`,
    section(['UPSTREAM', 'PROTOCOL', 'URL', 'KEY'], await Promise.all([...upstreams.values()].map(upstreamRow))),
    section(
      ['MODEL', 'TARGETS, IN ORDER'],
      models.map(({ name, targets }) => [name, targets.join(', ')]),
    ),
    section(['CALLER', 'TOKEN', 'MODELS', 'OPEN CALLS', 'ADMIN'], callers.map(callerRow)),
  ]
  process.stdout.write(printable(sections.filter(Boolean).join('\n')))
}

function section(heads: string[], rows: string[][]): string {
  return rows.length > 0 ? table([heads, ...rows], '') : ''
}

function describeAccess([first, ...others]: TokenHolder[]): string {
  if (!first) return 'without a token'
  return others.length === 0 ? `with the token from ${first.token.source}` : `with ${others.length + 1} callers' tokens`
}

function callerRow({ name, token, models, openCalls, admin }: TokenHolder): string[] {
  const share = Number.isFinite(openCalls) ? String(openCalls) : 'any'
  return [name, token.source, models ? models.join(', ') || 'none' : 'any', share, admin ? 'yes' : 'no']
}

async function upstreamRow({ name, protocol, url, auth, listed }: Upstream): Promise<string[]> {
  const source = await describeAuth(auth)
  if (auth.kind === 'demo') return [name, protocol, 'built in', source]
  return [name, protocol, shownUrl(url), listed ? source : `${source} (dialled only when named)`]
}

function describeAuth(auth: Auth): string | Promise<string> {
  switch (auth.kind) {
    case 'none':
    case 'demo':
      return 'none'
    case 'key':
      return auth.key.source
    case 'command':
      // The arguments may hold a secret.
      return `the output of ${auth.command[0]} (not run)`
    case 'aws':
      return `AWS's credential chain, for ${auth.region} (not run)${chainHint(AWS_VARIABLES)}`
    case 'google':
      return `Google's Application Default Credentials (not run)${chainHint(GOOGLE_VARIABLES)}`
    case 'codex':
      return describeLogin(auth)
  }
}

/** The variables that point a chain at a source, in the order in which its library heeds them. */
const AWS_VARIABLES = [
  'AWS_PROFILE',
  'AWS_ACCESS_KEY_ID',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI',
  'AWS_CONTAINER_CREDENTIALS_FULL_URI',
]
const GOOGLE_VARIABLES = ['GOOGLE_APPLICATION_CREDENTIALS']

function chainHint(variables: string[]): string {
  const set = variables.find((name) => process.env[name])
  return set ? `: $${set} is set` : ": the user's login, else the machine's identity"
}

async function describeLogin({ authFile, fingerprint }: CodexSettings): Promise<string> {
  let account = ''
  try {
    const login = await readLogin(authFile)
    account = `${authFile}, account_fingerprint ${login.fingerprint}`
    checkLogin(login, fingerprint)
    return account
  } catch (error) {
    process.exitCode = EXIT.error
    return `${account} UNUSABLE: ${messageOf(error)}`.trim()
  }
}
