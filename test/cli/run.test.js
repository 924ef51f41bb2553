import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import t from 'tap'
import { findAgent } from '#built/cli/run/agents'
import { withOwnBaseUrls } from '#built/cli/run/base-urls'
import { resolveUpstreams } from '#built/config/upstreams'
import { jsonLines, lastword, MAIN, NEEDS_TERMINAL, project } from '../support/cli.js'
import { scratch, until } from '../support/rig.js'

const SDK_PROGRAM = fileURLToPath(new URL('../fixtures/sdk-program.js', import.meta.url))
const REAL_KEY = 'sk-real-0123456789abcdef'

const node = (source) => [process.execPath, '--input-type=module', '-e', source]
const post = (model, token = 'process.env.LASTWORD_TOKEN') => `await fetch(process.env.LASTWORD_URL + '/v1/stream', {
  method: 'POST', headers: { authorization: 'Bearer ' + ${token} },
  body: JSON.stringify({ model: '${model}', messages: [{ role: 'user', content: 'Hi' }] }) })`

/** Runs a program of that name, which prints its arguments and its environment. */
async function seenBy(t, name, { flags = [], args = [], ...options }) {
  const program = join(scratch(t), `${name}.js`)
  writeFileSync(program, 'console.log(JSON.stringify({ args: process.argv.slice(2), env: process.env }))')
  return JSON.parse(
    (await lastword(t, ['run', ...flags, '--', process.execPath, program, ...args], options).done).stdout,
  )
}

t.jobs = 2

t.test('three unmodified SDKs reach --model, and one line sums up', async (t) => {
  const { cwd, provider } = await project(t, { models: { smart: 'up/hello', 'gpt-*': 'up/cut' } })
  const run = await lastword(t, ['run', '--model', 'smart', '--', process.execPath, SDK_PROGRAM], { cwd }).done
  t.strictSame(JSON.parse(run.stdout), Array(3).fill('Hello from lastword. This answer is whole.'))
  t.match(run.stderr, /^lastword: 3 calls \(3 completed\), \d+ tokens in and \d+ out\n$/)
  t.equal(provider.seen.length, 3)
})

t.test('the last line has each verdict, open calls and refusals, and the log stays off the screen', async (t) => {
  const cwd = scratch(t)
  const ended = ['demo/hello', 'demo/cut', 'nobody/m'].map((model) => `await (${post(model)}).text()`)
  const program = node([...ended, post('demo/silence'), 'process.exit(7)'].join('\n'))
  const run = await lastword(t, ['run', '--log', 'log.jsonl', '--', ...program], { cwd }).done
  t.hasStrict(run, { code: 7, stdout: '' })
  t.match(run.stderr, /^lastword: 3 calls \(1 completed, .*interrupted.*\), at least .*unknown_upstream.*--model\n$/)
  t.equal(jsonLines(readFileSync(join(cwd, 'log.jsonl'), 'utf8')).filter(({ msg }) => msg === 'call').length, 3)
})

t.test("the daemon takes the command's token alone", async (t) => {
  const program = node(`console.log((${post('demo/hello', "'shared'")}).status)`)
  t.equal((await lastword(t, ['run', ...program], { env: { LASTWORD_TOKEN: 'shared' } }).done).stdout, '401\n')
})

