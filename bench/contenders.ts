import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { ApiName } from '../providers/core/reading/api.js'
import { WIRE_NAMES, type WireName } from '../server/demo/formats.js'
import { built, Child } from './child.js'
import type { Outgoing } from './client.js'
import type { Prompt } from './prompts.js'
import { requestIn } from './requests.js'
import { SCRATCH } from './scratch.js'

/** The peers are installed for each run, unless BENCH_PEERS names a folder to keep them in. */
const PEERS = process.env.BENCH_PEERS ?? join(SCRATCH, 'peers')

const PEER_VERSIONS = {
  '@portkey-ai/gateway': '1.15.2',
  ai: '6.0.347',
  '@ai-sdk/openai': '3.0.141',
  '@ai-sdk/anthropic': '3.0.146',
  '@ai-sdk/google': '3.0.152',
  zod: '4',
}

export interface Setting {
  /** The upstream's. */
  protocol: WireName
  /** The mock's URL. */
  upstream: string
  /** The caller's API, where the contender has it. */
  api: ApiName
}

export interface Contender {
  start(setting: Setting): Promise<Child>
  request(setting: Setting, model: string, prompt: Prompt): Outgoing
}

interface Variant {
  config?: object
  nodeFlags?: string[]
  stream?: boolean
  /** Each call gets an Idempotency-Key. */
  keyed?: boolean
}

export function lastword({ config, nodeFlags = [], stream, keyed }: Variant = {}): Contender {
  return {
    start({ upstream: base_url }) {
      const file = join(SCRATCH, `${randomUUID()}.yaml`)
      const entry = (protocol: WireName): object => {
        const server = protocol === 'bedrock-converse' ? { dialect: 'bedrock', region: 'us-east-1' } : { protocol }
        return { ...server, base_url, api_key_env: 'BENCH_KEY' }
      }
      const upstreams = Object.fromEntries(WIRE_NAMES.map((protocol) => [protocol, entry(protocol)]))
      writeFileSync(file, JSON.stringify({ upstreams, ...config }))
      return Child.start((port) => [
        ...nodeFlags,
        built('../cli/main.js'),
        'serve',
        '--config',
        file,
        '--port',
        String(port),
      ])
    },
    request: ({ protocol, api }, model, prompt) => ({
      ...requestIn(api, `${protocol}/${model}`, prompt, stream),
      keyed,
    }),
  }
}

const floor: Contender = {
  start: ({ upstream }) => Child.start((port) => [built('servers/floor.js'), String(port), upstream]),
  request: ({ protocol }, model, prompt) => requestIn(protocol as ApiName, model, prompt),
}

const PORTKEY_PROVIDERS: Partial<Record<WireName, string>> = { anthropic: 'anthropic', gemini: 'vertex-ai' }

const portkey: Contender = {
  start() {
    const server = join(peers(), 'node_modules/@portkey-ai/gateway/build/start-server.js')
    return Child.start((port) => [server, `--port=${port}`, '--headless'])
  },
  request({ protocol, upstream, api }, model, prompt) {
    const headers = {
      'content-type': 'application/json',
      authorization: 'Bearer key',
      'x-portkey-provider': PORTKEY_PROVIDERS[protocol] ?? 'openai',
      'x-portkey-custom-host': `${upstream}/v1`,
      ...(protocol === 'gemini' && { 'x-portkey-vertex-project-id': 'bench', 'x-portkey-vertex-region': 'bench' }),
    }
    // Portkey reaches a Responses server through its Responses route alone.
    const route = protocol === 'openai-responses' ? protocol : api === 'anthropic' ? api : 'openai-chat'
    return { ...requestIn(route, model, prompt), headers }
  },
}

const aiSdk: Contender = {
  start: ({ upstream, protocol }) =>
    Child.start((port) => [built('servers/ai-sdk.js'), String(port), upstream, protocol, peers()]),
  request: (_, model, prompt) => requestIn('native', model, prompt),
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
