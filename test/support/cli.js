import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import http from 'node:http'
import { connect, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { listen, scratch, startProvider, until } from './rig.js'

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

/** A folder whose lastword.yaml leads the upstream `up` to a provider. */
export async function project(t, { upstream, ...config } = {}) {
  const cwd = scratch(t)
  const provider = await startProvider(t)
  const upstreams = { up: { protocol: 'openai-chat', base_url: provider.url, ...upstream } }
  writeFileSync(join(cwd, 'lastword.yaml'), JSON.stringify({ ...config, upstreams }))
  return { cwd, provider }
}

/** A TCP proxy to `url` that cuts its nth connection after `cutAfter(n)` bytes of its reply. */
export async function cuttingProxy(t, url, cutAfter) {
  const proxy = { url, connections: 0 }
  const server = createServer((client) => {
    proxy.connections++
    const daemon = connect(new URL(proxy.url).port, '127.0.0.1').on('error', () => {})
    let left = cutAfter(proxy.connections)
    client.pipe(daemon).on('data', (chunk) => {
      if (left > 0) client.write(chunk.subarray(0, Math.min(left, chunk.length)))
      left -= chunk.length
      if (left <= 0) daemon.destroy()
    })
    daemon.on('close', () => client.end())
    client.on('close', () => daemon.destroy())
  })
  return Object.assign(proxy, { address: `127.0.0.1:${await listen(t, server)}` })
}

/** A balancer that leads a request to `url` by its Idempotency-Key, and any other to a replica that has no calls. */
export async function balancer(t, url) {
  const server = http.createServer((request, response) => {
    const { method, headers } = request
    if (!headers['idempotency-key']) return response.writeHead(404).end()
    const relay = (reply) => reply.on('error', () => {}).pipe(response.writeHead(reply.statusCode, reply.headers))
    request.pipe(http.request(url + request.url, { method, headers }, relay).on('error', () => {}))
  })
  return `127.0.0.1:${await listen(t, server)}`
}

export const NEEDS_TERMINAL = {
  skip: !/util-linux/.test(spawnSync('script', ['--version']).stdout) && 'needs script(1)',
}
