import { Type } from '@sinclair/typebox'
import { tryParse } from '../json.js'
import { invalid } from '../rejection.js'
import { Part } from '../schema/messages.js'
import { validator } from '../schema/validate.js'

/*
 * A carrier is the text that lastword puts in a `signature`, an `encrypted_content` or a `thoughtSignature`, which
 * clients hand back unchanged. Clients store it with their history, so this form must stay readable. It is base64,
 * which Gemini's clients insist on, of the prefix and then `{"replaces": n, "parts": […]}`. The carriers of one answer,
 * joined, give its parts in order, and `replaces` takes back the last n parts of the carriers before it.
 */
const PREFIX = 'lastword-v2:'
/** Nine bytes make twelve whole characters of base64, so every version begins with these. */
const CARRIER_START = Buffer.from('lastword-').toString('base64')
/** What to search a request for. Node finds a short text with a rare first letter many times as fast as the whole start. */
export const CARRIER_MARK = CARRIER_START.slice(1, 8)

const validate = validator(
  Type.Object({ replaces: Type.Integer({ minimum: 0 }), parts: Type.Array(Part) }),
  'it',
  (problem) => invalid(`A signature that lastword made has been changed, or is from a newer version: ${problem}`),
)

/** Marks a block as made by lastword, and carries nothing. */
export const EMPTY_CARRIER = toCarrier(0, [])

/** Whether lastword made this signature. No provider would accept it, nor the reasoning block that has it. */
export function isCarrier(carrier: unknown): carrier is string {
  return typeof carrier === 'string' && carrier.startsWith(CARRIER_START)
}

export function toCarrier(replaces: number, packedParts: string[]): string {
  return Buffer.from(`${PREFIX}{"replaces":${replaces},"parts":[${packedParts.join()}]}`).toString('base64')
}

/** Throws a `Rejection` if the carrier was changed. */
export function fromCarrier(carrier: string): { replaces: number; parts: Part[] } {
  const text = Buffer.from(carrier, 'base64').toString()
  return validate(text.startsWith(PREFIX) ? tryParse(text.slice(PREFIX.length)) : undefined)
}

/** A part as JSON text. A call's arguments are left out, because the client returns those itself. */
export function packPart(part: Part): string {
  return JSON.stringify(part.type === 'tool_call' ? { ...part, arguments: '' } : part)
}
