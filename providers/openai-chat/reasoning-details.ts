import { Type } from '@sinclair/typebox'
import { packPart } from '../core/encoding/carrier-format.js'
import { type JsonObject, tryParse } from '../core/json.js'
import { invalid } from '../core/rejection.js'
import { Part } from '../core/schema/messages.js'
import { validator } from '../core/schema/validate.js'

/** Clients store these entries with their history, so this prefix and what follows it must stay readable. */
const PREFIX = 'lastword-v1:'

const validate = validator(Type.Array(Part), 'it', (problem) =>
  invalid(`reasoning_details has an entry from lastword that was changed: ${problem}`),
)

/**
 * Packs an answer's parts into the entry that OpenRouter clients send back. It needs all of them, since a signature
 * is valid only in its place. pi returns an entry only if its id is that of a tool call.
 */
export function packDetails(content: Part[]): JsonObject[] | undefined {
  if (!content.some((part) => part.replay)) return undefined
  const id = content.find((part) => part.type === 'tool_call')?.id
  const data = `${PREFIX}[${content.map(packPart).join()}]`
  return [{ type: 'reasoning.encrypted', id, data, format: 'unknown', index: 0 }]
}

/** The packed parts, if `details` has lastword's entry. */
export function unpackDetails(details: JsonObject[]): Part[] | undefined {
  for (const { data } of details) {
    if (typeof data === 'string' && data.startsWith(PREFIX)) return validate(tryParse(data.slice(PREFIX.length)))
  }
  return undefined
}
