import { DEFAULTS, VERSION } from '../config/defaults.js'
import { type Flags, loadSettings, type Settings } from '../config/settings.js'
import { startDaemon } from '../server/daemon.js'
import { createLogger } from '../server/observe/logger.js'

/** `npm start` passes on a signal that the terminal has sent us too, and that must not count as a second one. */
const ECHO_MS = 50
/** How long the log's reader gets to take the last lines. */
const LAST_LINES_MS = 2000

export async function serve(flags: Flags): Promise<void> {
  const settings = await loadSettings(flags, process.env)
  const log = await createLogger(settings.logLevel)
  const daemon = await startDaemon(settings, log)

  let firstSignalAt: number | undefined
  const stop = (): void => {
    if (firstSignalAt === undefined) {
      firstSignalAt = performance.now()
      log.info('Draining: open calls may finish. A second signal interrupts them')
      daemon.drain().then(() => {
        setTimeout(() => process.exit(), LAST_LINES_MS)
        log.flush(() => process.exit())
      })
    } else if (performance.now() - firstSignalAt > ECHO_MS) {
      daemon.interrupt()
    }
  }
  process.on('SIGTERM', stop).on('SIGINT', stop)
  console.error(banner(daemon.url, daemon.gateway.settings))
}

function banner(url: string, { upstreams, token, capture }: Settings): string {
  const names = (listed: boolean): string =>
    [...upstreams.values()].flatMap((upstream) => (upstream.listed === listed ? upstream.name : [])).join(', ')
  const secret = token?.source.startsWith('$') ? token.source : `$(cat ${token?.source})`
  const auth = token ? ` -H "Authorization: Bearer ${secret}"` : ''
  const local = url.replace(/\/\/(0\.0\.0\.0|\[::\])/, `//${DEFAULTS.host}`)
  return [
    `lastword ${VERSION} is listening on ${url}`,
    `Upstreams: ${names(true)}`,
    `When a request names them: ${names(false)}`,
    ...(capture ? [`Capturing to ${capture}, which holds prompts and answers in full.`] : []),
    'Try this, then demo/cut:',
    `  curl -N ${local}/v1/stream${auth} -d '{"model":"demo/hello","messages":[{"role":"user","content":"Hi"}]}'`,
  ].join('\n')
}
