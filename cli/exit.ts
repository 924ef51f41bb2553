export const EXIT = {
  completed: 0,
  /** A mistake in the command, the configuration or the request. */
  error: 1,
  incomplete: 2,
  failed: 3,
  interrupted: 4,
  /** As shells report SIGINT and SIGPIPE. */
  cancelled: 130,
  brokenPipe: 141,
} as const

export const EXIT_HELP = `

Exit codes:
  ${Object.entries(EXIT)
    .slice(0, 5)
    .map(([name, code]) => `${code} ${name}`)
    .join(', ')}`

/** Ends quietly once nobody reads standard output, as after `| head`. */
export function exitOnBrokenPipe(): void {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit(EXIT.brokenPipe)
    console.error(`lastword: cannot write the output: ${error.message}`)
    process.exit(EXIT.error)
  })
}
