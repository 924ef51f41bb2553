import { createHash } from 'node:crypto'
import { CallerRequest, type Forwarded } from '../../providers/compile.js'
import type { Compiled, Incoming, Summary } from '../../providers/core/reading/api.js'

export type CompileArguments = Parameters<CallerRequest['compile']>
export type ForwardArguments = Parameters<CallerRequest['forward']>

export interface Received {
  incoming: Incoming
  /** The request target, which with the body tells one request from another. */
  url: string
  hasKey: boolean
}

export interface Outline extends Summary {
  /** Only for a request that another may have to be recognised as a repeat of. */
  digest: string | undefined
}

/**
 * A request that is held as bytes. Parsed JSON can be twenty times as large, so it is dropped after each use and no
 * call waits with it.
 */
export class RequestBytes {
  #parsed: CallerRequest | undefined

  constructor(readonly received: Received) {}

  outline(): Outline {
    const { incoming, url, hasKey } = this.received
    this.#parsed = new CallerRequest(incoming)
    const { summary } = this.#parsed
    const digest = hasKey || !summary.stream ? createHash('sha256').update(`${url}\n`).update(incoming.body) : undefined
    return { ...summary, digest: digest?.digest('base64') }
  }

  compile(...args: CompileArguments): Compiled {
    return this.#takeParsed().compile(...args)
  }

  forward(...args: ForwardArguments): Forwarded {
    return this.#takeParsed().forward(...args)
  }

  dropParsed(): void {
    this.#parsed = undefined
  }

  #takeParsed(): CallerRequest {
    const parsed = this.#parsed ?? new CallerRequest(this.received.incoming)
    this.#parsed = undefined
    return parsed
  }
}
