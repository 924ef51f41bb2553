import type { Dispatcher } from 'undici'
import { pathUnder } from '../../../config/base-url.js'
import type { Upstream } from '../../../config/upstreams.js'
import { type Headers, header } from '../../../providers/core/decoding/errors.js'
import { asFault, violation } from '../../../providers/core/fault.js'
import type { Ending } from '../../../providers/core/verdict.js'
import type { ConnectionPool } from './connection-pool.js'
import type { Connection } from './dial.js'
import { type BodyListener, Inflater } from './inflater.js'

const DRAIN_MS = 1000
const LARGE_BODY_BYTES = 16_384

export interface Outgoing {
  /** Below the upstream's base URL. */
  endpoint: string
  headers: Record<string, string>
  /** A POST's. Without one the request is a GET. */
  body?: Buffer
}

export interface ExchangeListener extends BodyListener {
  /** From now on the server may have seen the request. */
  sent(): void
  head(status: number, headers: Headers): void
}

type Controller = Dispatcher.DispatchController

/** One HTTP request and its reply, with no timeout, retry or redirect. The listener hears one `end` or `fail`. */
export class Exchange implements Dispatcher.DispatchHandler {
  #listener: ExchangeListener | undefined
  /** Held until the reply has ended. */
  #line: Connection | undefined
  #controller: Controller | undefined
  #inflater: Inflater | undefined
  #framed = false
  #drainTimer: NodeJS.Timeout | undefined

  constructor(
    private readonly lines: ConnectionPool,
    private readonly upstream: Upstream,
    listener: ExchangeListener,
  ) {
    this.#listener = listener
  }

  send({ endpoint, headers, body }: Outgoing): void {
    const { url } = this.upstream
    const options = { origin: url.origin, path: pathUnder(url, endpoint), method: body ? 'POST' : 'GET', headers, body }
    this.#line = this.lines.take(this.upstream)
    this.#line.dispatcher.dispatch(body && body.length > LARGE_BODY_BYTES ? lend(options, [body]) : options, this)
  }

  pause(): void {
    ;(this.#inflater ?? this.#controller)?.pause()
  }

  resume(): void {
    ;(this.#inflater ?? this.#controller)?.resume()
  }

  /** Reads on for a moment, because only a body that has ended leaves its connection reusable. */
  drain(): void {
    if (!this.#listener) return
    this.resume()
    // The end is usually in the read that brought the terminal, and then no timer is needed.
    process.nextTick(() => {
      if (this.#listener) this.#drainTimer ??= setTimeout(() => this.abort(), DRAIN_MS)
    })
  }

  /** Stops in any phase. The listener hears nothing more. */
  abort(): void {
    this.#listener = undefined
    clearTimeout(this.#drainTimer)
    this.#inflater?.destroy()
    this.#line?.destroy()
    this.#line = undefined
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller
    this.#listener?.sent()
  }

  onResponseStart(controller: Controller, status: number, headers: Headers): void {
    if (status < 200) return
    const coding = headers['transfer-encoding']
    this.#framed = coding === undefined ? 'content-length' in headers : /chunked\s*$/i.test(String(coding))
    const encoding = header(headers, 'content-encoding')?.trim().toLowerCase() || 'identity'
    try {
      this.#listener?.head(status, headers)
      if (!this.#listener || encoding === 'identity') return
      if (encoding !== 'gzip' && encoding !== 'x-gzip') throw violation(`The body is encoded as ${encoding}.`, 'sse')
      const decoded: BodyListener = {
        data: (chunk) => this.#data(chunk),
        end: (ending) => this.#end(ending),
        fail: (fault) => this.#fail(fault),
      }
      this.#inflater = new Inflater(decoded, () => controller.resume())
    } catch (error) {
      this.#fail(error)
    }
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    if (!this.#inflater) this.#data(chunk)
    else if (this.#listener && !this.#inflater.write(chunk)) controller.pause()
  }

  onResponseEnd(): void {
    if (this.#line) this.lines.give(this.upstream, this.#line)
    this.#bodyEnded({ how: 'ended', framed: this.#framed })
  }

  onResponseError(_controller: Controller, error: Error): void {
    if (!this.#line) return
    this.#line.destroy()
    this.#bodyEnded({ how: 'broken', cause: causeOf(error) })
  }

  #bodyEnded(ending: Ending): void {
    this.#line = undefined
    this.#controller = undefined
    if (this.#inflater && this.#listener) this.#inflater.end(ending)
    else this.#end(ending)
  }

  /** undici would report an exception from here as a network error. */
  #data(chunk: Buffer): void {
    try {
      this.#listener?.data(chunk)
    } catch (error) {
      this.#fail(error)
    }
  }

  #end(ending: Ending): void {
    const listener = this.#listener
    this.abort()
    listener?.end(ending)
  }

  #fail(error: unknown): void {
    const listener = this.#listener
    this.abort()
    listener?.fail(asFault(error))
  }
}

/** undici keeps a buffer until the reply ends, which may be minutes later, but not what an iterator has handed over. */
function lend(options: Dispatcher.DispatchOptions, chunks: [Buffer]): Dispatcher.DispatchOptions {
  const headers = { ...options.headers, 'content-length': String(chunks[0].length) }
  const body = { [Symbol.iterator]: () => chunks.splice(0).values() }
  // undici takes any iterable, although its type does not say so.
  return { ...options, headers, body } as unknown as Dispatcher.DispatchOptions
}

function causeOf(error: NodeJS.ErrnoException): string {
  if (error instanceof AggregateError) return error.errors.map(causeOf).join('; ')
  const { code, message } = error
  return typeof code === 'string' && !message.includes(code) ? `${message} (${code})` : message
}
