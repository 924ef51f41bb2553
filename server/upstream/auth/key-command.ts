import { once } from 'node:events'
import { messageOf } from '../../../config/error.js'
import { cleanSecret } from '../../../config/secret.js'
import { MAX_SECRET_BYTES } from '../../../config/secret-file.js'
import { Fault } from '../../../providers/core/fault.js'

/** Runs `api_key_command` without a shell. Its arguments and output may be secret, so no error quotes them. */
export async function runKeyCommand(command: string[], folder: string, signal: AbortSignal): Promise<string> {
  try {
    return cleanSecret(await outputOf(command, folder, signal), 'its output')
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    const problem = code ? `it could not be run (${code})` : messageOf(error)
    throw new Fault('credentials', `The api_key_command "${command[0]}" gave no key: ${problem}.`)
  }
}

async function outputOf([program = '', ...args]: string[], cwd: string, signal: AbortSignal): Promise<string> {
  // Node's own `spawn` cannot start the .cmd files that az and gcloud are on Windows.
  const { spawn } = (await import('cross-spawn')).default
  signal.throwIfAborted()
  // Error output gets no pipe, which an agent that the command leaves running would hold open.
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'], windowsHide: true })
  const stop = (): void => {
    child.kill('SIGKILL')
    // A process that the command started may hold the pipe open.
    child.stdout?.destroy()
  }
  signal.addEventListener('abort', stop)
  let output = ''
  child.stdout?.setEncoding('utf8').on('data', (text: string) => {
    output += text
    if (output.length > MAX_SECRET_BYTES) stop()
  })
  const [status, endedBy] = await once(child, 'close')
  if (output.length > MAX_SECRET_BYTES) throw new Error('its output is too long for a key')
  if (status === 0) return output
  throw new Error(
    `it ${endedBy ? `was ended by ${endedBy}` : `exited with status ${status}`}; run it by hand to see why`,
  )
}
