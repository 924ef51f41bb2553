import { constants } from 'node:os'

export const EXIT = {
  completed: 0,
  /** A mistake in the command, the configuration or the request. */
  error: 1,
  incomplete: 2,
  failed: 3,
  interrupted: 4,
  /** The rest are as in shells. */
  cannotExecute: 126,
  commandNotFound: 127,
  brokenPipe: 141,
} as const

export const EXIT_HELP = `

Exit codes:
  ${Object.entries(EXIT)
    .slice(0, 5)
    .map(([name, code]) => `${code} ${name}`)
    .join(', ')}`

export function exitCodeAfter(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal]
}

/** Ends quietly once nobody reads the output, as after `| head`. A command with work to finish gives its own `exit`. */
export function exitOnBrokenPipe(exit: (code: number) => void = process.exit): void {
  for (const stream of [process.stdout, process.stderr]) {
    // Each later write fails again.
    stream
      .on('error', () => {})
      .once('error', (error: NodeJS.ErrnoException) => {
        if (error.code !== 'EPIPE') console.error(`lastword: cannot write the output: ${error.message}`)
        exit(error.code === 'EPIPE' ? EXIT.brokenPipe : EXIT.error)
      })
  }
}
