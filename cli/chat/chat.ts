import { text as readAll } from 'node:stream/consumers'
import { SetupError } from '../../config/error.js'
import type { Flags } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Event } from '../../providers/core/schema/events.js'
import { EXIT, exitOnBrokenPipe } from '../exit.js'
import { Screen } from './screen.js'

export interface ChatFlags extends Flags {
  url?: string
  system?: string
  effort?: string
  maxTokens?: number
  json?: boolean
}

/** Runs a request until its verdict, or until `signal` cancels it. It may also end without one. */
export type Ask = (
  request: object,
  hear: (event: Event) => void,
  signal: AbortSignal,
  flags: ChatFlags,
) => Promise<void>

export async function chat(model: string, prompt: string | undefined, flags: ChatFlags): Promise<void> {
  const cancel = new AbortController()
  // The call is cancelled, and the process left to end by itself, so that the capture is written out.
  exitOnBrokenPipe((code) => {
    process.exitCode = code
    cancel.abort()
  })
  if (prompt === undefined && process.stdin.isTTY) console.error('Type the prompt, then Ctrl-D on a line of its own.')
  const content = prompt ?? (await readAll(process.stdin))
  // The demo answers anything, so it can be tried without a prompt.
  if (content.trim() === '' && !model.startsWith('demo')) throw new SetupError('the prompt is empty')
  const request = {
    model,
    messages: [
      ...(flags.system ? [{ role: 'system', content: flags.system }] : []),
      { role: 'user', content: content || 'Hi' },
    ],
    max_tokens: flags.maxTokens,
    reasoning: flags.effort ? { effort: flags.effort } : undefined,
  }
  const { ask } = await (flags.url ? import('./remote.js') : import('./local.js'))
  process.once('SIGINT', () => cancel.abort())
  const screen = new Screen(flags.json === true)
  try {
    await ask(request, (event) => screen.show(event), cancel.signal, flags)
  } catch (error) {
    screen.stop()
    throw error instanceof Rejection ? new SetupError(error.message) : error
  }
  if (process.exitCode !== undefined) return screen.stop()
  const outcome = screen.verdict ?? (cancel.signal.aborted ? 'cancelled' : 'interrupted')
  if (!screen.verdict)
    screen.close(outcome === 'cancelled' ? outcome : 'interrupted: lastword was lost before its verdict')
  process.exitCode = EXIT[outcome]
}
