import { isUtf8 } from 'node:buffer'
import { messageOf } from '../config/error.js'
import { nestsDeeperThan } from '../providers/json.js'
import { invalid } from '../providers/rejection.js'

const MAX_DEPTH = 200

/** Throws a `Rejection`. */
export function parseBody(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw invalid('The body is not UTF-8 text')
  const text = bytes.toString().replace(/^\uFEFF/, '')
  if (nestsDeeperThan(MAX_DEPTH, text)) throw invalid(`The body nests more than ${MAX_DEPTH} levels deep`)
  try {
    return JSON.parse(text)
  } catch (error) {
    throw invalid(`The body is not JSON: ${messageOf(error)}`)
  }
}
