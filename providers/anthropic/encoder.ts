import { eventFrame } from '../../sse/writer.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { EMPTY_CARRIER } from '../core/encoding/carrier-format.js'
import {
  type Block,
  clientsName,
  type Encoder,
  type EncoderOptions,
  type Finish,
  framePieces,
  type ReplyError,
  type ShownPart,
  type WireFormat,
} from '../core/encoding/encoder.js'
import { quote } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { MessagesEditor } from './pass-frames.js'
import { MessageAssembler } from './pass-reply.js'
import { STOP_REASONS } from './stop-reasons.js'

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  424: 'api_error',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
}

/** Claude Code leaves after about ten minutes of pings. The SDK's stream helper throws if `usage` is missing. */
const HEARTBEAT = event('message_delta', {
  delta: { stop_reason: null, stop_sequence: null },
  usage: { output_tokens: 0 },
})

class MessagesEncoder implements Encoder {
  #index = -1
  /** Each delta of the open block, up to its text. */
  #before = ''

  constructor(private readonly options: EncoderOptions) {}

  opening(usage?: Usage): string {
    return event('message_start', { message: this.#message([], null, usage) })
  }

  begin(part: ShownPart): string {
    const index = ++this.#index
    const [content_block, delta] = blockStart(part, this.options)
    this.#before = `event: content_block_delta\ndata: {"type":"content_block_delta","index":${index},"delta":{${delta}:`
    return event('content_block_start', { index, content_block })
  }

  append(text: string): string {
    return `${this.#before}${quote(text)}}}\n\n`
  }

  *close({ part, signature }: Block): Generator<string> {
    for (const citation of citationsOf(part) ?? []) yield* this.#delta({ type: 'citations_delta', citation })
    if (part.type === 'reasoning' && signature) yield* this.#delta({ type: 'signature_delta', signature })
    yield event('content_block_stop', { index: this.#index })
  }

  finish({ stop, usage }: Finish): string[] {
    const delta = { stop_reason: STOP_REASONS[stop], stop_sequence: null }
    return [event('message_delta', { delta, usage: toUsage(usage) }), event('message_stop')]
  }

  heartbeat(): string {
    return HEARTBEAT
  }

  error({ code, message }: ReplyError): string {
    return event('error', { error: { type: code ?? 'api_error', message } })
  }

  body(blocks: Block[], { stop, usage }: Finish): object {
    return this.#message(
      blocks.map((block) => wholeBlock(block, this.options)),
      STOP_REASONS[stop],
      usage,
    )
  }

  #delta(delta: object): Iterable<string> {
    return framePieces({ type: 'content_block_delta', index: this.#index, delta }, 'content_block_delta')
  }

  #message(content: object[], stop_reason: string | null, usage: Usage | undefined): object {
    const { id, model } = this.options
    const ending = { stop_reason, stop_sequence: null, usage: toUsage(usage) }
    return { id: `msg_${id}`, type: 'message', role: 'assistant', model, content, ...ending }
  }
}

function event(type: string, fields?: object): string {
  return eventFrame(type, JSON.stringify({ type, ...fields }))
}

/** The empty block, and the start of its deltas as JSON text. */
function blockStart(part: ShownPart, options: EncoderOptions): [object, string] {
  if (part.type === 'tool_call') {
    return [
      { type: 'tool_use', id: part.id, name: clientsName(part, options), input: {} },
      '"type":"input_json_delta","partial_json"',
    ]
  }
  if (part.type !== 'reasoning') return [{ type: 'text', text: '' }, '"type":"text_delta","text"']
  return [{ type: 'thinking', thinking: '', signature: '' }, '"type":"thinking_delta","thinking"']
}

function wholeBlock({ part, signature }: Block, options: EncoderOptions): object {
  if (part.type === 'reasoning') return { type: 'thinking', thinking: part.text, signature: signature ?? '' }
  if (part.type !== 'tool_call')
    return { type: 'text', text: 'text' in part ? part.text : '', citations: citationsOf(part) }
  return { type: 'tool_use', id: part.id, name: clientsName(part, options), input: new JsonSource(part.arguments) }
}

/** Anthropic would refuse these in a later request, so their `encrypted_index` marks them as lastword's. */
function citationsOf(part: ShownPart): object[] | undefined {
  if (part.type !== 'text') return undefined
  return part.citations?.map(({ url, title = null }) => ({
    type: 'web_search_result_location',
    url,
    title,
    cited_text: '',
    encrypted_index: EMPTY_CARRIER,
  }))
}

/** Here `input_tokens` leaves out the cache. Clients need both main counts, so one that is unknown is 0. */
function toUsage(usage: Usage | undefined): object {
  const { input_tokens: input, output_tokens: output, reasoning_tokens: thinking } = usage ?? {}
  const { cache_read_tokens: read = null, cache_write_tokens: written = null } = usage ?? {}
  return {
    input_tokens: Math.max(0, (input ?? 0) - (read ?? 0) - (written ?? 0)),
    cache_creation_input_tokens: written,
    cache_read_input_tokens: read,
    output_tokens: output ?? 0,
    output_tokens_details: thinking == null ? undefined : { thinking_tokens: thinking },
  }
}

function errorBody({ status, message }: ReplyError): object {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
  return { type: 'error', error: { type, message } }
}

export const messagesFormat: WireFormat = {
  encoder: (options) => new MessagesEncoder(options),
  errorBody,
  signedBlocks: 'reasoning',
  media: [],
  raisesOnDroppedCall: false,
  passing: { editor: () => new MessagesEditor(), assembler: (memory) => new MessageAssembler(memory) },
}
