import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import { countedText } from '../core/decoding/counted-text.js'
import type { JsonSource } from '../core/decoding/json-source.js'
import { object, optionalObjects, optionalString, string, type Typed } from '../core/decoding/shape.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import { dig, isObject, isObjectText, type JsonObject } from '../core/json.js'

/** One content block. Its replay data is kept at `close`, so a cut block is never sent back. */
export interface Block {
  readonly builder: PartBuilder
  take(delta: Typed): void
  close(): void
}

const KNOWN_DELTAS = new Set(['text_delta', 'citations_delta', 'thinking_delta', 'signature_delta', 'input_json_delta'])

/** `input` finds the block's input as it was written. */
export function openBlock(answer: AnswerBuilder, wire: Typed, input: () => JsonSource | undefined): Block {
  if (wire.type === 'text') return textBlock(answer, wire)
  if (wire.type === 'thinking') return thinkingBlock(answer, wire)
  // The input usually streams, after an empty object here. Some relays send it whole instead.
  const isWhole = wire.input != null && !(isObject(wire.input) && Object.keys(wire.input).length === 0)
  const whole = isWhole ? (input()?.text ?? '') : ''
  return wire.type === 'tool_use' ? toolBlock(answer, wire, whole) : opaqueBlock(answer, wire, whole)
}

function rejectKnown(delta: Typed): void {
  if (KNOWN_DELTAS.has(delta.type)) throw violation('A delta does not fit the type of its content block.')
}

function textBlock(answer: AnswerBuilder, wire: Typed): Block {
  const builder = answer.open('text')
  const cite = (citation: JsonObject): void => {
    builder.cite(citation)
    builder.keepOneOf('citations', citation)
  }
  builder.append(optionalString(wire.text, 'text'))
  for (const citation of optionalObjects(wire.citations, 'citations')) cite(citation)
  return {
    builder,
    take(delta) {
      if (delta.type === 'text_delta') builder.append(string(delta.text, 'A text delta'))
      else if (delta.type === 'citations_delta') cite(object(delta.citation, 'A citation'))
      else rejectKnown(delta)
    },
    close() {},
  }
}

function thinkingBlock(answer: AnswerBuilder, wire: Typed): Block {
  const builder = answer.open('reasoning')
  const signature = countedText(answer)
  builder.append(optionalString(wire.thinking, 'thinking'))
  signature.append(optionalString(wire.signature, 'signature'))
  return {
    builder,
    take(delta) {
      if (delta.type === 'thinking_delta') builder.append(string(delta.thinking, 'A thinking delta'))
      else if (delta.type === 'signature_delta') signature.append(string(delta.signature, 'A signature'))
      else rejectKnown(delta)
    },
    close() {
      // llama.cpp and Ollama sign nothing, and take their thinking back all the same.
      if (signature.text || builder.text) builder.keep({ signature: signature.text })
    },
  }
}

function toolBlock(answer: AnswerBuilder, wire: Typed, whole: string): Block {
  const builder = answer.call(optionalString(wire.id, 'A tool call id'), string(wire.name, 'A tool name'))
  if (wire.caller != null && dig(wire.caller, 'type') !== 'direct') builder.keep({ caller: wire.caller })
  if (typeof wire.toolset_name === 'string') builder.keep({ toolset_name: wire.toolset_name })
  return {
    builder,
    take(delta) {
      if (delta.type === 'input_json_delta') builder.append(string(delta.partial_json, 'An input delta'))
      else rejectKnown(delta)
    },
    close() {
      if (!builder.text) builder.append(whole)
      builder.finishCall()
    },
  }
}

/** Redacted thinking, and whatever the provider runs itself. Deltas of any type extend the fields that they name. */
function opaqueBlock(answer: AnswerBuilder, wire: Typed, whole: string): Block {
  const isRedacted = wire.type === 'redacted_thinking'
  const builder = answer.add(isRedacted ? { type: 'reasoning', text: '' } : { type: 'opaque', kind: wire.type })
  const fields = new Map<string, StreamedText>()
  answer.chargeFor(wire)
  return {
    builder,
    take(delta) {
      for (const [name, text] of Object.entries(delta)) {
        if (name === 'type' || typeof text !== 'string') continue
        if (!fields.has(name)) answer.charge(512 + name.length)
        const field = fields.get(name) ?? countedText(answer)
        fields.set(name, field)
        field.append(text)
      }
    },
    close() {
      const { partial_json, ...streamed } = Object.fromEntries([...fields].map(([name, { text }]) => [name, text]))
      const input = partial_json || whole || undefined
      // The output limit closes a block even in the middle of its input.
      if (input === undefined || isObjectText(input)) builder.keep({ block: { ...wire, ...streamed }, input })
    },
  }
}
