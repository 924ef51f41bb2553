import type { Logger } from 'pino'
import type { Settings } from '../config/settings.js'
import { Gateway } from './calls/gateway.js'
import { answerAsDemo, demoUpstreams } from './demo/demo.js'
import { startFake } from './demo/fake.js'
import { CaptureFile } from './observe/capture/capture-file.js'
import { createDial, type Dial } from './upstream/transport/dial.js'

export interface Engine {
  gateway: Gateway
  stop(): Promise<void>
}

/** A gateway with its demo provider and its capture file, but no HTTP surface. `lastword chat` needs no more. */
export async function startEngine(settings: Settings, log: Logger, dial?: Dial): Promise<Engine> {
  const recorder = settings.capture ? await CaptureFile.open(settings.capture, log) : undefined
  const demo = await startFake(answerAsDemo)
  const demos = demoUpstreams(demo.url).filter(({ name }) => !settings.upstreams.has(name))
  const upstreams = new Map([...settings.upstreams, ...demos.map((upstream) => [upstream.name, upstream] as const)])
  const gateway = new Gateway({ ...settings, upstreams }, log, dial ?? createDial(settings.proxies), recorder)
  return {
    gateway,
    async stop() {
      gateway.lines.close()
      await Promise.all([demo.close(), recorder?.close()])
    },
  }
}
