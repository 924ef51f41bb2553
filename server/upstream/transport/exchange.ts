import type { Dispatcher } from 'undici'
import { type BaseUrl, pathUnder } from '../../../config/base-url.js'
import { asFault, Fault, violation } from '../../../providers/core/fault.js'
import type { Ending } from '../../../providers/core/findings.js'
import { type Headers, header } from '../../../providers/core/headers.js'
import type { ConnectionPool, PooledConnection } from './connection-pool.js'
import { type BodyListener, Inflater } from './inflater.js'

const DRAIN_MS = 1000
const LARGE_BODY_BYTES = 16_384
/** TLS encrypts a whole write at once, while every other stream waits, and its connection keeps a buffer of that size. */
const WRITE_BYTES = 1 << 15
/** More than a socket's buffers hold, so bytes beyond these were sent after a wait had run out. */
const MAX_BUFFERED_BYTES = 16 << 20

export interface Outgoing {
  url: BaseUrl
  /** Below the base URL. */
  endpoint: string
  headers: Record<string, string>
  /** A POST's. Without one the request is a GET. */
  body?: Buffer | undefined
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
  #connection: PooledConnection | undefined
  #controller: Controller | undefined
  #inflater: Inflater | undefined
  #framed = false
  #isReusable = false
  #bytesRead = 0
  #drainTimer: NodeJS.Timeout | undefined

  constructor(
    private readonly pool: ConnectionPool,
    listener: ExchangeListener,
  ) {
    this.#listener = listener
  }

  send({ url, endpoint, headers, body }: Outgoing): void {
    const options = { origin: url.origin, path: pathUnder(url, endpoint), method: body ? 'POST' : 'GET', headers, body }
    this.#connection = this.pool.take(url)
    this.#connection.dispatcher.dispatch(
      body && body.length > LARGE_BODY_BYTES ? withReleasableBody(options, body) : options,
      this,
    )
  }

  pause(): void {
    ;(this.#inflater ?? this.#controller)?.pause()
  }

  resume(): void {
    ;(this.#inflater ?? this.#controller)?.resume()
  }

  /**
   * Calls back when the bytes that have already arrived have been heard. After a stall, timers fire before sockets are
   * read, so a wait must not give up before this.
   */
  afterArrivedBytes(then: () => void): void {
    const limit = this.#bytesRead + MAX_BUFFERED_BYTES
    const checkAfterPoll = (before: number): void => {
      setImmediate(() => {
        const mayHaveMore = this.#bytesRead > before || this.#inflater?.isBusy
        if (mayHaveMore && this.#listener && this.#bytesRead < limit) checkAfterPoll(this.#bytesRead)
        else then()
      })
    }
    // The first turn may begin after the sockets were last polled.
    checkAfterPoll(-1)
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
    this.#connection?.destroy()
    this.#connection = undefined
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller
    this.#listener?.sent()
  }

  onResponseStart(_controller: Controller, status: number, headers: Headers): void {
    if (status < 200 || !this.#connection) return
    this.#isReusable = this.pool.answered(this.#connection, headers)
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
      this.#inflater = new Inflater(decoded, () => this.#controller?.resume())
    } catch (error) {
      this.#fail(error)
    }
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    this.#bytesRead += chunk.length
    if (!this.#inflater) this.#data(chunk)
    else if (this.#listener && !this.#inflater.write(chunk)) controller.pause()
  }

  onResponseEnd(): void {
    if (this.#connection && this.#isReusable) this.pool.give(this.#connection)
    else this.#connection?.destroy()
    this.#bodyEnded({ how: 'ended', framed: this.#framed })
  }

  onResponseError(_controller: Controller, error: NodeJS.ErrnoException): void {
    if (!this.#connection) return
    this.#connection.destroy()
    if (error.code === 'EMFILE' || error.code === 'ENFILE') this.#fail(outOfDescriptors(error.code))
    else this.#bodyEnded({ how: 'broken', cause: causeOf(error) })
  }

  #bodyEnded(ending: Ending): void {
    this.#connection = undefined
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

/** Gives the body as an iterator, so that it can be freed once sent. undici would keep a buffer until the reply ends. */
function withReleasableBody(options: Dispatcher.DispatchOptions, whole: Buffer): Dispatcher.DispatchOptions {
  const headers = { ...options.headers, 'content-length': String(whole.length) }
  // The last byte goes alone. undici closes a connection whose reply ends while it waits for a large write to drain.
  const last = whole.length - 1
  const chunks: Buffer[] = []
  for (let at = 0; at < last; at += WRITE_BYTES) chunks.push(whole.subarray(at, Math.min(at + WRITE_BYTES, last)))
  chunks.push(whole.subarray(last))
  const body = { [Symbol.iterator]: () => chunks.splice(0).values() }
  // undici takes any iterable, although its type does not say so.
  return { ...options, headers, body } as unknown as Dispatcher.DispatchOptions
}

/** It has a code so that the operator sees it: a failure's text is never logged. */
function outOfDescriptors(code: string): Fault {
  const advice = 'Raise its limit on open files, or lower limits.open_calls.'
  return new Fault('unreachable', `lastword has run out of file descriptors. ${advice}`, { layer: 'transport', code })
}

function causeOf(error: NodeJS.ErrnoException): string {
  if (error instanceof AggregateError) return error.errors.map(causeOf).join('; ')
  const { code, message } = error
  return typeof code === 'string' && !message.includes(code) ? `${message} (${code})` : message
}
