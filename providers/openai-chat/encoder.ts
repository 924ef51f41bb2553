import { dataFrame } from '../../sse/writer.js'
import { allCitations } from '../core/encoding/citations.js'
import {
  type Block,
  type Encoder,
  type EncoderOptions,
  type Finish,
  framePieces,
  type ReplyError,
  type ShownPart,
  type StopReason,
  type WireFormat,
} from '../core/encoding/encoder.js'
import { quote } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import type { Part, ToolCallPart } from '../core/schema/messages.js'
import { openaiErrorBody, verdictSummary } from '../openai-common/errors.js'
import { packDetails } from './reasoning-details.js'

const TEXT_FIELDS = { text: 'content', reasoning: 'reasoning_content', refusal: 'refusal' } as const
const CHUNK_END = ',"finish_reason":null}]}\n\n'

const FINISH_REASONS: Record<StopReason, string> = {
  stop: 'stop',
  tool_calls: 'tool_calls',
  length: 'length',
  content_filter: 'content_filter',
  refusal: 'content_filter',
  pause: 'length',
  other: 'length',
}

class ChatEncoder implements Encoder {
  /** Each chunk up to its delta. */
  readonly #chunkStart: string
  /** What stands around the text of each delta in the open block. */
  #before = ''
  #after = ''
  #callIndex = -1
  #sentExtraContent = false

  constructor(private readonly options: EncoderOptions) {
    const identity = JSON.stringify(this.#identity('chat.completion.chunk'))
    this.#chunkStart = `data: ${identity.slice(0, -1)},"choices":[{"index":0,"delta":`
  }

  opening(): string {
    return this.#chunk({ role: 'assistant', content: '' })
  }

  begin(part: ShownPart): string {
    if (part.type === 'tool_call') {
      const index = ++this.#callIndex
      this.#before = `${this.#chunkStart}{"tool_calls":[{"index":${index},"function":{"arguments":`
      this.#after = `}}]}${CHUNK_END}`
      this.#sentExtraContent = extraContent(part) !== undefined
      return this.#chunk({ tool_calls: [{ index, ...toolCall({ ...part, arguments: '' }) }] })
    }
    if ('text' in part) {
      this.#before = `${this.#chunkStart}{"${TEXT_FIELDS[part.type]}":`
      this.#after = `}${CHUNK_END}`
    }
    return ''
  }

  append(text: string): string {
    return this.#before + quote(text) + this.#after
  }

  close({ part }: Block): string[] {
    const extra_content = part.type === 'tool_call' && !this.#sentExtraContent && extraContent(part)
    if (!extra_content) return []
    return [this.#chunk({ tool_calls: [{ index: this.#callIndex, function: { arguments: '' }, extra_content }] })]
  }

  *finish({ stop, usage, content, verdict }: Finish): Generator<string> {
    const identity = this.#identity('chat.completion.chunk')
    const choice = { index: 0, delta: lastFields(content), finish_reason: FINISH_REASONS[stop] }
    yield* framePieces({ ...identity, choices: [choice], lastword: verdict && verdictSummary(verdict) })
    const counts = this.options.includeUsage && toUsage(usage)
    if (counts) yield dataFrame(JSON.stringify({ ...identity, choices: [], usage: counts }))
    yield dataFrame('[DONE]')
  }

  heartbeat(): string {
    return this.#chunk({})
  }

  error(error: ReplyError): string {
    return dataFrame(JSON.stringify(openaiErrorBody(error)))
  }

  body(blocks: Block[], { stop, usage, content, verdict }: Finish): object {
    const message = { ...toMessage(blocks.map((block) => block.part)), ...lastFields(content) }
    return {
      ...this.#identity('chat.completion'),
      choices: [{ index: 0, message, logprobs: null, finish_reason: FINISH_REASONS[stop] }],
      usage: toUsage(usage),
      lastword: verdict && verdictSummary(verdict),
    }
  }

  #identity(object: string): object {
    const { id, createdAt, model } = this.options
    return { id: `chatcmpl-${id}`, object, created: Math.floor(createdAt / 1000), model }
  }

  #chunk(delta: object): string {
    return this.#chunkStart + JSON.stringify(delta) + CHUNK_END
  }
}

/** Gemini's compatible endpoint has its thought signature here, and some clients return nothing else. */
function extraContent(call: ToolCallPart): unknown {
  return call.replay?.data.extra_content
}

function toolCall(call: ToolCallPart): object {
  const target = { name: call.name, arguments: call.arguments }
  return { id: call.id, type: 'function', function: target, extra_content: extraContent(call) }
}

function toMessage(parts: ShownPart[]): object {
  const joined = (type: keyof typeof TEXT_FIELDS): string =>
    parts.map((part) => (part.type === type ? part.text : '')).join('')
  const calls = unlessEmpty(parts.filter((part) => part.type === 'tool_call').map(toolCall))
  return {
    role: 'assistant',
    content: joined('text') || (calls ? null : ''),
    refusal: joined('refusal') || null,
    reasoning_content: joined('reasoning') || undefined,
    tool_calls: calls,
  }
}

/** What has no deltas, in OpenRouter's spelling. */
function lastFields(content: Part[]): object {
  const urls = content.flatMap((part) => (part.type === 'image' ? part.url : []))
  return {
    reasoning_details: packDetails(content),
    annotations: unlessEmpty(allCitations(content).map((url_citation) => ({ type: 'url_citation', url_citation }))),
    images: unlessEmpty(urls.map((url) => ({ type: 'image_url', image_url: { url } }))),
  }
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined
}

/** A count that is unknown is left out, and never given as zero. */
function toUsage(usage: Usage): object | undefined {
  const { input_tokens: input, output_tokens: output, cache_read_tokens: read, cache_write_tokens: written } = usage
  if (input === null && output === null) return undefined
  const cache = { cached_tokens: read ?? undefined, cache_write_tokens: written ?? undefined }
  return {
    prompt_tokens: input ?? undefined,
    completion_tokens: output ?? undefined,
    total_tokens: input === null || output === null ? undefined : input + output,
    prompt_tokens_details: read === null && written === null ? undefined : cache,
    completion_tokens_details:
      usage.reasoning_tokens === null ? undefined : { reasoning_tokens: usage.reasoning_tokens },
  }
}

export const chatFormat: WireFormat = {
  encoder: (options) => new ChatEncoder(options),
  errorBody: openaiErrorBody,
  signedBlocks: 'none',
  media: ['image'],
  raisesOnDroppedCall: true,
}
