import type { OutgoingHttpHeaders, ServerResponse } from 'node:http'
import type { Piece } from '../../providers/core/encoding/reply.js'
import { EVENT_STREAM } from '../../sse/writer.js'
import type { ReplyHead, Subscriber, Subscription } from '../calls/subscriber.js'
import { headerText, passOn } from './reply-headers.js'
import { isClosed, onClose } from './response-close.js'

/** Carries a call's reply to an HTTP response. */
export class HttpSubscriber implements Subscriber {
  #subscription: Subscription | undefined

  constructor(
    private readonly response: ServerResponse,
    /** Whether the client expects the provider's request id and rate limits. */
    private readonly passesHeadersOn: boolean,
  ) {}

  get isClosed(): boolean {
    return isClosed(this.response)
  }

  attach(subscription: Subscription): void {
    this.#subscription = subscription
    onClose(this.response, () => subscription.leave(this.response.writableFinished))
  }

  write(head: ReplyHead, data: Piece): boolean {
    const { response } = this
    if (!response.headersSent) this.#writeHead(head, undefined)
    else if (data.length === 0) return true
    if (response.write(data)) return true
    response.once('drain', () => this.#subscription?.drained())
    return false
  }

  end(head: ReplyHead, data: Piece): void {
    if (!this.response.headersSent) this.#writeHead(head, head.whole && Buffer.byteLength(data))
    this.response.end(data)
  }

  destroy(): void {
    this.response.destroy()
  }

  #writeHead({ id, target, leftOut, upstreamHeaders, whole }: ReplyHead, length: number | undefined): void {
    const headers: OutgoingHttpHeaders = whole
      ? { ...whole.headers }
      : { 'content-type': EVENT_STREAM, 'cache-control': 'no-store, no-transform', 'x-accel-buffering': 'no' }
    if (length !== undefined) headers['content-length'] = length
    headers['x-lastword-id'] = id
    headers['x-lastword-model'] = headerText(target)
    headers['x-request-id'] = id
    if (leftOut.length > 0) headers['x-lastword-left-out'] = headerText(leftOut.join(', '))
    if (upstreamHeaders && this.passesHeadersOn) passOn(upstreamHeaders, headers)
    this.response.writeHead(whole?.status ?? 200, headers)
  }
}
