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
    t.hasStrict(settings.upstreams.get('mine').codex, { authFile: '/srv/auth.json', maxConcurrent: 2 })
  }
  t.hasStrict(await load('# nothing yet\n'), { host: '127.0.0.1', port: 5278 })
})

t.test('keys switch upstreams on', async (t) => {
  const listed = (env) => [...resolve({}, env).upstreams.values()].flatMap((up) => (up.listed ? up.name : []))
  t.strictSame(listed({}), [])
  t.strictSame(listed({ OPENAI_API_KEY: 'k\n', GEMINI_API_KEY: ' ', AZURE_OPENAI_API_KEY: 'k' }), [
    'openai',
    'openai-chat',
  ])
  t.equal(upstream({ protocol: 'anthropic' }, { ANTHROPIC_API_KEY: 'k\r\n' }).key.read(), 'k')
  const elsewhere = upstream({ protocol: 'anthropic', base_url: 'https://relay.test' }, { ANTHROPIC_API_KEY: 'k' })
  t.equal(elsewhere.key, undefined, "a provider's key does not go to another server unasked")
  t.hasStrict(resolve({}).upstreams.get('ollama'), { listed: false, direct: true })
})

t.test('base URLs', async (t) => {
  for (const [protocol, given, expected] of [
    ['openai-chat', 'http://h:1', 'http://h:1/v1'],
    ['openai-chat', 'http://h/v1/', 'http://h/v1'],
    ['openai-chat', 'http://h/v1beta/openai/', 'http://h/v1beta/openai'],
    ['openai-chat', 'http://h/chat/completions', 'http://h'],
    ['openai-chat', 'http://h/x?api-version=7&key=secret', 'http://h/x?api-version=7&key=redacted'],
    ['anthropic', 'http://h/v1/team/anthropic', 'http://h/v1/team/anthropic/v1'],
    ['gemini', 'http://h', 'http://h/v1beta'],
    ['gemini', 'http://h/v1alpha', 'http://h/v1alpha'],
  ]) {
    t.equal(shownUrl(upstream({ protocol, base_url: given }).url), expected)
  }
  t.equal(
    shownUrl(upstream({ dialect: 'groq', base_url: 'https://api.groq.com' }).url),
    'https://api.groq.com/openai/v1',
  )
})

t.test('a mistake is named', async (t) => {
  for (const [content, message, env] of [
    ['prot: 1', /prot is not a known field/],
    ['port: 1\nport: 2', /unique at line 2/],
    ['upstreams:\n\ta: {}', /Tabs are not allowed.*line 2/],
    ['- a', /the file must be an object/],
    [Buffer.from('\uFEFFport: 1', 'utf16le'), /utf-8/i],
    ['upstreams: {a: {}}', /upstreams.a needs a protocol or a dialect/],
    ['upstreams: {a/b: {dialect: ollama}}', /"a\/b" may hold only/],
    ['upstreams: {a: {dialect: grok}}', /dialect must be one of: .*groq/],
    ['upstreams: {groq: }', /set the variable GROQ_API_KEY/],
    ['upstreams: {azure: }', /AZURE_OPENAI_ENDPOINT/],
    ['upstreams: {groq: {api_key_env: UNSET}}', /UNSET, which is not set/],
    ['upstreams: {groq: {api_key_env: sk-abc}}', /must be the name of an environment variable$/],
    ['upstreams: {groq: {api_key_file: nowhere}}', /cannot read .*nowhere/],
    ['upstreams: {ollama: {base_url: "localhost:1"}}', /base_url must be a URL/],
    ['upstreams: {ollama: {base_url: "http://a:b@h"}}', /must not hold a password/],
    ['upstreams: {ollama: {headers: {Connection: close}}}', /cannot set "connection"/],
    ['upstreams: {codex: {base_url: "http://h"}}', /does not apply to protocol codex/],
    ['upstreams: {codex: {auth_file: auth.json}}', /auth_file must be an absolute path/],
    ['upstreams: {codex: }', /CODEX_HOME must be an absolute path/, { CODEX_HOME: 'here' }],
    ['upstreams: {codex: {originator: codex_cli_rs}}', /your own product/],
    ['allowed_origins: ["*"]', /is not an origin/],
    ['host: 0.0.0.0', /set a token/],
    ['token_env: MY_TOKEN', /MY_TOKEN, which is not set/],
    ['{}', /GROQ_API_KEY must hold one line/, { GROQ_API_KEY: 'a\nb' }],
  ]) {
    const error = await load(content, env).catch((error) => error)
    t.ok(error instanceof SetupError, String(content))
    t.match(error.message, message)
  }
})
