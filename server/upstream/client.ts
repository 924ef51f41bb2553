import type { Semaphore } from '../../config/semaphore.js'
import type { Upstream } from '../../config/upstreams.js'
import { httpFault } from '../../providers/core/decoding/errors.js'
import { Fault, violation } from '../../providers/core/fault.js'
import { header } from '../../providers/core/headers.js'
import { isObject, tryParse } from '../../providers/core/json.js'
import type { MemoryAccount } from '../../providers/core/memory.js'
import { redact } from '../../providers/core/redact.js'
import type { ModelFacts } from '../../providers/core/target.js'
import { PROTOCOLS } from '../../providers/protocols.js'
import { Attempt } from './attempt.js'
import type { AttemptListener, AttemptOptions, Patience } from './attempt-types.js'
import { authorize, type CredentialSource } from './auth/credentials.js'
import { ModelLookup } from './model-lookup.js'
import { ConnectionPool } from './transport/connection-pool.js'
import type { Dial } from './transport/dial.js'
import type { Outgoing } from './transport/exchange.js'
import { type FetchOptions, fetchWhole, type WholeReply } from './transport/fetch-whole.js'

const MAX_FACTS_BYTES = 1 << 20
const MAX_LIST_BYTES = 16 << 20
/** A full batch of embeddings, written as decimals, is over 100 MB. The memory budget bounds them too. */
const MAX_FORWARDED_BYTES = 256 << 20
const NO_SUCH_ENDPOINT = [404, 405, 501]
const ACCEPT_JSON = { accept: 'application/json' }

/** All that is asked of one upstream, with the state that it needs: credentials, connections and known models. */
export class UpstreamClient {
  readonly pool: ConnectionPool
  readonly #models = new ModelLookup((model, options) => this.#fetchFacts(model, options))

  /** `places` is given where a login allows only a few calls at once, and may be renewed by another program. */
  constructor(
    readonly upstream: Upstream,
    dial: Dial,
    readonly credentials: CredentialSource,
    readonly places?: Semaphore,
  ) {
    this.pool = new ConnectionPool(dial, upstream)
  }

  /** Sends nothing yet. */
  attempt(options: AttemptOptions, listener: AttemptListener): Attempt {
    return new Attempt(this, options, listener)
  }

  cachedFacts(model: string): ModelFacts | undefined {
    return this.#models.cached(model)
  }

  /** Rejects with a `Fault` whose text is redacted, or with the signal's reason. */
  async lookUp(model: string, signal: AbortSignal, { credentialsMs, connectMs }: Patience = {}): Promise<ModelFacts> {
    // The time for connecting must not run while a key command waits for a login.
    if (connectMs !== undefined) await this.credentials.get(signal, credentialsMs)
    return this.#models.lookUp(model, signal, connectMs)
  }

  /** Gives `undefined` for an upstream that has no list of its models. */
  async listModels(signal: AbortSignal): Promise<string[] | undefined> {
    const { catalogue } = PROTOCOLS[this.upstream.protocol]
    if (!catalogue || this.upstream.platform) return undefined
    return catalogue.read(await this.#getJson(catalogue.path, { signal, maxBytes: MAX_LIST_BYTES }))
  }

  /** For counting and embeddings. An error's body has its keys redacted. Rejects with a `Fault`. */
  forward(request: Omit<Outgoing, 'url'>, signal: AbortSignal, memory: MemoryAccount): Promise<WholeReply> {
    return this.#fetch(request, { signal, memory, maxBytes: MAX_FORWARDED_BYTES })
  }

  async #fetchFacts(model: string, options: Omit<FetchOptions, 'maxBytes'>): Promise<ModelFacts> {
    const { lookUp } = PROTOCOLS[this.upstream.protocol]
    if (!lookUp || !this.upstream.looksUp) return {}
    try {
      const body = (await this.#getJson(lookUp.path(model), { ...options, maxBytes: MAX_FACTS_BYTES })) ?? {}
      if (!isObject(body)) throw violation('The reply is not a JSON object.')
      return lookUp.read(body)
    } catch (error) {
      if (!(error instanceof Fault) || error.reason === 'credentials') throw error
      if (NO_SUCH_ENDPOINT.includes(error.facts.status ?? 0)) return {}
      throw new Fault(error.reason, `Model look-up: ${error.message}`, error.facts)
    }
  }

  /** A web page, which servers send for paths that they lack, gives `undefined`. */
  async #getJson(endpoint: string, options: FetchOptions): Promise<unknown> {
    const { status, headers, body } = await this.#fetch({ endpoint, headers: {} }, options)
    const text = new TextDecoder().decode(body)
    if (status >= 300) throw httpFault(status, headers, text, Date.now())
    const json = tryParse(text)
    if (json !== undefined || header(headers, 'content-type')?.startsWith('text/html')) return json
    throw violation('The reply is not JSON.')
  }

  async #fetch(request: Omit<Outgoing, 'url'>, options: FetchOptions): Promise<WholeReply> {
    const credentials = await this.credentials.get(options.signal)
    const outgoing = authorize(this.upstream, credentials, {
      ...request,
      headers: { ...request.headers, ...ACCEPT_JSON },
    })
    Object.assign(outgoing.headers, await credentials.sign?.(outgoing))
    const reply = await fetchWhole(this.pool, outgoing, options)
    if (reply.status < 300) return reply
    this.credentials.answered?.(credentials, reply.status)
    return { ...reply, body: Buffer.from(redact(reply.body.toString(), credentials.secrets)) }
  }
}
