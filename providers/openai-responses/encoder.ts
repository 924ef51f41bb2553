import { eventFrame } from '../../sse/writer.js'
import { StreamedText } from '../core/decoding/streamed-text.js'
import {
  type Block,
  type Encoder,
  type EncoderOptions,
  type Finish,
  framePieces,
  type ReplyError,
  type ShownPart,
  type WireFormat,
} from '../core/encoding/encoder.js'
import { shortStop } from '../core/encoding/endings.js'
import { jsonPieces } from '../core/encoding/json-pieces.js'
import { type JsonObject, quote } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { openaiErrorBody, verdictSummary } from '../openai-common/errors.js'
import { annotationsOf, type ItemKind, itemId, kindOf } from './encoder-items.js'
import { responsesEditor } from './pass-frames.js'
import { ResponseAssembler } from './pass-reply.js'
import { statusFields } from './stop-reasons.js'

/** The request's settings are not repeated, but SDKs that validate a response insist on these three. */
const BLANK_RESPONSE = {
  error: null,
  incomplete_details: null,
  output: [],
  usage: null,
  tools: [],
  tool_choice: 'auto',
  parallel_tool_calls: true,
}

interface OpenItem {
  kind: ItemKind
  text: StreamedText
  /** The fields by which an event names the item's text. */
  place: JsonObject
  /** Each delta up to its sequence number. Unset until the first, which also announces the entry that holds the text. */
  deltaStart?: string
}

class ResponsesEncoder implements Encoder {
  readonly #output: JsonObject[] = []
  #open!: OpenItem
  /** The opening has 0 and 1, also when an earlier target's encoder wrote it. */
  #sequence = 2

  constructor(private readonly options: EncoderOptions) {}

  opening(): string {
    const fields = { response: this.#response({ status: 'in_progress' }) }
    return event('response.created', 0, fields) + event('response.in_progress', 1, fields)
  }

  begin(part: ShownPart): string {
    const kind = kindOf(part, this.options.aliases)
    const output_index = this.#output.length
    const item = this.#item(kind, undefined, { part })
    const place = { item_id: item.id, output_index, ...kind.events?.place }
    this.#open = { kind, place, text: new StreamedText(() => {}) }
    return event('response.output_item.added', this.#sequence++, { output_index, item })
  }

  append(text: string): string {
    this.#open.text.append(text)
    return this.#open.kind.events?.convert ? '' : this.#delta(text)
  }

  *close(block: Block): Generator<string> {
    const { kind, place } = this.#open
    const { events } = kind
    const text = events?.convert?.(this.#open.text.text) ?? this.#open.text.text
    if (events?.convert && text) yield this.#delta(text)
    if (events && text) {
      for (const [annotation_index, annotation] of annotationsOf(block).entries()) {
        yield* this.#frame('output_text.annotation.added', { ...place, annotation_index, annotation })
      }
      yield* this.#frame(`${events.name}.done`, { ...place, [events.field]: text })
      if (events.entry)
        yield* this.#frame(`${events.entry.name}.done`, { ...place, part: events.entry.of(text, block) })
    }
    const item = this.#item(kind, text, block)
    yield* this.#frame('output_item.done', { output_index: this.#output.push(item) - 1, item })
  }

  finish(finish: Finish): Iterable<string> {
    const response = this.#finished(finish)
    return this.#frame(String(response.status), { response })
  }

  /** Codex is not kept waiting by comments, and `response.in_progress` would empty the SDK's copy of the output. */
  heartbeat(): string {
    return event('keepalive', this.#sequence - 1, {})
  }

  /** Codex reads the error inside the response, and the `openai` package raises only on one at the top level. */
  error({ code, message, verdict }: ReplyError): string {
    const error = { code: code ?? 'server_error', message }
    return event('response.failed', this.#sequence++, {
      response: this.#response({ status: 'failed', error }),
      error: { type: error.code, ...error, param: null },
      lastword: verdict && verdictSummary(verdict),
    })
  }

  body(blocks: Block[], finish: Finish): object {
    for (const block of blocks) {
      const { part } = block
      const kind = kindOf(part, this.options.aliases)
      const text = part.type === 'tool_call' ? part.arguments : 'text' in part ? part.text : ''
      this.#output.push(this.#item(kind, kind.events?.convert?.(text) ?? text, block))
    }
    return this.#finished(finish)
  }

  #delta(text: string): string {
    const open = this.#open
    const announcement = open.deltaStart === undefined ? this.#announce(open) : ''
    return `${announcement}${open.deltaStart}${this.#sequence++},"delta":${quote(text)}}\n\n`
  }

  #announce(open: OpenItem): string {
    const { name, entry } = open.kind.events ?? {}
    const type = `response.${name}.delta`
    open.deltaStart = `event: ${type}\ndata: ${JSON.stringify({ type, ...open.place }).slice(0, -1)},"sequence_number":`
    return entry ? event(`response.${entry.name}.added`, this.#sequence++, { ...open.place, part: entry.of('') }) : ''
  }

  #frame(name: string, fields: object): Iterable<string> {
    const type = `response.${name}`
    return framePieces({ type, sequence_number: this.#sequence++, ...fields }, type)
  }

  #item(kind: ItemKind, text: string | undefined, block: Block): JsonObject {
    const progress = text === undefined ? 'in_progress' : block.isCut ? 'incomplete' : 'completed'
    // The API refuses a `status` on reasoning that is sent back to it.
    const status = block.part.type === 'reasoning' ? undefined : progress
    return { id: itemId(kind, this.options, this.#output.length), status, ...kind.fields(text, block) }
  }

  #finished({ stop, usage }: Finish): JsonObject {
    const { store, keepItem } = this.options
    if (store) for (const item of this.#output) keepItem?.(String(item.id), [...jsonPieces(item)].join(''))
    return this.#response({ ...statusFields(shortStop(stop)), output: this.#output, usage: toUsage(usage) })
  }

  #response(fields: JsonObject): JsonObject {
    const { id, createdAt, model } = this.options
    const identity = { id: `resp_${id}`, object: 'response', created_at: Math.floor(createdAt / 1000), model }
    return { ...identity, ...BLANK_RESPONSE, ...fields }
  }
}

function event(type: string, sequence_number: number, fields: object): string {
  return eventFrame(type, JSON.stringify({ type, sequence_number, ...fields }))
}

/** Codex asks for a whole answer again if a count is missing, so one that is unknown is 0. */
function toUsage(usage: Usage): object {
  const input_tokens = usage.input_tokens ?? 0
  const output_tokens = usage.output_tokens ?? 0
  return {
    input_tokens,
    input_tokens_details: {
      cached_tokens: usage.cache_read_tokens ?? 0,
      cache_write_tokens: usage.cache_write_tokens ?? 0,
    },
    output_tokens,
    output_tokens_details: { reasoning_tokens: usage.reasoning_tokens ?? 0 },
    total_tokens: input_tokens + output_tokens,
  }
}

export const responsesFormat: WireFormat = {
  encoder: (options) => new ResponsesEncoder(options),
  errorBody: openaiErrorBody,
  signedBlocks: 'reasoning',
  media: ['image'],
  raisesOnDroppedCall: false,
  repeatsText: true,
  passing: { editor: () => responsesEditor, assembler: (memory) => new ResponseAssembler(memory) },
}
