import { DEFAULTS } from '../../config/defaults.js'
import type { Environment } from '../../config/secret.js'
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

/** The command's environment: `own`, with the SDKs pointed at the gateway. */
export function childEnvironment(own: Environment, gateway: Gateway, agent: Agent | undefined): Environment {
  return {
    ...own,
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

/** A proxy cannot reach this machine's loopback, and must not see the prompts. Clients differ in the case that they read. */
function proxyExemption(own: Environment): Environment {
  if (!Object.keys(own).some((name) => /^(https?|all)_proxy$/i.test(name))) return {}
  const extended = (list: string | undefined): string =>
    list?.trim() === '*' ? '*' : [list, DEFAULTS.host].filter(Boolean).join(',')
  return { NO_PROXY: extended(own.NO_PROXY || own.no_proxy), no_proxy: extended(own.no_proxy || own.NO_PROXY) }
}
