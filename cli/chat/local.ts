import pino from 'pino'
import { DEFAULTS } from '../../config/defaults.js'
import { loadSettings } from '../../config/settings.js'
import { readRequest } from '../../providers/core/schema/request.js'
import type { Call } from '../../server/calls/call.js'
import { startEngine } from '../../server/engine.js'
import type { Ask } from './chat.js'

/** Runs the call in this process, through the daemon's own gateway. */
export const ask: Ask = async (request, hear, signal, flags) => {
  const settings = await loadSettings({ ...flags, host: DEFAULTS.host }, process.env)
  const { gateway, stop } = await startEngine(settings, pino({ level: 'error', base: null }, process.stderr))
  if (settings.capture) console.error(`Capturing to ${settings.capture}, which holds prompts and answers in full.`)
  let call: Call | undefined
  try {
    await new Promise<void>((done) => {
      if (signal.aborted) return done()
      signal.addEventListener('abort', () => done())
      call = gateway.open(readRequest(request), {
        start: hear,
        answered() {},
        delta: hear,
        verdict(verdict) {
          hear(verdict)
          done()
        },
      })
    })
  } finally {
    call?.leave()
    await stop()
  }
}
