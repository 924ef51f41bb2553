import { randomUUID } from 'node:crypto'

/** pi and opencode ask again, and may pay again, when an error's text has one of these. Every error names its call. */
const RETRIED_STATUS = /429|50\d|52\d/
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/

export function newCallId(): string {
  const id = randomUUID()
  return RETRIED_STATUS.test(id) ? newCallId() : id
}

/** SDKs show a call's id after a prefix of their API, such as `chatcmpl-`. */
export function callIdIn(shown: string): string {
  return UUID.exec(shown)?.[0] ?? shown
}
