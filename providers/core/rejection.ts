export const REJECTION_STATUS = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  unknown_upstream: 404,
  too_large: 413,
  internal: 500,
  overloaded: 503,
  draining: 503,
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
