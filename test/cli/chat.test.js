import { execFileSync } from 'node:child_process'
import t from 'tap'
import { balancer, cuttingProxy, jsonLines, lastword, listening, MAIN, project } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { scratch, sends, startRig, until } from '../support/rig.js'

t.jobs = 2

t.test('chat gives each verdict its exit code, with and without a daemon', async (t) => {
  const env = { LASTWORD_TOKEN: 'token' }
  const { url } = await listening(t, ['serve'], { env })
  for (const flags of [[], ['--url', url]]) {
    for (const { model, ...expected } of [
      {
        model: 'demo/reasoning',
        code: 0,
        stdout: /^The capital of France is Paris.$/,
        stderr: /^This asks .*\ncompleted/,
      },
      { model: 'demo/length', code: 2, stdout: /^The capital of$/, stderr: /^incomplete/ },
      { model: 'demo/rate-limit', code: 3, stdout: /^$/, stderr: /^failed/ },
      { model: 'demo/cut', code: 4, stdout: /^The capital of France is$/, stderr: /^interrupted/ },
      { model: 'nobody/m', code: 1, stdout: /^$/, stderr: /^lastword: .*no upstream "nobody"/ },
    ]) {
      t.match(await lastword(t, ['chat', model, ...flags], { env, input: 'Hi' }).done, expected, `${model} ${flags}`)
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
  for (const { flags, stop, code } of [
    { flags: [], stop: (run) => run.child.kill('SIGINT'), code: 130 },
    { flags: ['--url', await balancer(t, daemon.url)], stop: (run) => run.child.kill('SIGINT'), code: 130 },
    { flags: ['--url', daemon.url], stop: () => daemon.child.kill('SIGKILL'), code: 4 },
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

t.test('the verdict has a line of its own when both streams go to one place', async (t) => {
  const command = `"${process.execPath}" "${MAIN}" chat demo/hello Hi 2>&1`
  t.match(execFileSync('sh', ['-c', command], { cwd: scratch(t), env: {} }).toString(), /is whole\.\ncompleted/)
})

t.test('chat takes a name from the config file, and shows a failover', async (t) => {
  const { cwd } = await project(t, { models: { smart: ['up/rate-limit', 'up/hello'] } })
  t.match(await lastword(t, ['chat', 'smart', 'Hi'], { cwd }).done, {
    code: 0,
    stdout: /^Hello from lastword/,
    stderr: /^\[failing over to up\/hello\]\ncompleted/,
  })
})

t.test('chat rejoins after each lost connection, and the answer is generated once', async (t) => {
  const rig = await startRig(t)
  const proxy = await cuttingProxy(t, rig.daemon.url, (nth) => [10, 700, 650][nth - 1] ?? Number.POSITIVE_INFINITY)
  const run = await lastword(t, ['chat', 'openai-chat/hello', 'Hi'], { env: { LASTWORD_URL: proxy.address } }).done
  t.hasStrict(run, { code: 0, stdout: 'Hello from lastword. This answer is whole.' })
  t.match(run.stderr, /rejoining/)
  t.strictSame([proxy.connections, rig.provider.seen.length], [4, 1])
})

t.test('chat does not ask a restarted daemon to generate again', async (t) => {
  const { cwd, provider } = await project(t)
  const [first, second] = await Promise.all([listening(t, ['serve'], { cwd }), listening(t, ['serve'], { cwd })])
  provider.answer = sends(chat.text('Hi'), 'hang')
  const proxy = await cuttingProxy(t, first.url, () => Number.POSITIVE_INFINITY)
  const run = lastword(t, ['chat', 'up/m', 'Hi', '--url', proxy.address])
  await until(() => run.stdout)
  proxy.url = second.url
  first.child.kill('SIGKILL')
  t.match(await run.done, { code: 4, stderr: /lost before its verdict/ })
  t.equal(provider.seen.length, 1)
})
