import type { StreamFacts } from './decoding/stream-facts.js'
import type { Fault } from './fault.js'
import type { Evidence, Usage, Verdict } from './schema/events.js'

/** Why reading stopped. */
export type Ending =
  /** lastword needed no more: the terminal arrived, a fault was found, or a wait after a finish ran out. */
  | { how: 'enough' }
  | { how: 'shutdown' }
  | { how: 'cancelled' }
  /** Nobody watched it end: the caller left, or a capture stops short. */
  | { how: 'unseen'; cause: string }
  /** `framed` is false for a body that only a closed connection delimits, where a reset looks the same. */
  | { how: 'ended'; framed: boolean }
  | { how: 'broken'; cause: string }

/** All that was observed about one attempt, apart from its content. */
export interface Findings {
  call: Pick<Verdict, 'id' | 'upstream' | 'model' | 'failovers'>
  facts: StreamFacts
  fault: Fault | null
  /** An error in the body that was no frame. */
  bareError: Fault | undefined
  ending: Ending
  sent: boolean
  status: number | null
  /** A call that the client would run has begun. */
  hasCall: boolean
  usage: Usage
  /** The reported output tokens equal the limit in the body that was sent. */
  isAtLimit: boolean
  provider: Verdict['provider']
  position: Pick<Evidence, 'bytes' | 'frames' | 'pending_bytes' | 'last_event'>
  /** Keys that the provider may have echoed. */
  secrets: readonly string[]
}

export const CALLER_LEFT: Ending = { how: 'unseen', cause: 'The caller left before the call ended.' }

export const ENOUGH: Ending = { how: 'enough' }
