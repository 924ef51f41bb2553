import t from 'tap'
import { readProxies } from '#built/config/proxies'
import { howToAdd, resolveUpstreams } from '#built/config/upstreams'
import { endpointFor } from '#built/providers/platforms'

const resolve = (entries, env = {}) => resolveUpstreams(entries, { env, folder: '.' })
const AWS = { region: 'us-east-1', auth: 'aws' }
const GOOGLE = { region: 'global', project: 'p', auth: 'google' }
const GEMINI = 'publishers/google/models/m:streamGenerateContent?alt=sse'

t.test("the clouds' addresses", async (t) => {
  for (const { entry, env, model = 'm', url } of [
    {
      entry: { dialect: 'bedrock', ...AWS },
      model: 'a:0',
      url: 'https://bedrock-runtime.us-east-1.amazonaws.com/model/a%3A0/converse-stream',
    },
    {
      entry: { dialect: 'bedrock-anthropic', auth: 'aws' },
      env: { AWS_REGION: 'eu-west-1' },
      url: 'https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/messages',
    },
    {
      entry: { dialect: 'bedrock-anthropic', base_url: 'http://private.test:81/prefix/' },
      url: 'http://private.test:81/prefix/anthropic/v1/messages',
    },
    {
      entry: { protocol: 'bedrock-converse', base_url: 'http://other.test' },
      url: 'http://other.test/model/m/converse-stream',
    },
    {
      entry: { dialect: 'vertex', ...GOOGLE },
      url: `https://aiplatform.googleapis.com/v1/projects/p/locations/global/${GEMINI}`,
    },
    {
      entry: { dialect: 'vertex', auth: 'google' },
      env: { GOOGLE_CLOUD_LOCATION: 'eu', GOOGLE_CLOUD_PROJECT: 'q' },
      url: `https://aiplatform.eu.rep.googleapis.com/v1/projects/q/locations/eu/${GEMINI}`,
    },
    {
      entry: { dialect: 'vertex-anthropic', ...GOOGLE, region: 'us-east5' },
      model: 'c@1',
      url: 'https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/c@1:streamRawPredict',
    },
    ...['', '/anthropic/', '/anthropic/v1', '/anthropic/v1/messages'].map((path) => ({
      entry: { dialect: 'azure-anthropic', base_url: `https://mine.test${path}` },
      url: 'https://mine.test/anthropic/v1/messages',
    })),
  ]) {
    const upstream = resolve({ up: entry }, env).get('up')
    t.equal(upstream.url.origin + upstream.url.path + endpointFor(upstream, model), url)
    t.equal(upstream.looksUp, !entry.dialect)
  }
})

t.test('a key and a region switch Bedrock on, but a credential chain needs the file', async (t) => {
  const clouds = (env) => [...resolve({}, env).values()].filter(({ platform }) => platform).map(({ name }) => name)
  t.strictSame(clouds({ AWS_BEARER_TOKEN_BEDROCK: 'k', AWS_REGION: 'us-east-1' }), ['bedrock', 'bedrock-anthropic'])
  t.strictSame(clouds({ AWS_BEARER_TOKEN_BEDROCK: 'k' }), [])
  t.strictSame(clouds({ AWS_ACCESS_KEY_ID: 'k', AWS_REGION: 'us-east-1', GOOGLE_CLOUD_PROJECT: 'p' }), [])
  t.match(howToAdd('bedrock'), /AWS_BEARER_TOKEN_BEDROCK and AWS_REGION/)
})

t.test('false switches a built-in upstream off', async (t) => {
  const entries = { demo: false, ollama: false, vllm: false, llamacpp: false, groq: false }
  t.strictSame([...resolve(entries, { GROQ_API_KEY: 'k' }).keys()], ['lmstudio'])
})

t.test('mistakes are named', async (t) => {
  for (const { entry, message } of [
    { entry: false, message: /up is false, but there is no built-in upstream/ },
    { entry: { dialect: 'bedrock', auth: 'aws' }, message: /needs a region, or the variable AWS_REGION/ },
    { entry: { dialect: 'bedrock', region: 'us-east-1' }, message: /no key: .*"auth: aws"/ },
    { entry: { dialect: 'bedrock', ...AWS, region: 'a.example/' }, message: /region must look like/ },
    { entry: { dialect: 'bedrock', ...AWS, project: 'p' }, message: /project applies to the dialects vertex and/ },
    { entry: { dialect: 'bedrock', ...AWS, api_key_file: 'k' }, message: /api_key_file and .*auth are both set/ },
    { entry: { dialect: 'vertex', ...GOOGLE, project: null }, message: /needs a project/ },
    { entry: { dialect: 'vertex', ...GOOGLE, auth: 'aws' }, message: /auth applies to the dialects bedrock and/ },
    { entry: { dialect: 'vertex', ...GOOGLE, protocol: 'anthropic' }, message: /does not speak anthropic/ },
    { entry: { dialect: 'openai', region: 'eu' }, message: /region applies to the dialects/ },
    { entry: { dialect: 'azure-anthropic' }, message: /needs a base_url/ },
    { entry: { dialect: 'openai', api_key_command: [''] }, message: /must start with a program/ },
    { entry: { dialect: 'codex', api_key_command: ['a'] }, message: /does not apply to protocol codex/ },
    ...['codex_cli_rs', 'pi', 'Pi-agent', 'opencode', 'Open-Code'].map((originator) => ({
      entry: { dialect: 'codex', originator },
      message: /originator must name your own product/,
    })),
  ]) {
    t.throws(() => resolve({ up: entry }), { message }, String(message))
  }
  t.doesNotThrow(() => resolve({ codex: { originator: 'pipeline' } }))
})

t.test('a proxy that could never work is refused by name, without its password', async (t) => {
  t.throws(() => readProxies({ https_proxy: 'socks5h://me:pass@127.0.0.1:1080' }), {
    message: 'https_proxy names a SOCKS proxy, which lastword cannot use: give an http:// or https:// proxy',
  })
  t.throws(() => readProxies({ HTTP_PROXY: 'ftp://proxy.test' }), { message: /^HTTP_PROXY names a kind of proxy/ })
  t.strictSame(readProxies({ HTTP_PROXY: 'a.test:1' }), { httpProxy: 'http://a.test:1', httpsProxy: '', noProxy: '' })
})
