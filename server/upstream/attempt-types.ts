import type { Place, Semaphore } from '../../config/semaphore.js'
import type { Upstream } from '../../config/upstreams.js'
import type { JudgedFrame } from '../../providers/core/decoding/decoding.js'
import type { Fault } from '../../providers/core/fault.js'
import type { Headers } from '../../providers/core/headers.js'
import type { MemoryAccount } from '../../providers/core/memory.js'
import type { Compiled } from '../../providers/core/reading/api.js'
import type { Delta, Failover, Verdict } from '../../providers/core/schema/events.js'
import type { Part } from '../../providers/core/schema/messages.js'
import type { CaptureFile } from '../observe/capture/capture-file.js'
import type { CredentialSource } from './auth/credentials.js'
import type { ConnectionPool } from './transport/connection-pool.js'

/** How long a target may take before anything is sent. Where a time is absent, there is no limit. */
export interface Patience {
  /** For a key command or a cloud's credential chain. */
  credentialsMs?: number
  /** From dialling until the request is sent. */
  connectMs?: number
}

export interface AttemptOptions extends Patience {
  id: string
  model: string
  failovers: Failover[]
  limits: { frameBytes: number; answerBytes: number }
  memory: MemoryAccount
  capture: CaptureFile | undefined
}

export type AttemptRequest = Pick<Compiled, 'body' | 'headers' | 'outputLimit' | 'passedThrough'>

/** Leave to try again with a renewed login. An attempt that is sent with it at once takes over the place. */
export interface Renewed {
  place: Place | undefined
}

export interface AttemptOutcome {
  verdict: Verdict
  fault: Fault | null
  upstreamError?: { contentType: string | undefined; body: Buffer } | undefined
  /** Set after a 401, if the login has changed since the request was sent. */
  renewed?: Renewed
}

export interface AttemptListener {
  head(status: number, headers: Headers, isStream: boolean): void
  delta(delta: Delta): void
  partEnd(index: number, part: Part): void
  judged(frame: JudgedFrame): void
  lateContent(): void
  /** Called exactly once. */
  ended(outcome: AttemptOutcome): void
}

/** What an attempt needs of its upstream's client. */
export interface AttemptResources {
  upstream: Upstream
  pool: ConnectionPool
  credentials: CredentialSource
  places?: Semaphore | undefined
}
