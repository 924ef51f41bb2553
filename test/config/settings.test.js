import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { shownUrl } from '#built/config/base-url'
import { SetupError } from '#built/config/error'
import { loadSettings, resolveSettings } from '#built/config/settings'
import { scratch } from '../support/rig.js'

const folder = scratch(t)
const resolve = (file, env) => resolveSettings(file, { env: { ...env }, folder })
const upstream = (entry, env) => resolve({ upstreams: { up: entry } }, env).upstreams.get('up')

function load(content, env = { KEY: 'k' }) {
  const config = join(folder, 'lastword.yaml')
  writeFileSync(config, content)
  return loadSettings({ config }, env)
}

t.test("the first release's file loads, however it is saved", async (t) => {
  const stored = readFileSync(new URL('../fixtures/config-v1.yaml', import.meta.url), 'utf8')
  for (const content of [stored, `\uFEFF${stored.replaceAll('\n', '\r\n')}`, stored.replaceAll('\n', '\r')]) {
    const settings = await load(content)
    t.hasStrict(settings, {
      port: 5300,
      heartbeatMs: 5000,
      drainMs: 600_000,
      capture: join(folder, 'calls.jsonl'),
      limits: { openCalls: 100 },
    })
    t.hasStrict(settings.upstreams.get('claude'), { maxTokens: 9000, quirks: { anthropic_version: '2026-10-21' } })
    t.hasStrict(settings.upstreams.get('local'), {
      headers: { 'x-team': 'search' },
      quirks: { repeats_finish: true, call_ids: 'nine' },
    })
    t.hasStrict(settings.upstreams.get('mine').auth, { authFile: '/srv/auth.json', maxConcurrent: 2 })
  }
  t.hasStrict(await load('# nothing yet\n'), { host: '127.0.0.1', port: 5278 })
})

t.test('keys switch upstreams on', async (t) => {
  const listed = (env) => [...resolve({}, env).upstreams.values()].flatMap((up) => (up.listed ? up.name : []))
  t.strictSame(listed({}), ['demo'])
  t.strictSame(listed({ OPENAI_API_KEY: 'k\n', GEMINI_API_KEY: ' ', AZURE_OPENAI_API_KEY: 'k' }), [
    'openai',
    'openai-chat',
    'demo',
  ])
  t.equal(upstream({ protocol: 'anthropic' }, { ANTHROPIC_API_KEY: 'k\r\n' }).auth.key.value, 'k')
  const elsewhere = upstream({ protocol: 'anthropic', base_url: 'https://relay.test' }, { ANTHROPIC_API_KEY: 'k' })
  t.equal(elsewhere.auth.kind, 'none', "a provider's key does not go to another server unasked")
  t.hasStrict(resolve({}).upstreams.get('ollama'), { listed: false, direct: true })
})

t.test('base URLs', async (t) => {
  for (const { protocol, given, expected } of [
    { protocol: 'openai-chat', given: 'http://h:1', expected: 'http://h:1/v1' },
    { protocol: 'openai-chat', given: 'http://h/v1/', expected: 'http://h/v1' },
    { protocol: 'openai-chat', given: 'http://h/v1beta/openai/', expected: 'http://h/v1beta/openai' },
    { protocol: 'openai-chat', given: 'http://h/chat/completions', expected: 'http://h' },
    {
      protocol: 'openai-chat',
      given: 'http://h/x?api-version=7&key=secret',
      expected: 'http://h/x?api-version=7&key=redacted',
    },
    { protocol: 'anthropic', given: 'http://h/v1/team/anthropic', expected: 'http://h/v1/team/anthropic/v1' },
    { protocol: 'gemini', given: 'http://h', expected: 'http://h/v1beta' },
    { protocol: 'gemini', given: 'http://h/v1alpha', expected: 'http://h/v1alpha' },
  ]) {
    t.equal(shownUrl(upstream({ protocol, base_url: given }).url), expected)
  }
  t.equal(
    shownUrl(upstream({ dialect: 'groq', base_url: 'https://api.groq.com' }).url),
    'https://api.groq.com/openai/v1',
  )
})

t.test('a mistake is named', async (t) => {
  for (const { content, message, env } of [
    { content: 'prot: 1', message: /prot is not a known field/ },
    { content: 'port: 1\nport: 2', message: /unique at line 2/ },
    { content: 'upstreams:\n\ta: {}', message: /Tabs are not allowed.*line 2/ },
    { content: '- a', message: /the file must be an object/ },
    { content: Buffer.from('\uFEFFport: 1', 'utf16le'), message: /utf-8/i },
    { content: 'upstreams: {a: {}}', message: /upstreams.a needs a protocol or a dialect/ },
    { content: 'upstreams: {a/b: {dialect: ollama}}', message: /"a\/b" may hold only/ },
    { content: 'upstreams: {a: {dialect: grok}}', message: /dialect must be one of: .*groq/ },
    { content: 'upstreams: {groq: }', message: /set the variable GROQ_API_KEY/ },
    { content: 'upstreams: {azure: }', message: /AZURE_OPENAI_ENDPOINT/ },
    { content: 'upstreams: {groq: {api_key_env: UNSET}}', message: /UNSET, which is not set/ },
    { content: 'upstreams: {groq: {api_key_env: sk-abc}}', message: /must be the name of an environment variable$/ },
    { content: 'upstreams: {groq: {api_key_file: nowhere}}', message: /cannot read .*nowhere/ },
    { content: 'upstreams: {ollama: {base_url: "localhost:1"}}', message: /base_url must be a URL/ },
    { content: 'upstreams: {ollama: {base_url: "http://a:b@h"}}', message: /must not hold a password/ },
    { content: 'upstreams: {ollama: {headers: {Connection: close}}}', message: /cannot set "connection"/ },
    { content: 'upstreams: {codex: {base_url: "http://h"}}', message: /does not apply to protocol codex/ },
    { content: 'upstreams: {codex: {auth_file: auth.json}}', message: /auth_file must be an absolute path/ },
    { content: 'upstreams: {codex: }', message: /CODEX_HOME must be an absolute path/, env: { CODEX_HOME: 'here' } },
    { content: 'upstreams: {codex: {originator: codex_cli_rs}}', message: /your own product/ },
    { content: 'allowed_origins: ["*"]', message: /is not an origin/ },
    { content: 'callers: {a: {}}', message: /callers.a needs a token_env or a token_file/ },
    { content: 'callers: {default: {token_env: KEY}}', message: /plain token/ },
    { content: 'callers: {a: {token_env: KEY}, b: {token_env: KEY}}', message: /"a" and "b" have the same token/ },
    { content: 'models: {smart: []}', message: /models.smart must not be empty/ },
    { content: 'host: 0.0.0.0', message: /set a token/ },
    { content: 'host: 127.0.0.1:8000', message: /host must be an address or a name alone/ },
    { content: 'host: "[::1]"', message: /host must be an address or a name alone/ },
    { content: 'host: http://localhost', message: /host must be an address or a name alone/ },
    { content: 'token_env: MY_TOKEN', message: /MY_TOKEN, which is not set/ },
    { content: '{}', message: /GROQ_API_KEY must hold one line/, env: { GROQ_API_KEY: 'a\nb' } },
  ]) {
    const error = await load(content, env).catch((error) => error)
    t.ok(error instanceof SetupError, String(content))
    t.match(error.message, message)
  }
})
