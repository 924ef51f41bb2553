import { eventStreamFrame } from '../../sse/event-stream.js'
import { JsonSource } from '../core/decoding/json-source.js'
import type { Block, Finish, ReplyError, ShownPart, StopReason } from '../core/encoding/encoder.js'
import type { Usage } from '../core/schema/events.js'

const STOP_REASONS: Record<StopReason, string> = {
  stop: 'end_turn',
  tool_calls: 'tool_use',
  length: 'max_tokens',
  content_filter: 'content_filtered',
  refusal: 'content_filtered',
  pause: 'max_tokens',
  other: 'max_tokens',
}

const EXCEPTIONS: Record<number, string> = {
  400: 'ValidationException',
  404: 'ResourceNotFoundException',
  429: 'ThrottlingException',
  503: 'ServiceUnavailableException',
}

/** Spells text, reasoning and tool calls as Converse does, for the demo. No route speaks Converse to callers. */
export class ConverseEncoder {
  #index = -1
  #type: ShownPart['type'] = 'text'

  opening(): Buffer {
    return frame('event', 'messageStart', { role: 'assistant' })
  }

  begin(part: ShownPart): Buffer {
    this.#index++
    this.#type = part.type
    if (part.type !== 'tool_call') return Buffer.alloc(0)
    return this.#blockFrame('contentBlockStart', { start: { toolUse: { toolUseId: part.id, name: part.name } } })
  }

  append(text: string): Buffer {
    if (this.#type === 'tool_call') return this.#delta({ toolUse: { input: text } })
    return this.#delta(this.#type === 'reasoning' ? { reasoningContent: { text } } : { text })
  }

  *close({ signature }: Block): Generator<Buffer> {
    if (signature) yield this.#delta({ reasoningContent: { signature } })
    yield this.#blockFrame('contentBlockStop', {})
  }

  finish({ stop, usage }: Finish): Buffer[] {
    return [
      frame('event', 'messageStop', { stopReason: STOP_REASONS[stop] }),
      frame('event', 'metadata', metadata(usage)),
    ]
  }

  /** In a stream, an exception's name begins with a small letter. */
  error({ status, message }: ReplyError): Buffer {
    const name = exceptionOf(status).replace(/^./, (letter) => letter.toLowerCase())
    return frame('exception', name, { message })
  }

  body(blocks: Block[], { stop, usage }: Finish): object {
    const message = { role: 'assistant', content: blocks.map(wholeBlock) }
    return { output: { message }, stopReason: STOP_REASONS[stop], ...metadata(usage) }
  }

  #delta(delta: object): Buffer {
    return this.#blockFrame('contentBlockDelta', { delta })
  }

  #blockFrame(name: string, fields: object): Buffer {
    return frame('event', name, { contentBlockIndex: this.#index, ...fields })
  }
}

function frame(kind: 'event' | 'exception', name: string, payload: object): Buffer {
  const headers = { [`:${kind}-type`]: name, ':content-type': 'application/json', ':message-type': kind }
  return eventStreamFrame(headers, JSON.stringify(payload))
}

function wholeBlock({ part, signature }: Block): object {
  if (part.type === 'tool_call') {
    return { toolUse: { toolUseId: part.id, name: part.name, input: new JsonSource(part.arguments) } }
  }
  const text = 'text' in part ? part.text : ''
  return part.type === 'reasoning' ? { reasoningContent: { reasoningText: { text, signature } } } : { text }
}

function metadata(usage: Usage): object {
  const [inputTokens, outputTokens] = [usage.input_tokens ?? 0, usage.output_tokens ?? 0]
  return { usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens }, metrics: { latencyMs: 0 } }
}

function exceptionOf(status: number): string {
  return EXCEPTIONS[status] ?? 'InternalServerException'
}

export const converseFormat = {
  encoder: (): ConverseEncoder => new ConverseEncoder(),
  errorBody: ({ message }: ReplyError): object => ({ message }),
  errorHeaders: ({ status }: ReplyError): Record<string, string> => ({ 'x-amzn-errortype': exceptionOf(status) }),
  signedBlocks: 'reasoning' as const,
}
