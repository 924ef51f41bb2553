import type { JudgedFrame } from '../decoding/decoding.js'
import type { UpstreamError } from '../decoding/error-body.js'
import type { MemoryAccount } from '../memory.js'
import type { Delta, ProtocolName, Verdict } from '../schema/events.js'
import type { Part } from '../schema/messages.js'

export type Piece = string | Buffer

/** What a client called a tool that went upstream under another name, or as a plain function. */
export interface ToolAlias {
  type: 'function' | 'custom' | 'tool_search'
  name: string
  namespace?: string | undefined
}

/** What a request says about its own reply. It is plain data, since requests may be read on a worker thread. */
export interface ReplyOptions {
  /** Chat's `stream_options.include_usage`. */
  includeUsage?: boolean | undefined
  /** Whether a Responses reply's items are kept for a later `item_reference`. */
  store?: boolean | undefined
  /** By the name that went upstream. */
  aliases?: Map<string, ToolAlias> | undefined
}

export interface ReplySink {
  /** Sends the head of a 200 stream, unless it has been sent. `write` implies it. */
  open(): void
  write(piece: Piece): void
}

export interface ReplyContext {
  id: string
  stream: boolean
  /** False with `stream_tool_calls`. */
  holdsCalls: boolean
  /** Epoch milliseconds. */
  createdAt: number
  memory: MemoryAccount
  sink: ReplySink
  /** Keeps an item of a Responses reply for a later `item_reference`. */
  keepItem(id: string, json: string): void
}

export interface ReplyTarget {
  upstream: string
  protocol: ProtocolName
  model: string
  passedThrough: boolean
  options: ReplyOptions
  /** No other target remains. */
  isLast: boolean
}

export interface ReplyEnd {
  /** Set when the stream was never opened, and the pieces are a body of their own. */
  head?: { status: number; headers: Record<string, string> }
  /** To be pulled once, with pauses. A piece may end inside a frame, so no heartbeat may come between two. */
  pieces: Iterable<Piece>
}

/** What one call's caller is sent, across failovers. */
export interface Reply {
  /** Comes first, and before each later attempt. What an earlier attempt left unsent is dropped. */
  target(target: ReplyTarget): void
  /** The upstream has begun a stream. */
  answered(): void
  /** Needed also when the reply is passed through, as is `partEnd`: they show that content has come. */
  delta(delta: Delta): void
  partEnd(index: number, part: Part): void
  judged(frame: JudgedFrame): void
  /** May first write an opening to the sink. The text that it returns is no part of the call's log. */
  heartbeat(elapsedMs: number): string
  end(verdict: Verdict, upstreamError: UpstreamError | undefined): ReplyEnd
}
