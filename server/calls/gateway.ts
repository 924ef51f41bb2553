import { randomUUID } from 'node:crypto'
import type { Logger } from 'pino'
import type { Settings } from '../../config/settings.js'
import type { Upstream } from '../../config/upstreams.js'
import { readPrompt } from '../../providers/core/building/prompt.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Request } from '../../providers/core/schema/request.js'
import { DIALECTS } from '../../providers/dialects.js'
import type { CaptureFile } from '../observe/capture/capture-file.js'
import { Telemetry } from '../observe/telemetry.js'
import { CodexAuth } from '../upstream/auth/codex.js'
import { ModelLookup } from '../upstream/model-lookup.js'
import { ConnectionPool } from '../upstream/transport/connection-pool.js'
import type { Dial } from '../upstream/transport/dial.js'
import { Call, type Caller } from './call.js'
import { Roster } from './roster.js'

/** What all routes share: the upstreams, the open calls, and the books. */
export class Gateway {
  readonly lines: ConnectionPool
  readonly preflight: ModelLookup
  readonly telemetry: Telemetry
  draining = false
  readonly #calls = new Roster<Call>()
  readonly #subscriptions = new Map<Upstream, CodexAuth>()
  #onIdle: (() => void) | undefined

  constructor(
    readonly settings: Settings,
    log: Logger,
    dial: Dial,
    readonly recorder: CaptureFile | undefined,
  ) {
    this.lines = new ConnectionPool(dial)
    this.preflight = new ModelLookup(this.lines)
    this.telemetry = new Telemetry(log, () => this.#calls.size)
    for (const upstream of settings.upstreams.values()) {
      if (upstream.codex) this.#subscriptions.set(upstream, new CodexAuth(upstream, upstream.codex))
    }
  }

  /** Throws a `Rejection` if no call can be taken now. */
  checkRoom(): void {
    if (this.draining) throw new Rejection('draining', 'lastword is shutting down')
    if (this.#calls.size >= this.settings.limits.openCalls) {
      throw new Rejection('overloaded', `${this.#calls.size} calls are open, which is limits.open_calls`)
    }
  }

  /** Splits `<upstream>/<model>`. */
  route(name: string): { upstream: Upstream; model: string } {
    const { upstreams } = this.settings
    const slash = name.indexOf('/')
    const wanted = name.slice(0, slash)
    const upstream = upstreams.get(wanted)
    if (upstream) return { upstream, model: name.slice(slash + 1) }
    const known = [...upstreams.keys()].join(', ')
    const advice = `${howToAdd(wanted)} Known upstreams: ${known}`
    throw new Rejection('unknown_upstream', `There is no upstream "${wanted}". ${advice}`)
  }

  /** Starts a call, or throws a `Rejection`. It counts as open until `leave` is called on it. */
  open(request: Request, caller: Caller, traceparent?: string): Call {
    this.checkRoom()
    const { upstream, model } = this.route(request.model)
    const prompt = readPrompt(request, upstream, model)
    prompt.maxTokens ??= upstream.maxTokens
    const id = randomUUID()
    const record = { id, upstream: upstream.name, model, traceparent, startedAt: performance.now(), firstDeltaAt: null }
    const call = new Call(this, upstream, record, caller)
    call.begin(prompt)
    this.#calls.add(call)
    return call
  }

  subscription(upstream: Upstream): CodexAuth | undefined {
    return this.#subscriptions.get(upstream)
  }

  forget(call: Call): void {
    this.#calls.delete(call)
    if (this.#calls.size === 0) this.#onIdle?.()
  }

  /** Refuses new calls, and resolves when the last open one has left. */
  drain(): Promise<void> {
    this.draining = true
    return new Promise((resolve) => {
      this.#onIdle = resolve
      if (this.#calls.size === 0) resolve()
    })
  }

  interruptAll(): void {
    for (const call of this.#calls.list()) call.interrupt()
  }
}

function howToAdd(name: string): string {
  const variables = [DIALECTS[name]?.keyVariable, DIALECTS[name]?.urlVariable].filter(Boolean).join(' and ')
  return variables ? `Set ${variables} and restart, or add it to the config file.` : 'Add it to the config file.'
}
