import { frameStart } from '../../../sse/writer.js'
import type { JudgedFrame } from '../decoding/decoding.js'
import type { JsonObject } from '../json.js'
import type { MemoryAccount } from '../memory.js'
import type { ShortReason, Usage, Verdict } from '../schema/events.js'
import type { MediaPart, Part } from '../schema/messages.js'
import { jsonPieces } from './json-pieces.js'
import type { Piece, ReplyOptions } from './reply.js'

/** A malformed tool call is no way to stop: it is sent as an error. */
export type ShortStop = Exclude<ShortReason, 'malformed_tool_call'>
export type StopReason = 'stop' | 'tool_calls' | ShortStop

/** A part that clients are shown. What the provider ran itself travels only as replay data. */
export type ShownPart = Exclude<Part, { type: 'opaque' }>

export interface Block {
  part: ShownPart
  /** For the field that clients hand back: `signature`, `encrypted_content` or `thoughtSignature`. */
  signature?: string | undefined
  /** The answer stopped short inside this block. */
  isCut?: boolean | undefined
}

export interface Finish {
  stop: StopReason
  usage: Usage
  /** The whole answer, for what a format sends last, such as citations. */
  content: Part[]
  /** Replay data that no block has carried. */
  signature?: string | undefined
  verdict?: Verdict
}

export interface ReplyError {
  /** The HTTP status that the error has, or would have had outside a stream. */
  status: number
  /** The provider's own code, or that of a rejection. */
  code: string | null
  message: string
  verdict?: Verdict
}

export interface EncoderOptions extends ReplyOptions {
  /** Goes after the format's prefix, such as `msg_`. */
  id: string
  model: string
  /** Epoch milliseconds. */
  createdAt: number
  /** Set on a route. The demo plays a provider, whose item ids must not be taken for lastword's. */
  marksItemIds?: boolean
  keepItem?(id: string, json: string): void
}

/**
 * Spells one answer in one wire format, and decides nothing. A stream is `opening`, then `begin`, `append`s and `close`
 * for one block after another, then `finish`. Each piece is a whole frame unless it is very large, and may be empty.
 */
export interface Encoder {
  /** `usage` is what is known before the answer. */
  opening(usage?: Usage): string
  /** The part's text or arguments are not read here. They come through `append`. */
  begin(part: ShownPart): string
  append(text: string): string
  close(block: Block): Iterable<string>
  finish(finish: Finish): Iterable<string>
  heartbeat(): string
  /** Ends a stream at any point, in a way that the format's SDKs raise. */
  error(error: ReplyError): string
  /** The reply without streaming, in place of all the above. Write it with `jsonPieces`. */
  body(blocks: Block[], finish: Finish): object
}

/** Edits the frames of one stream that is passed through. */
export interface FrameEditor {
  isOpening(json: JsonObject): boolean
  /** Whether the frame says how the answer ended. */
  isFinish(json: JsonObject): boolean
  /** What stands in for the upstream's opening, when the client has had another. */
  replaceOpening(frame: JudgedFrame): JudgedFrame[]
  /** The frames from the finish on, for a `completed` verdict. */
  whole(held: JudgedFrame[]): Iterable<Piece>
  /** The frames that were held, without their calls. The finish says `stop`, or is left out if an error follows. */
  short(held: JudgedFrame[], stop: ShortStop | undefined): Iterable<Piece>
}

/** Puts the frames of one stream together as a reply without streaming, with every field and digit that they had. */
export interface BodyAssembler {
  take(json: JsonObject, frame: JudgedFrame): void
  /** With `stop`, calls are left out and the finish says that it stopped short. */
  body(stop: ShortStop | undefined): object
}

export interface WireFormat {
  encoder(options: EncoderOptions): Encoder
  errorBody(error: ReplyError): object
  /** The blocks whose signatures this format's clients hand back. */
  signedBlocks: 'reasoning' | 'tool_call' | 'none'
  /** The generated media that an answer can hold. */
  media: MediaPart['type'][]
  /** Whether its agents would end in silence on a short answer whose call was dropped, and so need an error. */
  raisesOnDroppedCall: boolean
  /** Whether its streams end by repeating all text, so that the encoder keeps a copy. */
  repeatsText?: boolean
  /** Absent for a format that is always translated. */
  passing?: { editor(): FrameEditor; assembler(memory: MemoryAccount): BodyAssembler }
}

/** The name by which the client knows a call's tool. */
export function clientsName({ name }: { name: string }, { aliases }: ReplyOptions): string {
  return aliases?.get(name)?.name ?? name
}

/** One frame with a JSON value of any size. */
export function framePieces(value: object, event?: string): Iterable<string> {
  return jsonPieces(value, frameStart(event), '\n\n')
}
