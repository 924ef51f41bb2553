import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PROTOCOLS } from '../providers/protocols.js'
import { WIRE_FORMATS, type WireName } from '../server/demo/wire/index.js'
import { built, Child } from './child.js'
import type { Outgoing } from './client.js'
import type { Prompt } from './prompts.js'

export const WIRE_NAMES = Object.keys(WIRE_FORMATS) as WireName[]

/** This run's files. The peers are installed here too, unless BENCH_PEERS names a folder to keep them in. */
export const SCRATCH = mkdtempSync(join(tmpdir(), 'lastword-bench-'))
process.on('exit', () => rmSync(SCRATCH, { recursive: true, force: true }))
const PEERS = process.env.BENCH_PEERS ?? join(SCRATCH, 'peers')

export const PEER_VERSIONS = {
  '@portkey-ai/gateway': '1.15.2',
  ai: '6.0.347',
  '@ai-sdk/openai': '3.0.141',
  '@ai-sdk/anthropic': '3.0.146',
  '@ai-sdk/google': '3.0.152',
  zod: '4',
}

export interface Setting {
  protocol: WireName
  /** The mock's URL. */
  upstream: string
}

export interface Contender {
  start(setting: Setting): Promise<Child>
  request(setting: Setting, model: string, prompt: Prompt): Outgoing
}

const MAX_TOKENS = 4096
const post = (path: string, body: object, headers = {}): Outgoing => ({
  path,
  headers: { 'content-type': 'application/json', ...headers },
  body: Buffer.from(JSON.stringify(body)),
})

export function lastword(path = '/v1/stream', fields: object = {}, config: object = {}): Contender {
  return {
    start({ upstream }) {
      const file = join(SCRATCH, 'lastword.yaml')
      const api_key_env = 'BENCH_KEY'
      const upstreams = Object.fromEntries(
        WIRE_NAMES.map((protocol) => [protocol, { protocol, base_url: upstream, api_key_env }]),
      )
      writeFileSync(file, JSON.stringify({ upstreams, ...config }))
      return Child.start((port) => [built('../cli/main.js'), 'serve', '--config', file, '--port', String(port)])
    },
    request: ({ protocol }, model, prompt) =>
      post(path, { model: `${protocol}/${model}`, max_tokens: MAX_TOKENS, ...fields, ...prompt }),
  }
}

const floor: Contender = {
  start: ({ upstream }) => Child.start((port) => [built('servers/floor.js'), String(port), upstream]),
  request: ({ protocol }, model, prompt) => post(PROTOCOLS[protocol].path(model), { model, ...prompt }),
}

const PORTKEY_PROVIDERS = {
  'openai-chat': 'openai',
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  gemini: 'vertex-ai',
}

const portkey: Contender = {
  start: () =>
    Child.start((port) => [
      join(peers(), 'node_modules/@portkey-ai/gateway/build/start-server.js'),
      `--port=${port}`,
      '--headless',
    ]),
  request({ protocol, upstream }, model, { messages }) {
    const headers = {
      authorization: 'Bearer key',
      'x-portkey-provider': PORTKEY_PROVIDERS[protocol],
      'x-portkey-custom-host': `${upstream}/v1`,
      ...(protocol === 'gemini' && { 'x-portkey-vertex-project-id': 'bench', 'x-portkey-vertex-region': 'bench' }),
    }
    return protocol === 'openai-responses'
      ? post('/v1/responses', { model, stream: true, max_output_tokens: MAX_TOKENS, input: messages }, headers)
      : post('/v1/chat/completions', { model, stream: true, max_tokens: MAX_TOKENS, messages }, headers)
  },
}

const aiSdk: Contender = {
  start: ({ upstream, protocol }) =>
    Child.start((port) => [built('servers/ai-sdk.js'), String(port), upstream, protocol, peers()]),
  request: (_, model, prompt) => post('/', { model, max_tokens: MAX_TOKENS, ...prompt }),
}

export const CONTENDERS: Record<string, Contender> = { lastword: lastword(), floor, portkey, 'ai-sdk': aiSdk }

function peers(): string {
  if (existsSync(join(PEERS, 'node_modules'))) return PEERS
  mkdirSync(PEERS, { recursive: true })
  // With a later adapter, Portkey answers every stream with a 500.
  const manifest = { dependencies: PEER_VERSIONS, overrides: { '@hono/node-server': '1.13.8' } }
  writeFileSync(join(PEERS, 'package.json'), JSON.stringify(manifest))
  execFileSync('npm', ['install', '--ignore-scripts', '--silent'], { cwd: PEERS, stdio: 'inherit' })
  return PEERS
}
