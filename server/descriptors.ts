import { closeSync, openSync } from 'node:fs'
import type { Server } from 'node:net'
import { devNull } from 'node:os'
import type { Logger } from 'pino'
import { atMostEvery } from './throttle.js'

const CHECK_MS = 1000
const WARNING_MS = 60_000

/** Logs when no file descriptor is left. Node then closes each new connection at once, and reports nothing. */
export function watchDescriptors(server: Server, log: Logger): void {
  const warn = atMostEvery(WARNING_MS, (code: string) => {
    const advice = 'Raise the limit (ulimit -n, or LimitNOFILE), or lower limits.open_calls'
    log.error({ code }, `lastword is out of file descriptors, so new connections are dropped. ${advice}`)
  })
  const check = (): void => {
    try {
      closeSync(openSync(devNull, 'r'))
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code === 'EMFILE' || code === 'ENFILE') warn(code)
    }
  }
  const timer = setInterval(check, CHECK_MS).unref()
  server.on('connection', check).on('close', () => clearInterval(timer))
}
