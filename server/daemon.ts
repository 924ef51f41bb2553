import type { Logger } from 'pino'
import type { Settings } from '../config/settings.js'
import type { Gateway } from './calls/gateway.js'
import { startEngine } from './engine.js'
import { buildApp } from './http/app.js'
import { listenError, urlOf } from './listen.js'
import type { Dial } from './upstream/transport/dial.js'

/** Room for thousands of callers that connect at once. */
const BACKLOG = 4096
/** How long callers get to read their `interrupted` verdicts. */
const LAST_VERDICT_READ_MS = 2000

export interface Daemon {
  url: string
  gateway: Gateway
  /** Refuses new calls, and resolves once the open ones have ended and everything is closed. */
  drain(): Promise<void>
  /** Drains, ending each open call as `interrupted` now. */
  interrupt(): Promise<void>
}

export async function startDaemon(settings: Settings, log: Logger, dial?: Dial): Promise<Daemon> {
  const { host, port, drainMs } = settings
  const { gateway, stop } = await startEngine(settings, log, dial)
  const app = buildApp(gateway)
  await app.listen({ host, port, backlog: BACKLOG }).catch(async (error) => {
    await stop()
    throw listenError(error, host, port)
  })

  let drained: Promise<void> | undefined
  let giveUp = (): void => {}
  const drain = (): Promise<void> => {
    drained ??= (async () => {
      if (drainMs !== undefined) setTimeout(interrupt, drainMs).unref()
      // The port stays open meanwhile, so that /health can say "draining".
      await new Promise<void>((resolve) => {
        giveUp = resolve
        gateway.drain().then(resolve)
      })
      await app.close()
      await stop()
    })()
    return drained
  }
  const interrupt = (): Promise<void> => {
    const closed = drain()
    gateway.interruptAll()
    setTimeout(giveUp, LAST_VERDICT_READ_MS).unref()
    return closed
  }
  return { url: urlOf(app.server), gateway, drain, interrupt }
}
