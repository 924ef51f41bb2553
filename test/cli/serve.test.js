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

/** Starts `serve` on a terminal. `close` closes that, and then sends SIGHUP as a login shell does to its jobs. */
async function serveOnTerminal(t, redirect = '') {
  const cwd = scratch(t)
  const read = (name) => readFileSync(join(cwd, name), { encoding: 'utf8', flag: 'a+' })
  const serve = `"${process.execPath}" "${MAIN}" serve --port 0 ${redirect}`
  const command = `trap '' HUP; ${serve} & echo "pid $!."; wait $!; echo $? > status`
  const terminal = spawn('script', ['-qec', command, '/dev/null'], { cwd, env: { PATH: process.env.PATH } })
  let screen = ''
  let hasExited = false
  terminal.stdout.on('data', (chunk) => {
    screen += chunk
  })
  await until(() => screen.includes('Watch its calls'))
  const pid = Number(/pid (\d+)\./.exec(screen)[1])
  const signal = (name) => process.kill(pid, name)
  t.teardown(() => hasExited || signal('SIGKILL'))
  const exitCode = async () => {
    await until(() => read('status'))
    hasExited = true
    return Number(read('status'))
  }
  const close = async () => {
    terminal.kill('SIGKILL')
    await once(terminal, 'exit')
    signal('SIGHUP')
  }
  return { signal, close, exitCode, reloaded: () => until(() => (screen + read('log')).includes('Reloaded')) }
}

t.test('serve: SIGHUP reloads, unless the terminal that it logs to has closed', NEEDS_TERMINAL, async (t) => {
  const daemon = await serveOnTerminal(t)
  daemon.signal('SIGHUP')
  await daemon.reloaded()
  await daemon.close()
  t.equal(await daemon.exitCode(), 0)
})

t.test('serve: a daemon that logs to a file outlives its terminal', NEEDS_TERMINAL, async (t) => {
  const daemon = await serveOnTerminal(t, '> log')
  await daemon.close()
  await daemon.reloaded()
  daemon.signal('SIGTERM')
  t.equal(await daemon.exitCode(), 0)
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
