import { text as readAll } from 'node:stream/consumers'
import { SetupError } from '../../config/error.js'
import type { Flags } from '../../config/settings.js'
import { DaemonClient, URL_VARIABLE } from '../daemon-client.js'
import { EXIT, exitCodeAfter, exitOnBrokenPipe } from '../exit.js'
import { KeptCall } from './kept-call.js'
import { Screen } from './screen.js'

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

export interface ChatFlags extends Flags {
  url?: string
  system?: string
  effort?: string
  maxTokens?: number
  json?: boolean
}

export async function chat(model: string, prompt: string | undefined, flags: ChatFlags): Promise<void> {
  const body = JSON.stringify(requestFor(model, prompt ?? (await readPrompt()), flags))
  const usesRunningDaemon = flags.url !== undefined || (process.env[URL_VARIABLE] && !flags.config && !flags.capture)
  if (usesRunningDaemon) return ask(DaemonClient.at(flags.url), body, flags)

  const { privateSettings, startPrivateDaemon } = await import('../private-daemon.js')
  const { settings, token } = await privateSettings(flags)
  const { daemon } = await startPrivateDaemon(settings, 'error', process.stderr)
  await ask(new DaemonClient(daemon.url, token), body, flags).finally(() => daemon.interrupt())
}

function readPrompt(): Promise<string> {
  if (process.stdin.isTTY) console.error('Type the prompt, then Ctrl-D on a line of its own.')
  return readAll(process.stdin)
}

function requestFor(model: string, prompt: string, flags: ChatFlags): object {
  // The demo answers anything, so it can be tried without a prompt.
  if (prompt.trim() === '' && !/^demo(-\w+)?\//.test(model)) throw new SetupError('the prompt is empty')
  return {
    model,
    messages: [
      ...(flags.system ? [{ role: 'system', content: flags.system }] : []),
      { role: 'user', content: prompt || 'Hi' },
    ],
    max_tokens: flags.maxTokens,
    reasoning: flags.effort ? { effort: flags.effort } : undefined,
  }
}

async function ask(daemon: DaemonClient, body: string, flags: ChatFlags): Promise<void> {
  const screen = new Screen(flags.json === true)
  const call = new KeptCall(daemon, body, {
    event: (event) => screen.show(event),
    rejoining: () => screen.note('[the connection to lastword was lost; rejoining the call]'),
  })
  // The process is left to end by itself, so that the daemon hears of the cancellation and a capture is written out.
  let cancelled: Promise<boolean> | undefined
  const cancel = (exitCode: number): void => {
    process.exitCode ??= exitCode
    if (!screen.verdict) cancelled ??= call.cancel()
  }
  exitOnBrokenPipe(cancel)
  for (const signal of STOP_SIGNALS) process.once(signal, () => cancel(exitCodeAfter(signal)))

  const loss = await call.follow().finally(() => screen.stop())
  if (cancelled) {
    if (!(await cancelled)) screen.close('The daemon did not confirm the cancellation. See "lastword calls".')
    else if (process.exitCode !== EXIT.brokenPipe && !screen.verdict) screen.close('cancelled')
  } else if (!screen.verdict) {
    screen.close(`interrupted: lastword was lost before its verdict (${loss}). A retry may bill twice.`)
  }
  process.exitCode ??= EXIT[screen.verdict ?? 'interrupted']
}
