// Starts real model servers on loopback, each with an empty home and the constructed model under the name "tiny".
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { modelBytes, ollamaModelfile } from './model.js'

const START_MS = 60_000

export const HOW_TO_GET = `Get them from their makers, or from conda-forge:
  micromamba create -y -p ~/live/llama -c conda-forge 'llama.cpp=9222=cpu*'
  micromamba create -y -p ~/live/ollama -c conda-forge 'ollama=0.24.0=cpu*'
  PATH="$PATH:$HOME/live/llama/bin:$HOME/live/ollama/bin" npm run test:live`

/** By dialect. */
export const SERVERS = {
  llamacpp: {
    program: 'llama-server',
    args: (port) =>
      `-m tiny.gguf -a tiny -np 1 -t 1 --device none --offline --host 127.0.0.1 --port ${port}`.split(' '),
    ready: '/health',
  },
  ollama: {
    program: 'ollama',
    args: () => ['serve'],
    env: (port) => ({ OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: '1', OLLAMA_NUM_PARALLEL: '1' }),
    ready: '/api/version',
    setUp: ['create', 'tiny'],
  },
}

export function findOnPath(program) {
  return process.env.PATH.split(delimiter)
    .map((folder) => resolve(folder, program))
    .find(existsSync)
}

export const home = mkdtempSync(join(tmpdir(), 'lastword-live-'))
writeFileSync(join(home, 'tiny.gguf'), modelBytes())
writeFileSync(join(home, 'Modelfile'), ollamaModelfile('./tiny.gguf'))

const running = new Set()
process.on('exit', () => {
  for (const program of running) program.kill()
  rmSync(home, { recursive: true, force: true, maxRetries: 3 })
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  return port
}

/** Resolves when the program answers. It leads a process group, so that `kill` also ends what it started. */
export async function start(file, { args, env, ready, setUp }) {
  const port = await freePort()
  const options = { cwd: home, env: { PATH: process.env.PATH, HOME: home, ...env?.(port) }, stdio: 'ignore' }
  const child = spawn(file, args(port), { ...options, detached: true })
  const program = {
    url: `http://127.0.0.1:${port}`,
    exited: once(child, 'exit'),
    kill: () => running.delete(program) && process.kill(-child.pid, 'SIGKILL'),
  }
  running.add(program)
  child.on('exit', () => running.delete(program))
  const deadline = Date.now() + START_MS
  const isReady = () =>
    fetch(program.url + ready).then(
      (reply) => reply.ok,
      () => false,
    )
  while (!(await isReady())) {
    if (!running.has(program) || Date.now() > deadline) throw new Error(`${file} did not start`)
    await sleep(50)
  }
  if (setUp) execFileSync(file, setUp, options)
  return program
}
