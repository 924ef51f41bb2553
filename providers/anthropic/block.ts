import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { JsonSource } from '../core/decoding/json-source.js'
import { object, optionalObjects, optionalString, string, type Typed } from '../core/decoding/shape.js'
import { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import { dig, isObject, isObjectText, type JsonObject } from '../core/json.js'

/** One content block. Its replay data is kept at `close`, so a cut block is never sent back. */
export interface Block {
  take(delta: Typed): void
  close(): void
}

const KNOWN_DELTAS = new Set(['text_delta', 'citations_delta', 'thinking_delta', 'signature_delta', 'input_json_delta'])

/** `input` finds the block's input as it was written. */
export function openBlock(draft: AnswerBuilder, wire: Typed, input: () => JsonSource | undefined): Block {
  if (wire.type === 'text') return textBlock(draft, wire)
  if (wire.type === 'thinking') return thinkingBlock(draft, wire)
  // The input usually streams, after an empty object here. Some relays send it whole instead.
  const isWhole = wire.input != null && !(isObject(wire.input) && Object.keys(wire.input).length === 0)
  const whole = isWhole ? (input()?.text ?? '') : ''
  return wire.type === 'tool_use' ? toolBlock(draft, wire, whole) : opaqueBlock(draft, wire, whole)
}

function rejectKnown(delta: Typed): void {
  if (KNOWN_DELTAS.has(delta.type)) throw violation('A delta does not fit the type of its content block.')
}

function textBlock(draft: AnswerBuilder, wire: Typed): Block {
  const slot = draft.slot('text')
  const cite = (citation: JsonObject): void => {
    slot.cite(citation)
    slot.keepOneOf('citations', citation)
  }
  slot.run.append(optionalString(wire.text, 'text'))
  for (const citation of optionalObjects(wire.citations, 'citations')) cite(citation)
  return {
    take(delta) {
      if (delta.type === 'text_delta') slot.run.append(string(delta.text, 'A text delta'))
      else if (delta.type === 'citations_delta') cite(object(delta.citation, 'A citation'))
      else rejectKnown(delta)
    },
    close() {},
  }
}

function thinkingBlock(draft: AnswerBuilder, wire: Typed): Block {
  const slot = draft.slot('reasoning')
  const signature = new StreamedText((text) => draft.charge(text.length))
  slot.run.append(optionalString(wire.thinking, 'thinking'))
  signature.append(optionalString(wire.signature, 'signature'))
  return {
    take(delta) {
      if (delta.type === 'thinking_delta') slot.run.append(string(delta.thinking, 'A thinking delta'))
      else if (delta.type === 'signature_delta') signature.append(string(delta.signature, 'A signature'))
      else rejectKnown(delta)
    },
    close() {
      if (signature.text) slot.keep({ signature: signature.text })
    },
  }
}

function toolBlock(draft: AnswerBuilder, wire: Typed, whole: string): Block {
  const slot = draft.call(optionalString(wire.id, 'A tool call id'), string(wire.name, 'A tool name'))
  if (wire.caller != null && dig(wire.caller, 'type') !== 'direct') slot.keep({ caller: wire.caller })
  return {
    take(delta) {
      if (delta.type === 'input_json_delta') slot.run.append(string(delta.partial_json, 'An input delta'))
      else rejectKnown(delta)
    },
    close() {
      if (!slot.run.text) slot.run.append(whole)
      slot.finishCall()
    },
  }
}

/** Redacted thinking, and whatever the provider runs itself. Deltas of any type extend the fields that they name. */
function opaqueBlock(draft: AnswerBuilder, wire: Typed, whole: string): Block {
  const isRedacted = wire.type === 'redacted_thinking'
  const slot = draft.add(isRedacted ? { type: 'reasoning', text: '' } : { type: 'opaque', kind: wire.type })
  const fields = new Map<string, StreamedText>()
  draft.chargeFor(wire)
  return {
    take(delta) {
      for (const [name, text] of Object.entries(delta)) {
        if (name === 'type' || typeof text !== 'string') continue
        if (!fields.has(name)) draft.charge(512 + name.length)
        const run = fields.get(name) ?? new StreamedText((piece) => draft.charge(piece.length))
        fields.set(name, run)
        run.append(text)
      }
    },
    close() {
      const { partial_json, ...streamed } = Object.fromEntries([...fields].map(([name, run]) => [name, run.text]))
      const input = partial_json || whole || undefined
      // The output limit closes a block even in the middle of its input.
      if (input === undefined || isObjectText(input)) slot.keep({ block: { ...wire, ...streamed }, input })
    },
  }
}
