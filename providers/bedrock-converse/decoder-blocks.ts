import { dataUrl } from '../core/data-url.js'
import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import { countedText } from '../core/decoding/counted-text.js'
import { ProviderError } from '../core/decoding/errors.js'
import { object, optionalObject, optionalObjects, optionalString, string } from '../core/decoding/shape.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import { dig, isObjectText, type JsonObject } from '../core/json.js'

const DELTA_KINDS = ['text', 'reasoningContent', 'citation', 'toolUse', 'toolResult', 'image']

/** One content block. Its replay data is kept at `close`, so a cut block is never sent back. */
export interface Block {
  /** The kinds of delta that belong in it. */
  accepts: string[]
  /** It is text or reasoning. */
  isProse?: boolean
  take(delta: JsonObject): void
  close(): void
}

/** Text and reasoning have no start event, so their `start` is empty. */
export function openBlock(answer: AnswerBuilder, start: JsonObject): Block {
  if (start.toolUse != null) {
    const toolUse = object(start.toolUse, 'start.toolUse')
    // A type that is not known may be one more that Bedrock runs itself, so the caller is not asked to.
    return (toolUse.type ?? 'tool_use') === 'tool_use' ? callBlock(answer, toolUse) : serverCallBlock(answer, toolUse)
  }
  if (start.toolResult != null) return serverResultBlock(answer, object(start.toolResult, 'start.toolResult'))
  if (start.image != null) return imageBlock(answer, object(start.image, 'start.image'))
  const unknownKind = Object.keys(start).find((kind) => start[kind] != null)
  if (unknownKind === undefined) return proseBlock(answer)
  const part = answer.add({ type: 'opaque', kind: unknownKind })
  return { accepts: DELTA_KINDS, take() {}, close: () => part.end() }
}

export function takeDelta(block: Block, delta: JsonObject): void {
  for (const kind in delta) {
    if (delta[kind] !== null && !block.accepts.includes(kind) && DELTA_KINDS.includes(kind)) {
      throw violation('A delta does not fit the type of its content block.')
    }
  }
  block.take(delta)
}

/** Only its deltas tell whether a block is text or reasoning, and gpt-oss sends an empty text before it reasons. */
function proseBlock(answer: AnswerBuilder): Block {
  const text = answer.open('text')
  const reasoning = answer.open('reasoning')
  const signature = countedText(answer)
  const redacted = new StreamedBytes(answer)
  return {
    accepts: ['text', 'reasoningContent', 'citation'],
    isProse: true,
    take(delta) {
      text.append(optionalString(delta.text, 'A text delta'))
      if (delta.citation != null) cite(text, object(delta.citation, 'A citation'))
      if (delta.reasoningContent == null) return
      const thought = object(delta.reasoningContent, 'A reasoning delta')
      reasoning.append(optionalString(thought.text, 'A reasoning text'))
      signature.append(optionalString(thought.signature, 'A signature'))
      redacted.append(optionalString(thought.redactedContent, 'Redacted reasoning'))
    },
    close() {
      const redactedContent = redacted.base64()
      if (redactedContent) reasoning.keep({ redactedContent })
      else if (signature.text) reasoning.keep({ signature: signature.text })
      // Unsigned reasoning returns to its model too, and needs only the origin for that.
      else if (reasoning.text) reasoning.keep({})
      reasoning.end()
      text.end()
    },
  }
}

/** A citation of the web has a URL. One of a document has none, so it is kept as it came. */
function cite(text: PartBuilder, citation: JsonObject): void {
  const url = dig(citation, 'location', 'web', 'url')
  if (typeof url === 'string') text.cite({ url, title: citation.title })
  else text.keepOneOf('citations', citation)
}

function inputOf(delta: JsonObject): string {
  return delta.toolUse == null ? '' : optionalString(object(delta.toolUse, 'A tool delta').input, 'A tool input')
}

function callBlock(answer: AnswerBuilder, toolUse: JsonObject): Block {
  const call = answer.call(optionalString(toolUse.toolUseId, 'A tool call id'), string(toolUse.name, 'A tool name'))
  return {
    accepts: ['toolUse'],
    take: (delta) => call.append(inputOf(delta)),
    close() {
      call.finishCall()
      call.end()
    },
  }
}

function serverCallBlock(answer: AnswerBuilder, toolUse: JsonObject): Block {
  const part = answer.add({ type: 'opaque', kind: string(toolUse.type, "A tool call's type") })
  const streamed = countedText(answer)
  answer.chargeFor(toolUse)
  return {
    accepts: ['toolUse'],
    take: (delta) => streamed.append(inputOf(delta)),
    close() {
      const input = streamed.text || '{}'
      // The output limit closes a block even in the middle of its input.
      if (isObjectText(input)) part.keep({ toolUse, input })
      part.end()
    },
  }
}

function serverResultBlock(answer: AnswerBuilder, toolResult: JsonObject): Block {
  const part = answer.add({ type: 'opaque', kind: optionalString(toolResult.type, "A result's type") || 'toolResult' })
  const content: JsonObject[] = []
  answer.chargeFor(toolResult)
  return {
    accepts: ['toolResult'],
    take(delta) {
      for (const entry of optionalObjects(delta.toolResult, 'A tool result delta')) {
        answer.chargeFor(entry)
        content.push(entry)
      }
    },
    close() {
      part.keep({ toolResult: { ...toolResult, content } })
      part.end()
    },
  }
}

/** Half an image is of no use, so it becomes a part only when it is whole. */
function imageBlock(answer: AnswerBuilder, image: JsonObject): Block {
  const format = string(image.format, "An image's format")
  const bytes = new StreamedBytes(answer)
  return {
    accepts: ['image'],
    take(delta) {
      const { source, error } = optionalObject(delta.image, 'An image delta')
      if (error != null) throw new ProviderError(error)
      bytes.append(optionalString(optionalObject(source, "An image's source").bytes, "An image's bytes"))
    },
    close() {
      const base64 = bytes.base64()
      answer
        .add(base64 ? { type: 'image', url: dataUrl(`image/${format}`, base64) } : { type: 'opaque', kind: 'image' })
        .end()
    },
  }
}

/** Each delta is base64 with its own padding, so it is their bytes that are joined. */
class StreamedBytes {
  readonly #latin1: StreamedText

  constructor(answer: AnswerBuilder) {
    this.#latin1 = countedText(answer)
  }

  append(base64: string): void {
    if (base64 !== '') this.#latin1.append(Buffer.from(base64, 'base64').toString('latin1'))
  }

  base64(): string {
    return Buffer.from(this.#latin1.text, 'latin1').toString('base64')
  }
}
