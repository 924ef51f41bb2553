import type { Fault } from '../fault.js'
import { dig, tryParse } from '../json.js'
import { type Headers, httpFault } from './errors.js'

const MAX_BYTES = 1 << 20

/** The body of a reply that is not 2xx. The status stands however little of it arrives. */
export class ErrorBody {
  /** One character per byte. */
  #raw = ''

  constructor(
    private readonly status: number,
    private readonly headers: Headers,
  ) {}

  get bytes(): number {
    return this.#raw.length
  }

  /** Tells whether more is wanted. */
  push(chunk: Buffer): boolean {
    this.#raw += chunk.toString('latin1', 0, MAX_BYTES - this.bytes)
    return this.bytes < MAX_BYTES
  }

  fault(now: number): Fault {
    return httpFault(this.status, this.headers, this.#text(), now)
  }

  /** Anthropic repeats its request id here. */
  get requestId(): string | undefined {
    const id = dig(tryParse(this.#text()), 'request_id')
    return typeof id === 'string' ? id : undefined
  }

  #text(): string {
    return new TextDecoder().decode(Buffer.from(this.#raw, 'latin1'))
  }
}
