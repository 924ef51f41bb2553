import { parse } from 'node:path'
import type { Environment } from '../../config/secret.js'

/** What a command needs to know to reach the private daemon. */
export interface Gateway {
  url: string
  token: string
  /** From `--model`. */
  model: string | undefined
}

/** What a coding agent needs beyond the SDKs' variables. */
export interface Agent {
  /** The names of its command and its npm package. */
  names: string[]
  /** Where the names of its own models go. */
  upstream: string
  /** A variable that is `undefined` here is removed. */
  variables(gateway: Gateway): Environment
  flags?(gateway: Gateway): string[]
  /** Where the flags go among the agent's own arguments, if not first. */
  flagsAt?(args: string[]): number
}

const AGENTS: Agent[] = [
  {
    names: ['claude', 'claude-code'],
    upstream: 'anthropic',
    variables: ({ token, model }) => ({
      // Claude Code asks the user to approve each new API key, but takes a bearer token without asking.
      ANTHROPIC_API_KEY: undefined,
      ANTHROPIC_AUTH_TOKEN: token,
      ...(model && { ANTHROPIC_MODEL: model }),
    }),
  },
  {
    names: ['codex'],
    upstream: 'openai',
    variables: () => ({}),
    // Codex's built-in provider prefers a ChatGPT login to the variables. Values are TOML, whose strings are JSON's.
    flags: ({ url, model }) =>
      [
        'model_provider="lastword"',
        `model_providers.lastword={name="lastword",base_url="${url}/v1",env_key="LASTWORD_TOKEN",wire_api="responses"}`,
        ...(model ? [`model=${JSON.stringify(model)}`] : []),
      ].flatMap((setting) => ['-c', setting]),
    // A subcommand's `-c` flags replace all earlier ones, so ours go beside the user's last.
    flagsAt: (args) => {
      const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args
      const last = options.findLastIndex((word) => /^(-c|--config(=|$))/.test(word))
      return Math.max(last, 0)
    },
  },
  {
    names: ['gemini', 'gemini-cli'],
    upstream: 'gemini',
    variables: ({ model }) => ({
      // Gemini CLI otherwise uses a Google login if it has one, and refuses to start with a base URL if it has none.
      GEMINI_CLI_AUTH_OVERRIDE: 'gemini-api-key',
      ...(model && { GEMINI_MODEL: model }),
    }),
  },
]

/** Programs whose first operand is the real command, as in `npx @openai/codex@latest`. */
const LAUNCHERS = ['npx', 'pnpx', 'bunx', 'node']
/** The launchers' options whose value is no operand. */
const OPTIONS_WITH_VALUE = ['-p', '--package', '-r', '--require', '--import', '--env-file']

/** The agent that a command line starts, and the index at which its flags go. */
export function findAgent(command: string[]): { agent: Agent | undefined; flagsAt: number } {
  const nameAt = (index: number): string => parse((command[index] ?? '').replace(/(?<=\w)@[^/]*$/, '')).name
  const isOperand = (word: string, index: number): boolean =>
    index > 0 && !word.startsWith('-') && !OPTIONS_WITH_VALUE.includes(command[index - 1] ?? '')
  const at = LAUNCHERS.includes(nameAt(0)) ? command.findIndex(isOperand) : 0
  const agent = AGENTS.find(({ names }) => names.includes(nameAt(at)))
  return { agent, flagsAt: at + 1 + (agent?.flagsAt?.(command.slice(at + 1)) ?? 0) }
}
