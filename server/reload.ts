import { messageOf, SetupError } from '../config/error.js'
import type { Settings } from '../config/settings.js'
import type { Gateway } from './calls/gateway.js'
import type { Reload } from './http/operator-routes.js'
import { GENERATING_ROUTES } from './http/route-table.js'

/** The listener and the capture file are opened once. */
const NEED_RESTART = ['host', 'port', 'capture'] as const

/** Reloads run one after another, so that the file's latest state is the one that stays. */
export function createReload(gateway: Gateway, load: () => Promise<Settings>): Reload {
  const { log } = gateway.telemetry
  const first = gateway.setup.settings
  const reload = async (): Promise<string[]> => {
    try {
      const settings = await load()
      if (settings.callers.length === 0 && gateway.setup.settings.callers.length > 0) {
        throw new SetupError('the file has no token and no callers, which would switch access control off')
      }
      gateway.configure(settings)
      announceSeries(gateway)
      log.level = settings.logLevel
      const restart_needed = NEED_RESTART.filter((name) => settings[name] !== first[name])
      if (restart_needed.length === 0) log.info('Reloaded the configuration')
      else log.warn({ restart_needed }, 'Reloaded the configuration, but for settings that need a restart')
      return restart_needed
    } catch (error) {
      log.error(`The configuration was not reloaded, and nothing has changed: ${messageOf(error)}`)
      throw error
    }
  }
  let latest: Promise<unknown> = Promise.resolve()
  return () => {
    const result = latest.then(reload)
    latest = result.catch(() => {})
    return result
  }
}

/** Starts the metrics of the present upstreams and callers at zero. */
export function announceSeries({ setup: { settings }, telemetry }: Gateway): void {
  const targets = settings.models.flatMap((model) => model.targets)
  const isUsed = (name: string): boolean => targets.some((target) => target.startsWith(`${name}/`))
  const upstreams = [...settings.upstreams].flatMap(([name, { listed }]) => (listed || isUsed(name) ? name : []))
  const callers = settings.callers.length > 0 ? settings.callers.map(({ name }) => name) : ['default']
  telemetry.configure({ upstreams, callers, routes: GENERATING_ROUTES })
}
