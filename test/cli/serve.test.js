import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { jsonLines, lastword, listening, MAIN, NEEDS_TERMINAL, project } from '../support/cli.js'
import { chat } from '../support/frames.js'
import { HI, outcome, scratch, send, sends, until } from '../support/rig.js'

t.jobs = 2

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

t.test("serve: the banner's curl line takes any name of a token file", async (t) => {
  const { cwd } = await project(t, { token_file: "Jo's $HOME token" })
  writeFileSync(join(cwd, "Jo's $HOME token"), 'open-sesame')
  const curl = `${/curl .*/.exec((await listening(t, ['serve'], { cwd })).stderr)[0]} -s`
  t.match(execFileSync('sh', ['-c', curl], { env: { PATH: process.env.PATH } }).toString(), /event: completed/)
})

t.test('serve: SIGUSR1 opens no debugger on the process that holds the keys', async (t) => {
  const daemon = await listening(t, ['serve'], { cwd: scratch(t), env: { NODE_OPTIONS: '--inspect-port=0' } })
  daemon.child.kill('SIGUSR1')
  await send(daemon.url, { body: { model: 'demo/hello', messages: HI } }).done
  daemon.child.kill('SIGTERM')
  t.match(await daemon.done, { code: 0 })
  t.notMatch(daemon.stderr, /Debugger/)
})

t.test("the start script gives the daemon the signals that npm sends to the script's shell", async (t) => {
  const cwd = new URL('../..', import.meta.url)
  const { start } = JSON.parse(readFileSync(new URL('package.json', cwd))).scripts
  const env = { PATH: process.env.PATH, LASTWORD_CONFIG: '/dev/null' }
  const shell = spawn('sh', ['-c', `${start} --port 0`], { cwd, env, detached: true })
  t.teardown(() => shell.exitCode === null && process.kill(-shell.pid, 'SIGKILL'))
  await once(shell.stderr, 'data')
  shell.kill('SIGTERM')
  t.strictSame(await once(shell, 'exit'), [0, null])
})

t.test('serve: on a terminal SIGHUP reloads, unless the terminal has closed', NEEDS_TERMINAL, async (t) => {
  const cwd = scratch(t)
  const status = join(cwd, 'status')
  writeFileSync(status, '')
  const command = `trap '' HUP; "${process.execPath}" "${MAIN}" serve --port 0 & echo "pid $!."; wait $!; echo $? > status`
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { cwd, env: { PATH: process.env.PATH } })
  let screen = ''
  terminal.stdout.on('data', (chunk) => {
    screen += chunk
  })
  await until(() => screen.includes('Watch its calls'))
  const pid = Number(/pid (\d+)\./.exec(screen)[1])
  let exitCode = ''
  t.teardown(() => exitCode || process.kill(pid, 'SIGKILL'))
  process.kill(pid, 'SIGHUP')
  await until(() => screen.includes('Reloaded'))
  terminal.kill('SIGKILL')
  await once(terminal, 'exit')
  // A login shell passes the signal on to its jobs.
  process.kill(pid, 'SIGHUP')
  await until(() => {
    exitCode = readFileSync(status, 'utf8')
    return exitCode
  })
  t.equal(exitCode, '0\n')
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
