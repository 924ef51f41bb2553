import { dataFrame } from '../../sse/writer.js'
import { splitDataUrl } from '../core/data-url.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { allCitations } from '../core/encoding/citations.js'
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
import { isObjectText, quote } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { geminiEditor } from './pass-frames.js'
import { GeminiAssembler } from './pass-reply.js'
import { FINISH_REASONS } from './stop-reasons.js'

const ERROR_STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  408: 'DEADLINE_EXCEEDED',
  424: 'ABORTED',
  429: 'RESOURCE_EXHAUSTED',
  500: 'INTERNAL',
  504: 'DEADLINE_EXCEEDED',
}

const TEXT_START = 'data: {"candidates":[{"content":{"role":"model","parts":[{"text":'

class GeminiEncoder implements Encoder {
  readonly #identity: object
  /** Each frame after its one part. */
  readonly #frameEnd: string
  /** What follows each delta's text in the open block. A call has no deltas here, since it must be sent whole. */
  #after: string | undefined

  constructor(private readonly options: EncoderOptions) {
    this.#identity = { modelVersion: options.model, responseId: options.id }
    this.#frameEnd = `]},"index":0}],${JSON.stringify(this.#identity).slice(1)}\n\n`
  }

  opening(): string {
    return ''
  }

  begin({ type }: ShownPart): string {
    this.#after =
      type === 'tool_call' ? undefined : `${type === 'reasoning' ? ',"thought":true' : ''}}${this.#frameEnd}`
    return ''
  }

  append(text: string): string {
    return this.#after === undefined ? '' : TEXT_START + quote(text) + this.#after
  }

  close(block: Block): Iterable<string> {
    const { part, signature } = block
    if (part.type === 'tool_call' && !isObjectText(part.arguments)) return []
    if (!('text' in part)) return framePieces(this.#response([this.#part(block)]))
    return signature ? framePieces(this.#response([this.#part({ part: { ...part, text: '' }, signature })])) : []
  }

  /** The SDK's `chats` drops the whole turn if any chunk has no part. */
  finish(finish: Finish): Iterable<string> {
    return framePieces(this.#response([{ text: '', thoughtSignature: finish.signature }], finish))
  }

  /** A comment would jam Gemini CLI's parser, and an empty object would make the SDK's `chats` drop the turn. */
  heartbeat(): string {
    return '\n\n'
  }

  /** The SDK raises on the first frame. Gemini CLI passes over that, and stops only at a frame that is not JSON. */
  error(error: ReplyError): string {
    return dataFrame(JSON.stringify(errorBody(error))) + dataFrame(error.message)
  }

  body(blocks: Block[], finish: Finish): object {
    const { signature } = finish
    const last = blocks.at(-1)
    // Clients drop thoughts and empty parts, and their signatures with them.
    const signsLast = last !== undefined && last.part.type !== 'reasoning' && !last.signature
    const parts = (signsLast ? blocks.with(-1, { ...last, signature }) : blocks).map((block) => this.#part(block))
    if (!signsLast && (signature || !last)) parts.push({ text: '', thoughtSignature: signature })
    return this.#response(parts, finish)
  }

  #part({ part, signature: thoughtSignature }: Block): object {
    if ('text' in part) return { text: part.text, thought: part.type === 'reasoning' || undefined, thoughtSignature }
    if (part.type === 'tool_call') {
      const name = clientsName(part, this.options)
      return { functionCall: { id: part.id, name, args: new JsonSource(part.arguments) }, thoughtSignature }
    }
    const inlineData = splitDataUrl(part.url)
    return { ...(inlineData ? { inlineData } : { fileData: { fileUri: part.url } }), thoughtSignature }
  }

  #response(parts: object[], finish?: Finish): object {
    const groundingChunks = allCitations(finish?.content ?? []).map(({ url, title }) => ({ web: { uri: url, title } }))
    const candidate = {
      content: { role: 'model', parts },
      finishReason: finish && FINISH_REASONS[finish.stop],
      index: 0,
      groundingMetadata: groundingChunks.length > 0 ? { groundingChunks } : undefined,
    }
    return { candidates: [candidate], usageMetadata: finish && toUsage(finish.usage), ...this.#identity }
  }
}

/** Here the answer's count leaves out the thoughts. A count that is unknown is left out. */
function toUsage(usage: Usage): object {
  const { input_tokens: input, output_tokens: output, reasoning_tokens: thoughts } = usage
  return {
    promptTokenCount: input ?? undefined,
    cachedContentTokenCount: usage.cache_read_tokens ?? undefined,
    candidatesTokenCount: output === null ? undefined : Math.max(0, output - (thoughts ?? 0)),
    thoughtsTokenCount: thoughts ?? undefined,
    totalTokenCount: input === null || output === null ? undefined : input + output,
  }
}

function errorBody({ status: code, message }: ReplyError): object {
  return { error: { code, message, status: ERROR_STATUSES[code] ?? (code < 500 ? 'INVALID_ARGUMENT' : 'UNAVAILABLE') } }
}

export const geminiFormat: WireFormat = {
  encoder: (options) => new GeminiEncoder(options),
  errorBody,
  signedBlocks: 'tool_call',
  media: ['image', 'file'],
  raisesOnDroppedCall: true,
  passing: { editor: () => geminiEditor, assembler: (memory) => new GeminiAssembler(memory) },
}
