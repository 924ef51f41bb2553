import type { Upstream } from '../../config/upstreams.js'
import { asFault, Fault, violation } from '../../providers/core/fault.js'
import { isObject } from '../../providers/core/json.js'
import type { ModelFacts } from '../../providers/core/protocol.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import type { ConnectionPool } from './transport/connection-pool.js'
import { getJson } from './transport/get-json.js'

const MAX_MODELS = 1024
const MAX_BYTES = 1 << 20
/** A 404 may mean a model that does not exist yet, so not knowing is remembered only for a while. */
const RETRY_UNKNOWN_MODEL_MS = 10 * 60_000
const NO_SUCH_ENDPOINT = [404, 405, 501]

interface Flight {
  facts: Promise<ModelFacts>
  controller: AbortController
  waiters: number
}

/** Looks up what a model can do, once for all the callers that want to know. */
export class ModelLookup {
  /** The least recently used comes first. */
  readonly #known = new Map<string, { facts: ModelFacts; until: number }>()
  readonly #flights = new Map<string, Flight>()

  constructor(private readonly lines: ConnectionPool) {}

  cached(upstream: Upstream, model: string): ModelFacts | undefined {
    const key = keyOf(upstream, model)
    const entry = this.#known.get(key)
    this.#known.delete(key)
    if (!entry || entry.until < performance.now()) return undefined
    this.#known.set(key, entry)
    return entry.facts
  }

  /** `signal` withdraws this caller alone. The last one to leave aborts the fetch. */
  lookUp(upstream: Upstream, model: string, signal: AbortSignal): Promise<ModelFacts> {
    const key = keyOf(upstream, model)
    const flight = this.#flights.get(key) ?? this.#launch(upstream, model)
    flight.waiters++
    signal.addEventListener('abort', () => {
      if (--flight.waiters > 0 || this.#flights.get(key) !== flight) return
      // The socket is closed within `abort`, so a replacement never runs beside it.
      flight.controller.abort()
      this.#flights.delete(key)
    })
    return flight.facts
  }

  #launch(upstream: Upstream, model: string): Flight {
    const key = keyOf(upstream, model)
    const controller = new AbortController()
    const facts = this.#fetch(upstream, model, controller.signal).finally(() => {
      if (this.#flights.get(key) === flight) this.#flights.delete(key)
    })
    const flight: Flight = { facts, controller, waiters: 0 }
    this.#flights.set(key, flight)
    return flight
  }

  async #fetch(upstream: Upstream, model: string, signal: AbortSignal): Promise<ModelFacts> {
    const { preflight } = PROTOCOLS[upstream.protocol]
    if (!preflight) return {}
    let facts: ModelFacts = {}
    try {
      const endpoint = preflight.path(model)
      const body = (await getJson(this.lines, upstream, { endpoint, maxBytes: MAX_BYTES, signal })) ?? {}
      if (!isObject(body)) throw violation('The reply is not a JSON object.')
      facts = preflight.read(body)
    } catch (error) {
      const { reason, message, facts: about } = asFault(error)
      if (!NO_SUCH_ENDPOINT.includes(about.status ?? 0)) throw new Fault(reason, `Model look-up: ${message}`, about)
    }
    const until = facts.maxTokens ? Number.POSITIVE_INFINITY : performance.now() + RETRY_UNKNOWN_MODEL_MS
    this.#known.set(keyOf(upstream, model), { facts, until })
    const [oldest] = this.#known.keys()
    if (oldest && this.#known.size > MAX_MODELS) this.#known.delete(oldest)
    return facts
  }
}

function keyOf(upstream: Upstream, model: string): string {
  return `${upstream.name}/${model}`
}
