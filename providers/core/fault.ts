import type { FailedReason, Layer } from './schema/events.js'

export interface FaultFacts {
  layer?: Layer
  /** Set when the status is not that of the generation request, as in a model look-up. */
  status?: number
  code?: string | null
  retryAfterMs?: number | null | undefined
  /** The provider's own words, kept apart from ours because they may hold content. */
  quote?: string | undefined
}

/** An explicit error, which makes a call `failed`. */
export class Fault extends Error {
  constructor(
    readonly reason: FailedReason,
    message: string,
    readonly facts: FaultFacts = {},
  ) {
    super(message)
  }
}

/** The upstream broke its own protocol. */
export function violation(message: string, layer: Layer = 'application'): Fault {
  return new Fault('protocol', message, { layer })
}

/** Anything thrown that is not a `Fault` is a bug of ours, and must not pass for a network failure. */
export function asFault(error: unknown): Fault {
  if (error instanceof Fault) return error
  return Object.assign(new Fault('internal', `A bug in lastword: ${String(error)}`), { cause: error })
}
