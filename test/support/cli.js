import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { fileURLToPath } from 'node:url'
import { until } from './rig.js'

export const MAIN = fileURLToPath(import.meta.resolve('#built/cli/main'))

/** Starts the real command, with no keys but those in `env`. `done` resolves when it has exited. */
export function lastword(t, args, { env, input = '', cwd = tmpdir() } = {}) {
  const child = spawn(process.execPath, [MAIN, ...args], { env: { ...env }, cwd })
  const run = { child, stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (chunk) => Object.assign(run, { [name]: run[name] + chunk }))
  }
  child.stdin.on('error', () => {}).end(input)
  t.teardown(() => child.kill('SIGKILL'))
  run.done = once(child, 'close').then(([code]) => Object.assign(run, { code }))
  return run
}

/** Starts `serve` or `fake` on a free port, and waits until it listens. */
export async function listening(t, args, options) {
  const run = lastword(t, [...args, '--port', '0'], options)
  await until(() => /listening on .*\n/.test(run.stderr) || run.code !== undefined)
  return Object.assign(run, { url: /http:\/\/[\d.]+:\d+/.exec(run.stderr)?.[0] })
}

export const jsonLines = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
