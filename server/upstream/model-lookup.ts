import type { ModelFacts } from '../../providers/core/target.js'
import { SharedTask } from './shared-task.js'
import { startConnectTimer } from './transport/connect-timer.js'

const MAX_MODELS = 1024
/** A 404 may mean a model that does not exist yet, so not knowing is remembered only for a while. */
const RETRY_UNKNOWN_MODEL_MS = 10 * 60_000

export type FetchFacts = (model: string, options: { signal: AbortSignal; onSent(): void }) => Promise<ModelFacts>

interface PendingLookup {
  task: SharedTask<ModelFacts>
  isSent(): boolean
}

/** Looks up what one upstream's models can do, once for all the callers that want to know. Errors are not cached. */
export class ModelLookup {
  /** The least recently used comes first. */
  readonly #known = new Map<string, { facts: ModelFacts; until: number }>()
  readonly #pending = new Map<string, PendingLookup>()

  constructor(private readonly fetchFacts: FetchFacts) {}

  cached(model: string): ModelFacts | undefined {
    const entry = this.#known.get(model)
    this.#known.delete(model)
    if (!entry || entry.until < performance.now()) return undefined
    this.#known.set(model, entry)
    return entry.facts
  }

  /** `signal` and `connectMs` withdraw this caller alone. The last one to leave aborts the fetch. */
  async lookUp(model: string, signal: AbortSignal, connectMs?: number): Promise<ModelFacts> {
    const known = this.cached(model)
    if (known) return known
    const { task, isSent } = this.#pending.get(model) ?? this.#start(model)
    if (connectMs === undefined) return task.join(signal)
    const late = new AbortController()
    const timer = startConnectTimer(connectMs, isSent, (fault) => late.abort(fault))
    return task.join(AbortSignal.any([signal, late.signal])).finally(() => clearTimeout(timer))
  }

  #start(model: string): PendingLookup {
    let isSent = false
    const onSent = (): void => {
      isSent = true
    }
    const task = new SharedTask(
      async (signal) => this.#remember(model, await this.fetchFacts(model, { signal, onSent })),
      () => this.#pending.delete(model),
    )
    const pending = { task, isSent: () => isSent }
    this.#pending.set(model, pending)
    return pending
  }

  #remember(model: string, facts: ModelFacts): ModelFacts {
    const until = facts.maxTokens ? Number.POSITIVE_INFINITY : performance.now() + RETRY_UNKNOWN_MODEL_MS
    this.#known.set(model, { facts, until })
    const [oldest] = this.#known.keys()
    if (oldest && this.#known.size > MAX_MODELS) this.#known.delete(oldest)
    return facts
  }
}
