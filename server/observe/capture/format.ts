import { type Static, type TProperties, Type } from '@sinclair/typebox'
import { SetupError } from '../../../config/error.js'
import { dig, tryParse } from '../../../providers/core/json.js'
import { FailedReason, Layer, ProtocolName } from '../../../providers/core/schema/events.js'
import { Dictionary, Tagged } from '../../../providers/core/schema/kit.js'
import { Quirks } from '../../../providers/core/schema/quirks.js'
import { validator } from '../../../providers/core/schema/validate.js'

/** Users keep these files. A change to the entries needs a new version, and a reader for the old one. */
export const CAPTURE_VERSION = 1

const { Literal } = Type
const text = Type.String()
const number = Type.Number()
const headers = Dictionary(text)

const Ending = Tagged('how', [
  Type.Object({ how: Literal('enough') }),
  Type.Object({ how: Literal('shutdown') }),
  Type.Object({ how: Literal('unseen'), cause: text }),
  Type.Object({ how: Literal('ended'), framed: Type.Boolean() }),
  Type.Object({ how: Literal('broken'), cause: text }),
  Type.Object({ how: Literal('failed'), reason: FailedReason, message: text, layer: Type.Optional(Layer) }),
])

/** `ms` counts from the request of the call `id`. */
function Line<T extends string, P extends TProperties>(type: T, fields: P) {
  return Type.Object({ v: Literal(CAPTURE_VERSION), id: text, ms: number, type: Literal(type), ...fields })
}

const CaptureLine = Tagged('type', [
  Line('request', {
    time: text,
    // Quirks that a later release adds take their defaults.
    target: Type.Object({ name: text, protocol: ProtocolName, origin: text, quirks: Type.Partial(Quirks) }),
    limits: Type.Object({ frameBytes: number, answerBytes: number }),
    model: text,
    url: text,
    headers,
    body: text,
  }),
  Line('sent', {}),
  Line('response', { status: Type.Integer({ minimum: 200, maximum: 999 }), headers }),
  // `offset` and `bytes` show a reader where entries were lost.
  Line('chunk', { offset: number, base64: text }),
  Line('end', { bytes: number, ending: Ending }),
])

export type CapturedEnding = Static<typeof Ending>
export type CaptureLine = Static<typeof CaptureLine>

type WithoutStamp<T> = T extends unknown ? Omit<T, 'v' | 'id' | 'ms'> : never
export type Entry = WithoutStamp<CaptureLine>

const validate = validator(CaptureLine, 'the line', (problem) => new Error(problem))

/** Returns `undefined` for a line that is torn or damaged. */
export function readCaptureLine(line: string): CaptureLine | undefined {
  const json = tryParse(line)
  const version = dig(json, 'v')
  if (typeof version === 'number' && version > CAPTURE_VERSION) {
    throw new SetupError(`this capture has format version ${version}, which needs a newer lastword`)
  }
  try {
    return validate(json)
  } catch {
    return undefined
  }
}
