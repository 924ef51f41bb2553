import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { lastword } from '../support/cli.js'
import { scratch } from '../support/rig.js'

const ENV = {
  SEARCH: 'SECRET-1',
  OPS: 'SECRET-2',
  AWS_EC2_METADATA_DISABLED: 'true',
  METADATA_SERVER_DETECTION: 'none',
}

async function check(t, config, env) {
  const cwd = scratch(t)
  writeFileSync(join(cwd, 'lastword.yaml'), JSON.stringify(config))
  return { cwd, ...(await lastword(t, ['check'], { cwd, env: { ...ENV, HOME: cwd, ...env } }).done) }
}

t.test('check shows upstreams, models and callers, and fetches no credentials', async (t) => {
  const config = {
    upstreams: {
      bedrock: { region: 'us-east-1', auth: 'aws' },
      vertex: { region: 'global', project: 'p', auth: 'google' },
      sso: { dialect: 'openai', api_key_command: [process.execPath, '-e', 'fs.writeFileSync("ran", "SECRET")'] },
      ollama: false,
    },
    models: { smart: ['bedrock/a', 'sso/b'] },
    callers: {
      search: { token_env: 'SEARCH', models: ['smart'], open_calls: 5 },
      ops: { token_env: 'OPS', admin: true },
    },
  }
  const { code, stdout, cwd } = await check(t, config, { AWS_PROFILE: 'work' })
  t.equal(code, 0)
  t.match(stdout, /^bedrock +bedrock-converse +https:\S+us-east-1\S+ +AWS's credential chain.*\$AWS_PROFILE/m)
  t.match(stdout, /^vertex +gemini +https:\S+ +Google's Application Default Credentials/m)
  t.match(stdout, /^sso .* the output of /m)
  t.match(stdout, /^smart +bedrock\/a, sso\/b$/m)
  t.match(stdout, /^search +\$SEARCH +smart +5 +no\nops +\$OPS +any +any +yes$/m)
  t.notMatch(stdout, /SECRET|ollama/)
  t.notOk(existsSync(join(cwd, 'ran')))
})

t.test('check says which file it has read, if any', async (t) => {
  t.match((await check(t, {})).stdout, /^lastword\.yaml is valid\./)
  const cwd = scratch(t)
  writeFileSync(join(cwd, 'lastword.yml'), 'port: 1')
  t.match(await lastword(t, ['check'], { cwd }).done, { code: 0, stdout: /^There is no lastword\.yaml here/ })
})

t.test('check refuses what would stop the start', async (t) => {
  for (const { config = {}, env, stderr } of [
    { config: { upstreams: { openai: { api_key_file: 'missing' } } }, stderr: /cannot read .*missing: ENOENT/ },
    { config: { upstreams: { demo: true } }, stderr: /upstreams\.demo must be false, .* or its settings/ },
    { config: { upstreams: { openai: { api_key_command: 'az login' } } }, stderr: /api_key_command must be a list/ },
    { env: { HTTPS_PROXY: 'socks5://127.0.0.1:1' }, stderr: /SOCKS/ },
  ]) {
    t.match(await check(t, config, env), { code: 1, stderr })
  }
})
