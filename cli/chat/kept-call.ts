import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { isObject, tryParse } from '../../providers/core/json.js'
import type { Event } from '../../providers/core/schema/events.js'
import { SseParser } from '../../sse/parser.js'
import { callPath, type DaemonClient, NoResponse } from '../daemon-client.js'

const RETRY_MS = 500
/** How long a lost daemon is looked for. */
const REJOIN_MS = 120_000
/** A refused connection means that the daemon is gone, and its calls with it, unless a proxy is just restarting. */
const REFUSED_MS = 3000
const CANCEL_MS = 2000
/** What a proxy answers while it cannot reach the daemon. */
const PROXY_STATUSES = [502, 503, 504]

export interface CallListener {
  event(event: Event): void
  /** The connection was lost, and the call is about to be rejoined. */
  rejoining(): void
}

/** One call on a daemon. Its key keeps it alive there, so a lost connection is rejoined and nothing is paid twice. */
export class KeptCall {
  /** A load balancer chooses the replica by the key, so the cancellation needs it too. */
  readonly #keyHeader = { 'idempotency-key': randomUUID() }
  readonly #left = new AbortController()
  readonly #started = new EventEmitter()
  #id: string | undefined
  #lastEventId: string | undefined
  #mayExist = false
  #lostAt: number | undefined
  #hasVerdict = false

  constructor(
    private readonly daemon: DaemonClient,
    private readonly body: string,
    private readonly listener: CallListener,
  ) {}

  /** Resolves after the verdict or `cancel`, or with the reason why no verdict will come. Rejects if the call is refused. */
  async follow(): Promise<string | undefined> {
    while (!this.#left.signal.aborted) {
      const loss = await this.#connect()
      if (this.#hasVerdict || this.#left.signal.aborted) break
      // Without an event's id the call would be sent anew, and might be generated twice.
      if (this.#id && !this.#lastEventId) return loss.cause
      if (this.#lostAt === undefined && loss.patienceMs > 0) this.listener.rejoining()
      this.#lostAt ??= performance.now()
      if (performance.now() - this.#lostAt >= loss.patienceMs) return loss.cause
      this.#mayExist = true
      await sleep(RETRY_MS)
    }
    return undefined
  }

  /** Leaving does not end a call that has a key, so it is cancelled by its id. Resolves with whether that worked. */
  async cancel(): Promise<boolean> {
    const signal = AbortSignal.timeout(CANCEL_MS)
    try {
      if (!this.#id) await once(this.#started, 'start', { signal })
      this.#left.abort()
      await this.daemon.json('DELETE', callPath(this.#id ?? ''), 'id', { headers: this.#keyHeader, signal })
      return true
    } catch {
      this.#left.abort()
      return false
    }
  }

  /** Reads one connection to its end, and says how long it is worth trying again. */
  async #connect(): Promise<{ cause: string; patienceMs: number }> {
    const headers = { ...this.#keyHeader, ...(this.#lastEventId && { 'last-event-id': this.#lastEventId }) }
    const options = { headers, body: this.body, signal: this.#left.signal }
    const response = await this.daemon.send('POST', '/v1/stream', options).catch((error: NoResponse) => error)
    if (response instanceof NoResponse) {
      if (!this.#mayExist && !response.hadConnected && !this.#left.signal.aborted) throw response
      const cause = response.code ?? 'no response'
      return { cause, patienceMs: cause === 'ECONNREFUSED' ? REFUSED_MS : REJOIN_MS }
    }
    if (response.statusCode !== 200) {
      const refusal = await this.daemon.refusal(response)
      if (!this.#mayExist) throw refusal
      return { cause: refusal.message, patienceMs: PROXY_STATUSES.includes(response.statusCode ?? 0) ? REJOIN_MS : 0 }
    }
    const isStream = response.headers['content-type']?.startsWith('text/event-stream')
    if (isStream) await this.#read(response)
    response.destroy()
    return { cause: isStream ? 'the stream ended' : 'the reply is no stream', patienceMs: isStream ? REJOIN_MS : 0 }
  }

  async #read(response: IncomingMessage): Promise<void> {
    const parser = new SseParser(({ data, id }) => {
      const event = tryParse(data)
      if (!isObject(event) || this.#hasVerdict || this.#left.signal.aborted) return
      this.#lastEventId = id ?? this.#lastEventId
      this.#hear(event as Event)
      if (this.#hasVerdict) response.destroy()
    })
    await new Promise((closed) => response.on('data', (chunk) => parser.push(chunk)).on('close', closed))
  }

  #hear(event: Event): void {
    this.#lostAt = undefined
    this.#hasVerdict = 'evidence' in event
    this.listener.event(event)
    if (event.type !== 'start') return
    this.#id = event.id
    this.#started.emit('start')
  }
}
