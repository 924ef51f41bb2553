import { Fault } from '../../providers/core/fault.js'
import type { Compiled } from '../../providers/core/reading/api.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { ModelFacts } from '../../providers/core/target.js'
import type { Patience } from '../upstream/attempt-types.js'
import type { UpstreamClient } from '../upstream/client.js'
import type { Ticket } from './admission.js'
import type { HeldRequest } from './compiler.js'

/** For a target that has another after it. Credentials get longer, since they may wait for a person to log in. */
const BEFORE_FAILOVER: Patience = { credentialsMs: 60_000, connectMs: 10_000 }

export interface CallTarget {
  /** `<upstream>/<model>`. */
  name: string
  client: UpstreamClient
  model: string
}

/** A target whose turn has come, with the request in its words. */
export interface NextTarget {
  target: CallTarget
  compiled: Compiled
}

/** The targets that a call has not tried yet, and the request that it holds for them. */
export class TargetQueue {
  constructor(
    private readonly targets: CallTarget[],
    private readonly request: HeldRequest,
    private readonly ticket: Ticket,
  ) {}

  get hasMore(): boolean {
    return !this.request.isReleased && this.targets.length > 0
  }

  get patience(): Patience {
    return this.hasMore ? BEFORE_FAILOVER : {}
  }

  /** Passes over the targets that cannot express the request. If none can, it throws the first one's `Rejection`. */
  async next(): Promise<NextTarget> {
    let refusal: unknown
    for (let target = this.targets.shift(); target; target = this.targets.shift()) {
      try {
        return { target, compiled: await this.#compile(target, target.client.cachedFacts(target.model)) }
      } catch (error) {
        if (!(error instanceof Rejection)) throw error
        refusal ??= error
      }
    }
    throw refusal
  }

  /** Compiles the request again, once the model has been looked up. Throws a `Fault`. */
  async compileWithFacts(target: CallTarget, signal: AbortSignal): Promise<Compiled> {
    const facts = await target.client.lookUp(target.model, signal, this.patience)
    try {
      return await this.#compile(target, facts)
    } catch (error) {
      throw error instanceof Rejection ? new Fault('limit', error.message) : error
    }
  }

  /** No other target will be tried, so the prompt need not stay in memory while the answer streams. */
  release(): void {
    this.request.release()
    this.ticket.releaseRequest()
  }

  #compile({ client, model }: CallTarget, facts: ModelFacts | undefined): Compiled | Promise<Compiled> {
    return this.request.compile({ target: client.upstream, model }, facts)
  }
}
