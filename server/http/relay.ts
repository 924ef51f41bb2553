import type { OutgoingHttpHeaders, ServerResponse } from 'node:http'
import type { FastifyReply } from 'fastify'
import { header } from '../../providers/core/decoding/errors.js'
import type { Delta, Start, Verdict } from '../../providers/core/schema/events.js'
import type { Request } from '../../providers/core/schema/request.js'
import { EVENT_STREAM } from '../../sse/writer.js'
import type { Call, Caller } from '../calls/call.js'
import type { Gateway } from '../calls/gateway.js'
import { BatchedWriter, type Source } from './batched-writer.js'

export interface JsonReply {
  status: number
  headers?: OutgoingHttpHeaders
  body: unknown
}

/** How one route spells one call. The stream methods return SSE text. */
export interface Format {
  /** Whether the response head waits for the upstream's, or for the first heartbeat. */
  readonly waitsForUpstream: boolean
  start(start: Start): string
  delta(delta: Delta): string
  heartbeat(elapsedMs: number): string
  verdict(verdict: Verdict): string
  /** The whole reply, for a call that ends before a stream has begun. */
  reply(verdict: Verdict, start: Start): JsonReply
}

/** Runs a call for an HTTP caller. Throws a `Rejection` while the reply is still Fastify's to send. */
export function relay(gateway: Gateway, reply: FastifyReply, request: Request, format: Format): void {
  const { raw: response } = reply
  const caller = new HttpSubscriber(
    response,
    format,
    request.stream === false ? undefined : gateway.settings.heartbeatMs,
  )
  const call = gateway.open(request, caller, header(response.req.headers, 'traceparent'))
  reply.hijack()
  caller.attach(call)
}

/** Carries a call's events to a response, with heartbeats between them. */
class HttpSubscriber implements Caller, Source {
  #call: Call | undefined
  #start!: Start
  #heartbeat: NodeJS.Timeout | undefined
  /** Exists once the stream has begun. */
  #outlet: BatchedWriter | undefined

  constructor(
    private readonly response: ServerResponse,
    private readonly format: Format,
    /** Undefined for a caller that wants no stream. */
    private readonly heartbeatMs: number | undefined,
  ) {}

  attach(call: Call): void {
    const { response } = this
    this.#call = call
    // The request closes as soon as its body is read. A pipelined response has no socket yet, and may never close.
    const watched = response.socket ? response : response.req.socket
    const leave = (): void => {
      clearTimeout(this.#heartbeat)
      call.leave()
    }
    watched.on('close', leave)
    if (watched !== response) response.on('close', leave)
    if (watched.destroyed) leave()
  }

  start(start: Start): void {
    this.#start = start
    if (this.heartbeatMs === undefined) return
    const startedAt = performance.now()
    this.#heartbeat = setTimeout(() => this.#beat(performance.now() - startedAt), this.heartbeatMs)
    if (!this.format.waitsForUpstream) this.answered()
  }

  answered(): void {
    if (this.#outlet || !this.#heartbeat) return
    this.response.writeHead(200, {
      'content-type': EVENT_STREAM,
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
      'x-request-id': this.#start.id,
    })
    this.#outlet = new BatchedWriter(this.response, this, this.#heartbeat)
    this.#outlet.write(this.format.start(this.#start))
  }

  delta(delta: Delta): void {
    this.#outlet?.write(this.format.delta(delta))
  }

  verdict(verdict: Verdict): void {
    clearTimeout(this.#heartbeat)
    if (this.#outlet) {
      this.#outlet.end(this.format.verdict(verdict))
    } else {
      const { status, headers, body } = this.format.reply(verdict, this.#start)
      const json = Buffer.from(JSON.stringify(body))
      const head = { 'content-type': 'application/json', 'content-length': json.length, 'x-request-id': verdict.id }
      this.response.writeHead(status, { ...head, ...headers }).end(json)
    }
  }

  pause(): void {
    this.#call?.pause()
  }

  resume(): void {
    this.#call?.resume()
  }

  #beat(elapsedMs: number): void {
    this.#heartbeat?.refresh()
    this.answered()
    if (!this.#outlet?.full) this.#outlet?.write(this.format.heartbeat(Math.round(elapsedMs)))
  }
}
