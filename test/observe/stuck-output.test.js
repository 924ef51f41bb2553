import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import t from 'tap'
import { listening, MAIN } from '../support/cli.js'
import { outcome, scratch, send, until } from '../support/rig.js'

const POSIX = { skip: process.platform === 'win32' && 'needs a POSIX terminal and named pipes' }
const CTRL_S = '\x13'
const CTRL_Q = '\x11'

const call = async (url, content = 'Hi') =>
  outcome(await send(url, { body: { model: 'demo/hello', messages: [{ role: 'user', content }] } }).done)

/** Runs the daemon on a pseudo-terminal, whose keyboard is `child.stdin`. */
async function serveOnTerminal(t) {
  const python = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])']
  const shell = ['sh', '-c', 'echo "pid $$"; exec "$@"', 'sh']
  const args = [...python, ...shell, process.execPath, MAIN, 'serve', '--port', '0']
  const child = spawn('python3', args, { env: { PATH: process.env.PATH }, cwd: scratch(t) })
  const terminal = { child, screen: '', closed: once(child, 'close') }
  child.stdout.on('data', (chunk) => Object.assign(terminal, { screen: terminal.screen + chunk }))
  await until(() => /pid \d+\s/.test(terminal.screen))
  const pid = Number(/pid (\d+)/.exec(terminal.screen)[1])
  t.teardown(() => child.exitCode === null && process.kill(pid, 'SIGKILL'))
  await until(() => /curl .*\r\n/.test(terminal.screen))
  return Object.assign(terminal, { pid, url: /http:\/\/[\d.]+:\d+/.exec(terminal.screen)[0] })
}

t.test('Ctrl-S stops the log, and neither the calls nor the exit', POSIX, async (t) => {
  const terminal = await serveOnTerminal(t)
  terminal.child.stdin.write(CTRL_S)
  const calls = [await call(terminal.url), await call(terminal.url), await call(terminal.url)]
  const { id } = calls[2].events[0]
  t.match(calls, Array(3).fill({ type: 'completed' }))
  t.notMatch(terminal.screen, id)
  terminal.child.stdin.write(CTRL_Q)
  await until(() => terminal.screen.includes(id))

  terminal.child.stdin.write(CTRL_S)
  await call(terminal.url)
  process.kill(terminal.pid, 'SIGTERM')
  await t.resolves(terminal.closed)
})

t.test('a capture disk that is stuck holds up neither the calls nor the exit', POSIX, async (t) => {
  const pipe = join(scratch(t), 'calls.jsonl')
  execFileSync('mkfifo', [pipe])
  const run = await listening(t, ['serve', '--capture', pipe])
  for (let i = 0; i < 2; i++) t.hasStrict(await call(run.url, 'x'.repeat(2e6)), { type: 'completed' })
  run.child.kill('SIGTERM')
  t.match((await run.done).stdout, /capture is losing entries: the disk did not take the last ones/)
})
