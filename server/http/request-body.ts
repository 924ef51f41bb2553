import { messageOf } from '../../config/error.js'
import { excessOf } from '../../providers/core/json.js'
import { invalid } from '../../providers/core/rejection.js'

const MAX_DEPTH = 200
/** It drops a BOM. */
const UTF8 = new TextDecoder('utf-8', { fatal: true })

/** Throws a `Rejection`. */
export function parseBody(bytes: Buffer): unknown {
  const text = attempt(() => UTF8.decode(bytes), 'UTF-8 text')
  const excess = excessOf(text, MAX_DEPTH)
  if (excess) throw invalid(`The body ${excess}`)
  return attempt(() => JSON.parse(text), 'JSON')
}

function attempt<T>(read: () => T, expected: string): T {
  try {
    return read()
  } catch (error) {
    throw invalid(`The body is not ${expected}: ${messageOf(error)}`)
  }
}
