import { once } from 'node:events'
import spawn from 'cross-spawn'
import type { Environment } from '../../config/secret.js'
import { EXIT, exitCodeAfter } from '../exit.js'
import { printable, TERMINAL_STREAMS } from '../terminal.js'

/** A terminal sends these to the command too, and many programs take a second Ctrl-C as an order to stop at once. */
const KEYBOARD_SIGNALS = ['SIGINT', 'SIGQUIT'] as const
const OTHER_SIGNALS = ['SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const

/** Runs a command on our own standard streams, passes signals on to it, and resolves with its exit code as a shell would. */
export async function runChild(
  [file = '', ...args]: string[],
  env: Environment,
): Promise<{ code: number; ran: boolean }> {
  try {
    const child = spawn(file, args, { env, stdio: 'inherit' })
    const onTerminal = TERMINAL_STREAMS.length > 0
    for (const signal of KEYBOARD_SIGNALS) process.on(signal, () => onTerminal || child.kill(signal))
    for (const signal of OTHER_SIGNALS) process.on(signal, () => child.kill(signal))
    const [code, signal] = await once(child, 'exit')
    return { code: signal ? exitCodeAfter(signal) : code, ran: true }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const isMissing = code === 'ENOENT'
    console.error(printable(`lastword: cannot run ${file}: ${isMissing ? 'no such command' : code}`))
    return { code: isMissing ? EXIT.commandNotFound : EXIT.cannotExecute, ran: false }
  }
}
