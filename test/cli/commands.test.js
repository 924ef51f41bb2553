import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { jsonLines, lastword, listening, MAIN } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { HI, outcome, scratch, send, sends, startProvider, until } from '../support/rig.js'

/** A folder whose lastword.yaml leads the upstream `up` to a provider. */
async function project(t) {
  const cwd = scratch(t)
  const provider = await startProvider(t)
  writeFileSync(join(cwd, 'lastword.yaml'), `upstreams: {up: {protocol: openai-chat, base_url: "${provider.url}"}}`)
  return { cwd, provider }
}

t.jobs = 2

t.test('every command has help with an example', async (t) => {
  for (const command of ['serve', 'check', 'chat', 'inspect', 'fake']) {
    t.match(await lastword(t, [command, '--help']).done, {
      code: 0,
      stdout: new RegExp(`Examples:\n.*lastword ${command}`),
    })
  }
})

t.test("serve: the banner's curl line works, and two signals stop it", async (t) => {
  const { cwd, provider } = await project(t)
  const env = { LASTWORD_TOKEN: 'open-sesame' }
  const daemon = await listening(t, ['serve'], { cwd, env })
  t.notMatch(daemon.stderr, /open-sesame/)
  const curl = `${/curl .*/.exec(daemon.stderr)[0]} -s`
  t.match(execFileSync('sh', ['-c', curl], { env: { ...env, PATH: process.env.PATH } }).toString(), /event: completed/)

  const busy = await lastword(t, ['serve', '--port', new URL(daemon.url).port]).done
  t.match(busy, { code: 1, stderr: /^lastword: cannot listen .* in use.*\n$/ })

  provider.answer = sends(chat.text('Hi'), 'hang')
  const { reply, done } = send(daemon.url, {
    body: { model: 'up/m', messages: HI },
    headers: { authorization: 'Bearer open-sesame' },
  })
  await until(() => reply.text.includes('"Hi"'))
  await until(() => daemon.child.kill('SIGTERM') && reply.text.includes('shutdown'))
  t.hasStrict(outcome(await done), { type: 'interrupted', reason: 'shutdown' })
  await daemon.done
  t.strictSame(
    jsonLines(daemon.stdout).flatMap(({ verdict }) => verdict ?? []),
    ['completed', 'interrupted'],
  )
})

t.test('serve: a log reader that stalls delays no call, and loses no line at exit', async (t) => {
  const { cwd, provider } = await project(t)
  provider.answer = sends(chat.text('Hi'))
  const daemon = await listening(t, ['serve'], { cwd })
  daemon.child.stdout.pause()
  const body = { model: `up/${'m'.repeat(500)}`, messages: HI }
  for (let i = 0; i < 30; i++) await Promise.all(Array.from({ length: 20 }, () => send(daemon.url, { body }).done))
  daemon.child.kill('SIGTERM')
  setTimeout(() => daemon.child.stdout.resume(), 300)
  await daemon.done
  t.equal(jsonLines(daemon.stdout).filter(({ msg }) => msg === 'call').length, 600)
})

t.test('check names where a key comes from, never the key', async (t) => {
  const { stdout, code } = await lastword(t, ['check'], { env: { GROQ_API_KEY: 'gsk-secret' } }).done
  t.equal(code, 0)
  t.match(stdout, /groq +openai-chat +https:\/\/api.groq.com\/openai\/v1 +\$GROQ_API_KEY/)
  t.notMatch(stdout, /gsk-secret/)
  t.match(await lastword(t, ['check', '-c', 'missing.yaml']).done, {
    code: 1,
    stderr: /^lastword: missing.yaml: ENOENT.*\n$/,
  })
})

t.test('chat gives each verdict its exit code, with and without a daemon', async (t) => {
  const env = { LASTWORD_TOKEN: 'token' }
  const { url } = await listening(t, ['serve'], { env })
  for (const flags of [[], ['--url', url]]) {
    for (const [model, code, stdout, stderr] of [
      ['demo/reasoning', 0, /^The capital of France is Paris.$/, /^This asks .*\ncompleted/],
      ['demo/length', 2, /^The capital of$/, /^incomplete/],
      ['demo/rate-limit', 3, /^$/, /^failed/],
      ['demo/cut', 4, /^The capital of France is$/, /^interrupted/],
      ['nobody/m', 1, /^$/, /^lastword: There is no upstream "nobody"/],
    ]) {
      t.match(
        await lastword(t, ['chat', model, ...flags], { env, input: 'Hi' }).done,
        { code, stdout, stderr },
        `${model} ${flags}`,
      )
    }
  }
})

t.test('chat keeps control characters from the terminal', async (t) => {
  const { cwd, provider } = await project(t)
  const hostile = '\x1b[2J\x9b\r'
  provider.answer = sends(chat.delta({ reasoning: hostile }) + chat.text(hostile, hostile))
  const plain = await lastword(t, ['chat', 'up/m'], { cwd, input: 'é\n' }).done
  t.equal(JSON.parse(provider.seen[0].body).messages[0].content, 'é\n')
  t.equal(plain.stdout, hostile, 'a pipe gets the exact text')
  const json = await lastword(t, ['chat', 'up/m', 'Hi', '--json'], { cwd }).done
  t.equal(jsonLines(json.stdout)[2].text, hostile)
  t.notMatch(plain.stderr + json.stdout + json.stderr, /[^\P{Cc}\n]/u)
})

t.test('chat cancels on Ctrl-C and on a closed pipe, and knows a lost daemon', async (t) => {
  const { cwd, provider } = await project(t)
  const daemon = await listening(t, ['serve'], { cwd })
  provider.answer = sends(chat.text('Hi'), 'hang')
  for (const [flags, stop, code] of [
    [[], (run) => run.child.kill('SIGINT'), 130],
    [['--url', daemon.url], (run) => run.child.kill('SIGINT'), 130],
    [['--url', daemon.url], () => daemon.child.kill('SIGKILL'), 4],
  ]) {
    const run = lastword(t, ['chat', 'up/m', 'Hi', ...flags], { cwd })
    await until(() => run.stdout)
    stop(run)
    t.equal((await run.done).code, code)
    await until(() => provider.seen.at(-1).closed)
  }
  const piped = `{ "${process.execPath}" "${MAIN}" chat demo/hello Hi; echo " $?" >&2; } | head -c 5`
  t.equal(
    execFileSync('sh', ['-c', `(${piped}) 2>&1`], { cwd, env: { PATH: process.env.PATH } }).toString(),
    'Hello 141\n',
  )
})