t.test('no real key reaches the command', async (t) => {
  const { cwd } = await project(t, { upstream: { api_key_env: 'MY_KEY' } })
  const secrets = ['MY_KEY', 'OPENAI_API_KEY', 'GROQ_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'GOOGLE_API_KEY']
  const own = {
    ...Object.fromEntries(secrets.map((name) => [name, `${REAL_KEY}-${name}`])),
    COPY: `Authorization: Bearer ${REAL_KEY}-MY_KEY`,
    OLLAMA_API_KEY: 'ollama',
    USER: 'ollama',
    HTTPS_PROXY: 'http://127.0.0.1:1',
    no_proxy: 'corp.example',
  }
  const { env } = await seenBy(t, 'app', { cwd, env: own })
  t.notMatch(JSON.stringify(env), REAL_KEY)
  t.hasStrict(env, { USER: 'ollama', OPENAI_API_KEY: env.LASTWORD_TOKEN, NO_PROXY: 'corp.example,127.0.0.1' })
})

t.test("the config file's tokens and inline credentials leave too, and labels stay", async (t) => {
  const keyFile = join(scratch(t), 'key')
  writeFileSync(keyFile, `${REAL_KEY}-file\n`)
  const { cwd } = await project(t, {
    token_env: 'TEAM',
    callers: { ops: { token_env: 'OPS' }, absent: { token_env: 'UNSET' } },
    upstream: {
      base_url: `http://127.0.0.1:1/v1?key=${REAL_KEY}-query`,
      api_key_file: keyFile,
      headers: { 'Proxy-Auth': `Bearer ${REAL_KEY}-header`, 'x-project': 'search-infrastructure' },
    },
  })
  const copies = Object.fromEntries(['file', 'query', 'header'].map((name) => [name, `${REAL_KEY}-${name}`]))
  const own = { ...copies, TEAM: 'short', OPS: `${REAL_KEY}-ops`, PWD: '/src/search-infrastructure' }
  const { env } = await seenBy(t, 'app', { cwd, env: own })
  t.strictSame(
    Object.keys(own).filter((name) => name in env),
    ['PWD'],
  )
})

t.test('AWS credentials leave only if an upstream uses them, and --keep-env keeps them', async (t) => {
  const env = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: REAL_KEY, AWS_EC2_METADATA_DISABLED: 'true' }
  const upstream = { protocol: null, dialect: 'bedrock', auth: 'aws', region: 'us-east-1' }
  const { cwd } = await project(t, { upstream })
  t.hasStrict((await seenBy(t, 'app', { env })).env, env)
  t.notMatch(JSON.stringify((await seenBy(t, 'app', { cwd, env })).env), /AWS_\w*KEY/)
  const flags = ['--keep-env', 'AWS_ACCESS_KEY_ID', '--keep-env', 'AWS_SECRET_ACCESS_KEY']
  t.hasStrict((await seenBy(t, 'app', { cwd, env, flags })).env, env)
})

t.test('an agent whose provider has no key is warned of before it starts', async (t) => {
  const program = join(scratch(t), 'claude.js')
  writeFileSync(program, "console.error('started')")
  const run = (...flags) => lastword(t, ['run', ...flags, '--', process.execPath, program]).done
  t.match((await run()).stderr, /^lastword: .*Set ANTHROPIC_API_KEY, or pass --model\nstarted/)
  t.match((await run('--model', 'demo/hello')).stderr, /^started/)
})

t.test('the private daemon does not pretend to reload', async (t) => {
  const run = await lastword(t, ['run', '--', process.execPath, MAIN, 'reload']).done
  t.match(run, { code: 1, stdout: /^$/, stderr: /Nothing was changed: a private daemon/ })
})

t.test("a key stays with the base URL that the user's SDK had for it", async (t) => {
  const [proxy, other] = ['http://127.0.0.1:1', 'http://127.0.0.1:2']
  const env = {
    OPENAI_API_KEY: 'a',
    OPENAI_BASE_URL: `${proxy}/llm/v1`,
    ANTHROPIC_API_KEY: 'b',
    ANTHROPIC_BASE_URL: proxy,
  }
  const file = { claude: { dialect: 'anthropic', cache: true }, anthropic: { base_url: other } }
  const upstreams = Object.fromEntries(withOwnBaseUrls(resolveUpstreams(file, { env, folder: '.' }), env))
  t.hasStrict(upstreams, {
    openai: { url: { origin: proxy, path: '/llm/v1' }, origin: 'openai-responses@127.0.0.1:1' },
    'openai-chat': { url: { origin: proxy } },
    claude: { url: { origin: proxy, path: '/v1' }, cache: true },
    anthropic: { url: { origin: other } },
  })
})

t.test('each agent gets what it needs', async (t) => {
  const flags = ['--model', 'demo/"hello"']
  const codex = await seenBy(t, 'codex', { flags, args: ['exec', '--', '$HOME "x"'] })
  t.match(codex.args.join(' '), `base_url="${codex.env.OPENAI_BASE_URL}",env_key="LASTWORD_TOKEN"`)
  t.strictSame(codex.args.slice(-5), ['-c', 'model="demo/\\"hello\\""', 'exec', '--', '$HOME "x"'])
  t.notMatch(codex.args.join(' '), codex.env.LASTWORD_TOKEN, 'other users can read arguments')

  const { env } = await seenBy(t, 'claude', { flags, env: { ANTHROPIC_API_KEY: REAL_KEY } })
  t.strictSame([env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN], [undefined, env.LASTWORD_TOKEN])
  t.hasStrict((await seenBy(t, 'gemini', { flags })).env, { GEMINI_MODEL: flags[1] })
})

