/** A mistake that the user can fix. It is shown as one message, without a stack trace. */
export class SetupError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
