import { type ExecFileException, execFile } from 'node:child_process'
import { messageOf } from '../../../config/error.js'
import { cleanSecret } from '../../../config/secret.js'
import { Fault } from '../../../providers/core/fault.js'

/** Runs `api_key_command` without a shell. Its arguments and output may be secret, so no error quotes them. */
export async function runKeyCommand([program = '', ...args]: string[], cwd: string, signal: AbortSignal) {
  try {
    const output = await new Promise<string>((resolve, reject) => {
      const child = execFile(program, args, { cwd, windowsHide: true }, (error, stdout) =>
        error ? reject(new Error(`${describe(error)}; run it by hand to see why`)) : resolve(stdout),
      )
      child.stdin?.end()
      signal.addEventListener('abort', () => {
        child.kill('SIGKILL')
        // A process that the command started may hold the pipes open.
        child.stdout?.destroy()
        child.stderr?.destroy()
      })
    })
    return cleanSecret(output, 'its output')
  } catch (error) {
    throw new Fault('credentials', `The api_key_command "${program}" gave no key: ${messageOf(error)}.`)
  }
}

function describe({ code, signal }: ExecFileException): string {
  if (typeof code === 'number') return `it exited with status ${code}`
  return code ? `it could not be run (${code})` : `it was ended by ${signal}`
}
