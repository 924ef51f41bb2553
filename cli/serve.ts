import { DEFAULTS, VERSION } from '../config/defaults.js'
import type { Secret } from '../config/secret.js'
import { configPath, type Flags, loadSettings, type Settings } from '../config/settings.js'
import { startDaemon } from '../server/daemon.js'
import { createLogger, STDOUT } from '../server/observe/logger.js'
import { exitProcess } from './exit-process.js'
import { hasLostTerminal } from './terminal.js'

/** `npm start` passes on a signal that the terminal has sent us too, and that must not count as a second one. */
const REPEATED_SIGNAL_MS = 50

export async function serve(flags: Flags): Promise<void> {
  const { env } = process
  // A file that is deleted later must fail a reload, and not pass for an empty one.
  const config = configPath(flags, env)
  const load = (): Promise<Settings> => loadSettings({ ...flags, config }, env)
  const settings = await load()
  const log = await createLogger(settings.logLevel)
  const daemon = await startDaemon(settings, log, { reload: load, env })

  let firstSignalAt: number | undefined
  const stop = (): void => {
    if (firstSignalAt === undefined) {
      firstSignalAt = performance.now()
      log.info('Draining: open calls may finish. A second signal interrupts them')
      daemon.drain().then(() => exitProcess(log))
    } else if (performance.now() - firstSignalAt > REPEATED_SIGNAL_MS) {
      daemon.interrupt()
    }
  }
  process.on('SIGTERM', stop).on('SIGINT', stop)
  process.on('SIGHUP', () => {
    // A terminal that closes sends SIGHUP too, and must not leave a daemon behind. One that logs elsewhere is meant to stay.
    if (hasLostTerminal(STDOUT)) stop()
    // A reload that fails has logged why.
    else daemon.reload().catch(() => {})
  })
  console.error(banner(daemon.url, settings))
}

function banner(url: string, { upstreams, callers, capture }: Settings): string {
  const names = (listed: boolean): string =>
    [...upstreams.values()].flatMap((upstream) => (upstream.listed === listed ? upstream.name : [])).join(', ')
  const auth = callers[0] ? ` -H "Authorization: Bearer ${inShell(callers[0].token)}"` : ''
  const local = url.replace(/\/\/(0\.0\.0\.0|\[::\])/, `//${DEFAULTS.host}`)
  const demo = `  curl -N ${local}/v1/stream${auth} -d '{"model":"demo/hello","messages":[{"role":"user","content":"Hi"}]}'`
  return [
    `lastword ${VERSION} is listening on ${url}`,
    `Upstreams: ${names(true) || 'none'}`,
    ...(names(false) ? [`When a request names them: ${names(false)}`] : []),
    ...(capture ? [`Capturing to ${capture}, which holds prompts and answers in full.`] : []),
    `Watch its calls at ${local}/`,
    ...(upstreams.has('demo') ? ['Try this, then demo/cut:', demo] : []),
  ].join('\n')
}

/** What a shell expands to the secret. */
function inShell(secret: Secret): string {
  return 'file' in secret ? `$(cat '${secret.file.replaceAll("'", "'\\''")}')` : secret.source
}
