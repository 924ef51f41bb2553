import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import type { Environment } from '../config/secret.js'
import type { Settings } from '../config/settings.js'
import { Gateway } from './calls/gateway.js'
import { watchDescriptors } from './descriptors.js'
import { spaceOutCollections } from './heap.js'
import { buildApp } from './http/app.js'
import type { Reload } from './http/operator-routes.js'
import { listenError, urlOf } from './listen.js'
import { CaptureFile } from './observe/capture/capture-file.js'
import { Telemetry } from './observe/telemetry.js'
import { announceSeries, createReload } from './reload.js'
import { UpstreamClients } from './upstream/clients.js'
import type { Dial } from './upstream/transport/dial.js'

/** Room for thousands of callers that connect at once. */
const BACKLOG = 4096
/** How long callers get to read their `interrupted` verdicts. */
const LAST_VERDICT_READ_MS = 2000
const DRAIN_POLL_MS = 10

export interface DaemonOptions {
  dial?: Dial
  /** Gives the settings anew. Without it, a reload keeps the first ones. */
  reload?: () => Promise<Settings>
  /** For the OpenTelemetry variables. */
  env?: Environment
}

export interface Daemon {
  url: string
  gateway: Gateway
  reload: Reload
  /** Refuses new calls, and resolves once the open ones have ended and everything is closed. */
  drain(): Promise<void>
  /** Drains, ending each open call as `interrupted` now. */
  interrupt(): Promise<void>
}

export async function startDaemon(settings: Settings, log: Logger, options: DaemonOptions = {}): Promise<Daemon> {
  const { host, port } = settings
  const capture = settings.capture ? await CaptureFile.open(settings.capture, log) : undefined
  const gauges = {
    openCalls: (): number => gateway.admission.openCalls,
    longestSilenceSeconds: (): number => gateway.calls.longestSilenceMs() / 1000,
    memoryBytes: (): number => gateway.admission.budget.used,
  }
  const telemetry = await Telemetry.start(log, gauges, options.env)
  const clients = new UpstreamClients(settings.proxies, options.dial)
  const gateway: Gateway = new Gateway(settings, clients, telemetry, capture)
  const reload = createReload(gateway, options.reload ?? (async () => settings))
  announceSeries(gateway)
  const app = buildApp(gateway, reload)
  const close = async (): Promise<void> => {
    await app.close()
    gateway.compiler.close()
    await Promise.all([clients.close(), capture?.close(), telemetry.close()])
  }
  await app.listen({ host, port, backlog: BACKLOG }).catch(async (error) => {
    await close()
    throw listenError(error, host, port)
  })
  watchDescriptors(app.server, log)
  spaceOutCollections()

  let drained: Promise<void> | undefined
  let giveUpAt = Number.POSITIVE_INFINITY
  const interrupt = (): Promise<void> => {
    gateway.interruptAll()
    giveUpAt = Math.min(giveUpAt, performance.now() + LAST_VERDICT_READ_MS)
    return drain()
  }
  const drain = (): Promise<void> => {
    drained ??= (async () => {
      const { drainMs } = gateway.setup.settings
      if (drainMs !== undefined) setTimeout(interrupt, drainMs).unref()
      gateway.admission.draining = true
      // The port stays open meanwhile, so that /health can say "draining" and callers can rejoin their calls.
      while (gateway.isBusy() && performance.now() < giveUpAt) await sleep(DRAIN_POLL_MS)
      await close()
    })()
    return drained
  }
  return { url: urlOf(app.server), gateway, reload, drain, interrupt }
}
