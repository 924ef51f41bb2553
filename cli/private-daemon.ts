import { randomBytes } from 'node:crypto'
import pino, { type DestinationStream, type Level, type Logger } from 'pino'
import { DEFAULTS } from '../config/defaults.js'
import { SetupError } from '../config/error.js'
import { type Flags, loadSettings, type Settings } from '../config/settings.js'
import { type Daemon, startDaemon } from '../server/daemon.js'

/** The settings of a daemon that serves one command: a free loopback port, and a token that only the command gets. */
export async function privateSettings({ config, capture }: Flags): Promise<{ settings: Settings; token: string }> {
  const token = `lastword-${randomBytes(24).toString('hex')}`
  return { token, settings: await loadSettings({ config, capture, host: DEFAULTS.host, port: 0, token }, process.env) }
}

export async function startPrivateDaemon(
  settings: Settings,
  level: Level,
  destination: DestinationStream,
): Promise<{ daemon: Daemon; log: Logger }> {
  const log = pino({ level, base: null, formatters: { level: (label) => ({ level: label }) } }, destination)
  const reload = (): Promise<Settings> =>
    Promise.reject(new SetupError('a private daemon keeps its settings until its command ends'))
  const daemon = await startDaemon(settings, log, { reload, env: process.env })
  if (settings.capture) console.error(`Capturing to ${settings.capture}, which holds prompts and answers in full.`)
  return { daemon, log }
}
