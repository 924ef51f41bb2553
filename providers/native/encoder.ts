import { eventFrame } from '../../sse/writer.js'
import { jsonPieces } from '../core/encoding/json-pieces.js'
import type { Reply, ReplyContext, ReplyEnd, ReplyTarget } from '../core/encoding/reply.js'
import { quote } from '../core/json.js'
import type { Delta, Event, Verdict } from '../core/schema/events.js'

const frame = (event: Event): string => eventFrame(event.type, JSON.stringify(event))

/** A delta's frame up to its part. */
const opening = (type: string): string => eventFrame(type, `{"type":"${type}","part":`).trimEnd()
const OPENINGS = {
  text: opening('text'),
  reasoning: opening('reasoning'),
  refusal: opening('refusal'),
  tool_arguments: opening('tool_arguments'),
}

/** How many events a caller has had, given the id of its last one. `undefined` if that is no id of this call. */
export function eventsUpTo(eventId: string, callId: string): number | undefined {
  const [, call, number] = /^(.*)\.([1-9]\d{0,14}|end)$/.exec(eventId) ?? []
  if (call !== callId) return undefined
  return number === 'end' ? Number.POSITIVE_INFINITY : Number(number)
}

/** The reply of `/v1/stream`: the events as they are. Each but the verdict is one piece. */
export class NativeReply implements Reply {
  #events = 0

  constructor(
    private readonly context: ReplyContext,
    private readonly hasEventIds: boolean,
  ) {}

  target({ upstream, protocol, model }: ReplyTarget): void {
    const { id } = this.context
    const target = { upstream, protocol, model }
    this.#write(frame(this.#events === 0 ? { type: 'start', id, ...target } : { type: 'failover', ...target }))
  }

  answered(): void {}

  delta(delta: Delta): void {
    if (!this.context.stream) return
    if (delta.type === 'tool_call') this.#write(frame(delta))
    else this.#write(`${OPENINGS[delta.type]}${delta.part},"text":${quote(delta.text)}}\n\n`)
  }

  partEnd(): void {}

  judged(): void {}

  heartbeat(elapsed_ms: number): string {
    return frame({ type: 'heartbeat', elapsed_ms })
  }

  end(verdict: Verdict): ReplyEnd {
    if (this.context.stream) return { pieces: this.#verdictFrame(verdict) }
    const head = { status: 'failure' in verdict ? 502 : 200, headers: { 'content-type': 'application/json' } }
    return { head, pieces: jsonPieces(verdict) }
  }

  *#verdictFrame(verdict: Verdict): Iterable<string> {
    yield `${this.#idLine('end')}event: ${verdict.type}\ndata: `
    yield* jsonPieces(verdict)
    yield '\n\n'
  }

  #write(event: string): void {
    if (this.context.stream) this.context.sink.write(this.#idLine(++this.#events) + event)
  }

  #idLine(number: number | 'end'): string {
    return this.hasEventIds ? `id: ${this.context.id}.${number}\n` : ''
  }
}
