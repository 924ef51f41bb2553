import { type Static, type TSchema, Type } from '@sinclair/typebox'
import { AnyObject, Closed, Nullable, Words } from './kit.js'
import { Answer } from './messages.js'

export const ProtocolName = Words([
  'openai-chat',
  'openai-responses',
  'codex',
  'anthropic',
  'gemini',
  'bedrock-converse',
])

const word = Nullable(Type.String())
const count = Nullable(Type.Integer())
const part = Type.Integer({ description: 'The index in the final content.' })

function Delta<T extends string>(type: T, description: string) {
  return Closed({ type: Type.Literal(type), part, text: Type.String({ minLength: 1 }) }, description)
}

export const Usage = Closed(
  {
    input_tokens: count,
    output_tokens: count,
    cache_read_tokens: count,
    cache_write_tokens: count,
    reasoning_tokens: count,
  },
  'Input includes the cache, and output includes reasoning. A count that was not reported is null.',
)

export const Layer = Words(['transport', 'sse', 'application'], 'Where the first problem was.')

export const Evidence = Closed({
  request_sent: Type.Boolean({ description: '`false` proves that the provider never saw the generation request.' }),
  frame_complete: Type.Boolean({ description: 'Reading stopped on a frame boundary.' }),
  terminal: Type.Boolean({ description: 'Terminal evidence arrived. An error in the stream counts.' }),
  accounting: Type.Boolean({ description: 'The final usage arrived.' }),
  body: Nullable(Words(['ended', 'broken', 'open'], 'How the HTTP body stood. Null without a response.')),
  layer: Nullable(Layer),
  bytes: Type.Integer({ description: 'Decoded body bytes read.' }),
  frames: Type.Integer({ description: 'Data frames handled.' }),
  pending_bytes: Type.Integer({ description: 'Bytes since the last blank line.' }),
  last_event: word,
})

export const Failure = Closed({ http_status: count, provider_code: word, retry_after_ms: count, detail: Type.String() })

export const FailedReason = Words(['unreachable', 'http', 'provider', 'protocol', 'credentials', 'limit', 'internal'])

export const Failover = Closed(
  { upstream: Type.String(), model: Type.String(), reason: Type.String(), http_status: count, provider_code: word },
  'A target that failed with nothing generated, so that the next one was tried.',
)

const Provider = Closed({
  id: word,
  model: word,
  request_id: word,
  usage: Nullable(AnyObject()),
  details: Type.Optional(AnyObject('What else the provider said about the ending, under its own field names.')),
})

function VerdictFields<T extends string, R extends TSchema>(type: T, reason: R) {
  return {
    type: Type.Literal(type),
    id: Type.String(),
    reason,
    upstream: Type.String(),
    model: Type.String(),
    failovers: Type.Array(Failover),
    provider_reason: word,
    usage: Usage,
    provider: Provider,
    evidence: Evidence,
  }
}

const ShortReason = Words(['length', 'content_filter', 'refusal', 'pause', 'malformed_tool_call', 'other'])
const InterruptedReason = Words(['eof', 'transport', 'shutdown', 'cancelled'])

export const VERDICTS = {
  completed: Closed(
    { ...VerdictFields('completed', Words(['stop', 'tool_calls'])), message: Answer },
    'The provider said that it finished.',
  ),
  incomplete: Closed(
    { ...VerdictFields('incomplete', ShortReason), partial: Answer },
    'The provider said that it stopped short.',
  ),
  failed: Closed(
    { ...VerdictFields('failed', FailedReason), partial: Answer, failure: Failure },
    'There is an explicit error.',
  ),
  interrupted: Closed(
    { ...VerdictFields('interrupted', InterruptedReason), partial: Answer, failure: Failure },
    'The outcome is unknown, so a retry may bill twice.',
  ),
}

const DELTAS = {
  text: Delta('text', 'More text.'),
  reasoning: Delta('reasoning', 'More reasoning.'),
  refusal: Delta('refusal', 'More of a typed refusal.'),
  tool_call: Closed(
    { type: Type.Literal('tool_call'), part, id: Type.String(), name: Type.String() },
    'A tool call begins. Run it only after `completed`.',
  ),
  tool_arguments: Delta('tool_arguments', "More of a tool call's arguments."),
}

export const EVENTS = {
  start: Closed(
    {
      type: Type.Literal('start'),
      id: Type.String(),
      upstream: Type.String(),
      protocol: ProtocolName,
      model: Type.String(),
    },
    'The request is accepted. Sent at once, before the upstream answers.',
  ),
  heartbeat: Closed(
    { type: Type.Literal('heartbeat'), elapsed_ms: Type.Integer() },
    'Sent after a silence, so that the caller does not time out.',
  ),
  failover: Closed(
    { type: Type.Literal('failover'), upstream: Type.String(), protocol: ProtocolName, model: Type.String() },
    'The last target failed with nothing generated, and this one is tried next.',
  ),
  ...DELTAS,
  ...VERDICTS,
}

export type ProtocolName = Static<typeof ProtocolName>
export type Usage = Static<typeof Usage>
export type Layer = Static<typeof Layer>
export type Evidence = Static<typeof Evidence>
export type Failure = Static<typeof Failure>
export type ShortReason = Static<typeof ShortReason>
export type FailedReason = Static<typeof FailedReason>
export type InterruptedReason = Static<typeof InterruptedReason>
export type Failover = Static<typeof Failover>
export type Start = Static<typeof EVENTS.start>
export type Delta = Static<(typeof DELTAS)[keyof typeof DELTAS]>
export type Verdict = Static<(typeof VERDICTS)[keyof typeof VERDICTS]>
export type Event = Static<(typeof EVENTS)[keyof typeof EVENTS]>
