import { shownUrl } from '../config/base-url.js'
import { messageOf } from '../config/error.js'
import { type Flags, loadSettings } from '../config/settings.js'
import type { CodexSettings, Upstream } from '../config/upstreams.js'
import { checkLogin, readLogin } from '../server/upstream/auth/codex-login.js'
import { EXIT, exitOnBrokenPipe } from './exit.js'
import { printable, table } from './terminal.js'

export async function check(flags: Flags): Promise<void> {
  exitOnBrokenPipe()
  const { host, port, token, upstreams } = await loadSettings(flags, process.env)
  const rows = await Promise.all([...upstreams.values()].map(describe))
  const access = token ? `with the token from ${token.source}` : 'without a token'
  const listing = table([['UPSTREAM', 'PROTOCOL', 'URL', 'KEY'], ...rows, ['demo', 'all four', 'built in', 'none']], '')
  process.stdout.write(
    printable(`The configuration is valid. lastword would listen on ${host}:${port}, ${access}.\n\n${listing}`),
  )
}

async function describe({ name, protocol, url, key, codex, listed }: Upstream): Promise<string[]> {
  const source = codex ? await describeLogin(codex) : (key?.source ?? 'none')
  return [name, protocol, shownUrl(url), listed ? source : `${source} (dialled only when named)`]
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
