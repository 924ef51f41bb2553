import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { TLS } from './scratch.js'
import type { Sample } from './servers/probe.js'

export const built = (path: string): string => fileURLToPath(new URL(path, import.meta.url))

/** A server in a process of its own. */
export class Child {
  private constructor(
    private readonly process: ChildProcess,
    readonly url: string,
    /** When it was spawned, on the `performance.now` clock. */
    readonly spawnedAt: number,
  ) {}

  static async start(args: (port: number) => string[], scheme = 'http'): Promise<Child> {
    const port = await freePort()
    const flags = ['--expose-gc', '--import', new URL('servers/probe.js', import.meta.url).href]
    const env = {
      NODE_ENV: 'production',
      BENCH_KEY: 'sk-bench-0123456789',
      NODE_OPTIONS: process.env.NODE_OPTIONS,
      NODE_EXTRA_CA_CERTS: TLS.cert,
    }
    const command = [...flags, ...args(port)]
    const spawnedAt = performance.now()
    const child = spawn(process.execPath, command, {
      env,
      stdio: ['ignore', 'pipe', 'ignore', 'ipc'],
    })
    // Logs go to a pipe that is read, as under any supervisor.
    child.stdout?.resume()
    while (!(await accepts(port))) {
      if (child.exitCode !== null) throw new Error(`${args(port).join(' ')} exited`)
      await sleep(2)
    }
    return new Child(child, `${scheme}://127.0.0.1:${port}`, spawnedAt)
  }

  /** `collect` runs the garbage collector first. */
  async sample(collect = false): Promise<Sample> {
    this.process.send(collect)
    return (await once(this.process, 'message'))[0]
  }

  signal(name: NodeJS.Signals): void {
    this.process.kill(name)
  }

  async stop(): Promise<void> {
    this.process.disconnect()
    await once(this.process, 'exit')
  }
}

export function startMock(): Promise<Child> {
  return Child.start((port) => [built('servers/mock.js'), String(port), TLS.key, TLS.cert], 'https')
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1')
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy())
}
