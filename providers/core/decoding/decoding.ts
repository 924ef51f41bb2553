import type { Framing } from '../../../sse/framing.js'
import type { JsonObject } from '../json.js'
import type { Usage } from '../schema/events.js'
import type { Quirks } from '../schema/quirks.js'
import type { AnswerBuilder } from './answer-builder.js'
import type { StreamFacts } from './stream-facts.js'

export interface Decoder {
  /** Takes a frame's JSON, its text for the values whose digits must survive, and its name. Throws a `Fault`. */
  decode(json: JsonObject, text: string, event: string): void
  /** Takes `data: [DONE]`. */
  done?(): void
  /** The stop stands, and nothing more will come. Throws a `Fault` for what the stream still owes. */
  finish?(): void
  /** The output items that the last frame was about, where only the decoder can tell. They serve as keys alone. */
  itemsOfFrame?(): readonly object[]
}

/** How an upstream's reply is read in one wire format. */
export interface Decoding {
  framing: Framing
  /** The event names that must be repeated in a frame's JSON `type`. Absent where frames have no types. */
  typedEvents?: RegExp
  mayOmitContentType?: boolean
  decoder(answer: AnswerBuilder, facts: StreamFacts, quirks: Quirks): Decoder
  usage(reported: JsonObject): Usage
  /** The output tokens that the limit applies to, where those are not all of them. */
  limitedTokens?(reported: JsonObject): number | null
  /** The output limit in a request body. */
  outputLimit(body: JsonObject): number | undefined
  /** Whether a frame of a saved stream shows that it has this format. */
  recognizes(json: JsonObject, event: string): boolean
}

/** A whole block of the upstream's bytes in which no fault was found. */
export interface JudgedFrame {
  /** The block as it came. */
  bytes: Buffer
  /** Empty for a comment or a blank line. */
  data: string
  json: JsonObject | undefined
  /** A call that the client runs has begun, in this frame or before. */
  hasCall: boolean
  /** See `Decoder.itemsOfFrame`. */
  items?: readonly object[] | undefined
}
