import type { Piece, ReplyEnd } from '../../providers/core/encoding/reply.js'
import type { Headers } from '../../providers/core/headers.js'

/** What is known about a reply when its first byte is sent. */
export interface ReplyHead {
  id: string
  /** `<upstream>/<model>`. */
  target: string
  leftOut: readonly string[]
  upstreamHeaders: Headers | undefined
  /** Set for a reply that is one JSON body and no stream. */
  whole?: ReplyEnd['head']
}

/** A connection that reads a call's reply. */
export interface Subscriber {
  readonly isClosed: boolean
  attach(subscription: Subscription): void
  /** Returns false while the connection is full. It then calls `drained` on its subscription. */
  write(head: ReplyHead, data: Piece): boolean
  end(head: ReplyHead, data: Piece): void
  /** Breaks the connection, because the rest of the reply cannot be written. */
  destroy(): void
}

export interface Subscription {
  drained(): void
  /** The connection has closed, or all of the reply has been sent. */
  leave(delivered: boolean): void
}
