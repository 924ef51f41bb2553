export const REJECTION_STATUS = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  unknown_upstream: 404,
  gone: 410,
  too_large: 413,
  key_reused: 422,
  upgrade_refused: 426,
  too_many_calls: 429,
  internal: 500,
  upstream_failed: 502,
  overloaded: 503,
  draining: 503,
  unavailable: 503,
} as const

export type RejectionCode = keyof typeof REJECTION_STATUS

/** A request that lastword turns away. No upstream has been called. */
export class Rejection extends Error {
  constructor(
    readonly code: RejectionCode,
    message: string,
  ) {
    super(message)
  }
}

export function invalid(message: string): Rejection {
  return new Rejection('invalid_request', message)
}
