import { type Caller, mayUseModel } from '../../config/callers.js'
import { splitTarget, targetsOf } from '../../config/models.js'
import type { Settings } from '../../config/settings.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { UpstreamClient } from '../upstream/client.js'
import type { CallTarget } from './target-queue.js'

/** The settings with their upstreams' clients. A reload makes a new one, and open calls keep theirs. */
export class Setup {
  constructor(
    readonly settings: Settings,
    readonly clients: ReadonlyMap<string, UpstreamClient>,
  ) {}

  /** The targets of a model's name, in the order of the config file. Throws a `Rejection`. */
  targetsFor(caller: Caller, requested: string, bareUpstream: string | undefined): CallTarget[] {
    if (!mayUseModel(caller, requested)) {
      const allowed = caller.models?.join(', ') || 'none'
      throw new Rejection('forbidden', `The caller "${caller.name}" may not use this model. Its models: ${allowed}`)
    }
    return targetsOf(requested, this.settings, bareUpstream).flatMap((name) => {
      const { upstream, model } = splitTarget(name)
      const client = this.clients.get(upstream)
      return client ? { name, client, model } : []
    })
  }
}
