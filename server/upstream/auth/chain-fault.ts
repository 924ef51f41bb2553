import { Fault } from '../../../providers/core/fault.js'
import { dig } from '../../../providers/core/json.js'

/** A credential library's message may quote a key file or a token endpoint's reply, so only its codes are shown. */
export function chainFault(error: unknown, problem: string, advice: string): Fault {
  const codes = [dig(error, 'name'), dig(error, 'code'), dig(error, 'response', 'data', 'error')]
  const shown = codes.filter((code) => typeof code === 'string' && code !== 'Error' && /^[A-Za-z_]{1,40}$/.test(code))
  return new Fault('credentials', `${problem}${shown.length > 0 ? ` (${shown.join(', ')})` : ''}. ${advice}`)
}
