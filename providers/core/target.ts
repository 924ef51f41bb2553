import type { ProtocolName } from './schema/events.js'
import type { Quirks } from './schema/quirks.js'
import type { Effort } from './schema/request.js'

/** What builders and decoders know about an upstream. It is plain data, so it can be sent to a worker thread. */
export interface Target {
  name: string
  protocol: ProtocolName
  /** Protocol, host and port: where replay data may return. */
  origin: string
  quirks: Quirks
  /** The output limit of the upstream's models. It replaces the look-up. */
  maxTokens?: number | undefined
  /** Every request asks for caching, unless it says `cache: false`. */
  cache: boolean
  /** The upstream can be asked about a model. Clouds cannot. */
  looksUp: boolean
  /** The cloud that serves the protocol, as a key of `PLATFORMS`. */
  platform?: string | undefined
}

/** What the look-up learnt about a model. */
export interface ModelFacts {
  maxTokens?: number
  /** How the model is best told to think. */
  thinking?: 'level' | 'budget' | 'none'
  takesBudget?: boolean
  canDisableThinking?: boolean
  /** The effort levels that the model takes. */
  efforts?: Effort[]
}
