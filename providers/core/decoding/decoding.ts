import type { JsonObject } from '../json.js'
import type { Usage } from '../schema/events.js'
import type { Quirks } from '../schema/quirks.js'
import type { AnswerBuilder } from './answer-builder.js'
import type { StreamFacts } from './stream-facts.js'

export interface Decoder {
  /** Takes a frame's JSON, and its text for the values whose digits must survive. Throws a `Fault`. */
  decode(json: JsonObject, text: string): void
  /** Takes `data: [DONE]`. */
  done?(): void
}

/** How an upstream's reply is read in one wire format. */
export interface Decoding {
  /** The event names that must be repeated in a frame's JSON `type`. Absent where frames have no types. */
  typedEvents?: RegExp
  mayOmitContentType?: boolean
  decoder(answer: AnswerBuilder, facts: StreamFacts, quirks: Quirks): Decoder
  usage(reported: JsonObject): Usage
}