t.test('an agent is known by its command or its package, and its flags go where they count', async (t) => {
  for (const { command, name, flagsAt } of [
    { command: ['/usr/local/bin/codex', 'exec'], name: 'codex', flagsAt: 1 },
    { command: ['claude.exe'], name: 'claude', flagsAt: 1 },
    { command: ['npx', '-y', '@google/gemini-cli@0.72.0', '-p'], name: 'gemini', flagsAt: 3 },
    { command: ['npx', '-p', '@openai/codex', 'codex', 'exec'], name: 'codex', flagsAt: 4 },
    { command: ['codex', '-c', 'a=1', 'exec', '--config=b=2', 'Hi'], name: 'codex', flagsAt: 4 },
    { command: ['codex', 'exec', '-c', 'a=1', '--', '-c'], name: 'codex', flagsAt: 2 },
    { command: ['grep', 'codex'], name: undefined, flagsAt: 1 },
  ]) {
    const found = findAgent(command)
    t.strictSame([found.agent?.names[0], found.flagsAt], [name, flagsAt], command.join(' '))
  }
})

t.test('signals and the exit code are passed on', async (t) => {
  const waits = "console.log('ready'); setInterval(() => {}, 1000)"
  for (const { signal, source, code } of [
    { signal: 'SIGTERM', source: waits, code: 143 },
    { signal: 'SIGHUP', source: waits, code: 129 },
    { signal: 'SIGUSR1', source: `process.on('SIGUSR1', () => process.exit(6)); ${waits}`, code: 6 },
    { signal: 'SIGINT', source: `process.on('SIGINT', () => process.exit(5)); ${waits}`, code: 5 },
  ]) {
    const run = lastword(t, ['run', '--', ...node(source)])
    await until(() => run.stdout)
    run.child.kill(signal)
    t.hasStrict(await run.done, { code, stderr: 'lastword: no calls\n' }, signal)
  }
})

t.test('on a terminal one Ctrl-C arrives once, and the daemon outlives it', NEEDS_TERMINAL, async (t) => {
  const program = join(scratch(t), 'agent.mjs')
  writeFileSync(
    program,
    `let seen = 0
    process.on('SIGINT', async () => { seen++; await (${post('demo/hello')}).text(); console.log('seen', seen); process.exit() })
    console.log('ready'); setInterval(() => {}, 1000)`,
  )
  const command = `exec "${process.execPath}" "${MAIN}" run -- "${process.execPath}" "${program}"`
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { env: { PATH: process.env.PATH } })
  t.teardown(() => terminal.kill('SIGKILL'))
  let screen = ''
  terminal.stdout.on('data', (chunk) => {
    screen += chunk
  })
  await until(() => screen.includes('ready'))
  terminal.stdin.write('\x03')
  await once(terminal, 'close')
  t.match(screen, /seen .*1.*\s+lastword: 1 call \(1 completed\)/)
})

t.test('a mistake is named, and the command is not run', async (t) => {
  const prints = node("console.log('ran')")
  for (const { args, code, stderr } of [
    { args: ['--', 'no-such-command'], code: 127, stderr: /^lastword: cannot run no-such-command: no such command\n$/ },
    { args: ['--', SDK_PROGRAM], code: 126, stderr: /cannot run .*EACCES/ },
    { args: ['--', join(MAIN, 'app')], code: 126, stderr: /^lastword: cannot run .*ENOTDIR\n$/ },
    { args: ['--model', 'nobody/m', '--', ...prints], code: 1, stderr: /--model: .*no upstream "nobody"/ },
    { args: ['--log', 'no/folder', '--', ...prints], code: 1, stderr: /--log: ENOENT/ },
    { args: [], code: 1, stderr: /missing required argument/ },
  ]) {
    t.match(await lastword(t, ['run', ...args]).done, { code, stdout: /^$/, stderr })
  }
})
