import { converseFormat } from '../../providers/bedrock-converse/encoder.js'
import type {
  Block,
  EncoderOptions,
  Finish,
  ReplyError,
  ShownPart,
  WireFormat,
} from '../../providers/core/encoding/encoder.js'
import type { Piece } from '../../providers/core/encoding/reply.js'
import type { ProtocolName } from '../../providers/core/schema/events.js'
import { WIRE_FORMATS } from '../../providers/replies.js'

/** What the demo uses of an `Encoder`. Here a piece may also be binary. */
interface ScriptEncoder {
  opening(usage: Finish['usage']): Piece
  begin(part: ShownPart): Piece
  append(text: string): Piece
  close(block: Block): Iterable<Piece>
  finish(finish: Finish): Iterable<Piece>
  error(error: ReplyError): Piece
  body(blocks: Block[], finish: Finish): object
}

interface DemoFormat extends Pick<WireFormat, 'errorBody' | 'signedBlocks'> {
  encoder(options: EncoderOptions): ScriptEncoder
  errorHeaders?(error: ReplyError): Record<string, string>
  /** Matches the path. Where the groups `model` and `stream` are absent, the body has fields of those names. */
  endpoint: RegExp
  /** The usage has a frame of its own, after the one that says why the model stopped. */
  usageFollowsStop?: boolean
}

/** Codex has the wire format of Responses. */
export type WireName = Exclude<ProtocolName, 'codex'>

export const DEMO_FORMATS: Record<WireName, DemoFormat> = {
  'openai-chat': { ...WIRE_FORMATS['openai-chat'], endpoint: /\/chat\/completions$/, usageFollowsStop: true },
  'openai-responses': { ...WIRE_FORMATS['openai-responses'], endpoint: /\/responses$/ },
  anthropic: { ...WIRE_FORMATS.anthropic, endpoint: /\/messages$/ },
  gemini: { ...WIRE_FORMATS.gemini, endpoint: /\/models\/(?<model>[^/]*):(?:(?<stream>streamG)|g)enerateContent$/ },
  'bedrock-converse': {
    ...converseFormat,
    endpoint: /\/model\/(?<model>[^/]*)\/converse(?<stream>-stream)?$/,
    usageFollowsStop: true,
  },
}

export const WIRE_NAMES = Object.keys(DEMO_FORMATS) as WireName[]

export function wireNameOf(url: string): WireName | undefined {
  const [path = ''] = url.split('?')
  return WIRE_NAMES.find((name) => DEMO_FORMATS[name].endpoint.test(path))
}
