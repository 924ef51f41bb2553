import { type Static, type TProperties, Type } from '@sinclair/typebox'
import { SetupError } from '../../../config/error.js'
import { dig, tryParse } from '../../../providers/core/json.js'
import { FailedReason, Layer, ProtocolName } from '../../../providers/core/schema/events.js'
import { Dictionary, Nullable, Nullish, Tagged } from '../../../providers/core/schema/kit.js'
import { Quirks } from '../../../providers/core/schema/quirks.js'
import { validator } from '../../../providers/core/schema/validate.js'

/** Users keep these files. Entries may gain optional fields; any other change needs a new version and a reader for this one. */
export const CAPTURE_VERSION = 1

const { Literal, Optional } = Type
const text = Type.String()
const number = Type.Number()
const headers = Dictionary(text)

const Failover = Type.Object({
  upstream: text,
  model: text,
  reason: text,
  http_status: Nullable(number),
  provider_code: Nullable(text),
})

const Ending = Tagged('how', [
  Type.Object({ how: Literal('enough') }),
  Type.Object({ how: Literal('shutdown') }),
  Type.Object({ how: Literal('cancelled') }),
  Type.Object({ how: Literal('unseen'), cause: text }),
  Type.Object({ how: Literal('ended'), framed: Type.Boolean() }),
  Type.Object({ how: Literal('broken'), cause: text }),
  Type.Object({
    how: Literal('failed'),
    reason: FailedReason,
    message: text,
    layer: Optional(Layer),
    status: Optional(number),
    code: Nullish(text),
    retryAfterMs: Nullish(number),
  }),
])

/** `ms` counts from the latest request of the call `id`, which has one for each attempt. */
function Line<T extends string, P extends TProperties>(type: T, fields: P) {
  return Type.Object({ v: Literal(CAPTURE_VERSION), id: text, ms: number, type: Literal(type), ...fields })
}

const CaptureLine = Tagged('type', [
  Line('request', {
    time: text,
    // A quirk that the capture lacks takes its default, and one that has since gone is ignored.
    target: Type.Object({
      name: text,
      protocol: ProtocolName,
      origin: text,
      quirks: Type.Partial(Type.Object(Quirks.properties)),
    }),
    limits: Type.Object({ frameBytes: number, answerBytes: number }),
    model: text,
    failovers: Optional(Type.Array(Failover)),
    outputLimit: Optional(number),
    url: text,
    headers,
    body: text,
    /** The size of a body that the disk had no time for. */
    bodyLeftOut: Optional(number),
  }),
  Line('sent', {}),
  Line('response', { status: Type.Integer({ minimum: 200, maximum: 999 }), headers }),
  // `offset`, and the end's `sent`, `status` and `bytes`, show a reader where entries were lost.
  Line('chunk', { offset: number, base64: text }),
  Line('end', { sent: Optional(Type.Boolean()), status: Optional(number), bytes: number, ending: Ending }),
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
