import { once } from 'node:events'
import { createWriteStream, type WriteStream } from 'node:fs'
import { messageOf, SetupError } from '../../config/error.js'
import { targetsOf } from '../../config/models.js'
import { configPath, type Flags, type Settings } from '../../config/settings.js'
import { DIALECTS } from '../../providers/dialects.js'
import { exitProcess } from '../exit-process.js'
import { privateSettings, startPrivateDaemon } from '../private-daemon.js'
import { printable } from '../terminal.js'
import { type Agent, findAgent } from './agents.js'
import { withOwnBaseUrls } from './base-urls.js'
import { runChild } from './child.js'
import { childEnvironment } from './environment.js'
import { withoutSecrets } from './secrets.js'
import { Tally } from './tally.js'

export interface RunFlags extends Flags {
  model?: string
  log?: string
  keepEnv?: string[]
}

export async function run(command: string[], flags: RunFlags): Promise<void> {
  if (command[0] === '') throw new SetupError('the command is empty')
  const { agent, flagsAt } = findAgent(command)
  const { settings, token } = await privateSettings(flags)
  const upstreams = withOwnBaseUrls(settings.upstreams, process.env)
  const models = flags.model === undefined ? settings.models : everyNameTo(flags.model, settings, agent)
  const configFile = configPath(flags, process.env)
  const env = await withoutSecrets(process.env, [...upstreams.values()], configFile, flags.keepEnv ?? [])
  if (agent && models.length === 0 && !upstreams.has(agent.upstream)) warnOfMissingKey(agent)

  // The command owns the screen, so the log goes to a file or nowhere.
  const logFile = flags.log === undefined ? undefined : await openLog(flags.log)
  const tally = new Tally()
  const write = (line: string): void => {
    tally.add(line)
    logFile?.write(line)
  }
  const { daemon, log } = await startPrivateDaemon({ ...settings, upstreams, models }, 'info', { write })

  const gateway = { url: daemon.url, token, model: flags.model }
  const { code, ran } = await runChild(
    command.toSpliced(flagsAt, 0, ...(agent?.flags?.(gateway) ?? [])),
    childEnvironment(env, gateway, agent),
  )
  process.exitCode = code
  await daemon.interrupt()
  if (ran) console.error(`lastword: ${tally}`)
  await exitProcess(log)
}

/** Agents also ask for small models of their own choice, for titles and routing. With `--model` those go to it too. */
function everyNameTo(model: string, settings: Settings, agent: Agent | undefined): Settings['models'] {
  try {
    return [{ name: '*', targets: targetsOf(model, settings, agent?.upstream) }]
  } catch (error) {
    throw new SetupError(`--model: ${messageOf(error)}`)
  }
}

/** An agent may show the refusal as a fault of its model. It still starts, since it may name another upstream's. */
function warnOfMissingKey({ names: [name], upstream }: Agent): void {
  const advice = `Set ${DIALECTS[upstream]?.keyVariable}, or pass --model`
  console.error(`lastword: there is no upstream "${upstream}", so ${name}'s own models will be refused. ${advice}`)
}

async function openLog(path: string): Promise<WriteStream> {
  const file = createWriteStream(path, { flags: 'a' })
  await once(file, 'open').catch((error) => Promise.reject(new SetupError(`--log: ${messageOf(error)}`)))
  return file.on('error', (error) => {
    process.once('exit', () => console.error(printable(`lastword: the log is not whole: ${error.message}`)))
  })
}
