import { splitDataUrl } from '../core/data-url.js'
import { JsonSource } from '../core/decoding/json-source.js'
import { citationsOf } from '../core/encoding/citations.js'
import type { Block, EncoderOptions, ShownPart } from '../core/encoding/encoder.js'
import type { ToolAlias } from '../core/encoding/reply.js'
import { isObjectText, type JsonObject } from '../core/json.js'
import { customInput } from './custom-tools.js'
import { ITEM_ID_MARK } from './item-ids.js'

/** One kind of output item, and the events that its text streams in. */
export interface ItemKind {
  idPrefix: string
  /** The item's own fields, with all of its text, or with none yet. */
  fields(text: string | undefined, block: Block): JsonObject
  events?: {
    /** Its events are `response.<name>.delta` and `.done`. */
    name: string
    /** The field of `.done` that has the whole text. */
    field: string
    /** What each event has beside the item's id and index. */
    place?: JsonObject
    /** The entry of the item that holds the text, announced by `response.<name>.added` and `.done`. */
    entry?: { name: string; of(text: string, block?: Block): JsonObject }
    /** For text that must be whole before it can be shown. */
    convert?(text: string): string
  }
}

export function itemId(kind: ItemKind, { id, marksItemIds }: EncoderOptions, index: number): string {
  return `${kind.idPrefix}${marksItemIds ? ITEM_ID_MARK : '_'}${id}_${index}`
}

export function kindOf(part: ShownPart, aliases: Map<string, ToolAlias> | undefined): ItemKind {
  if (part.type !== 'tool_call') return KINDS[part.type]
  const { type, name, namespace }: ToolAlias = aliases?.get(part.name) ?? { type: 'function', name: part.name }
  const call = { call_id: part.id, name, namespace }
  if (type === 'tool_search') {
    const search = { type: 'tool_search_call', call_id: part.id, execution: 'client' }
    const toObject = (text: string): object => (isObjectText(text) ? new JsonSource(text) : {})
    return { idPrefix: 'tsc', fields: (text = '') => ({ ...search, arguments: toObject(text) }) }
  }
  if (type === 'custom') {
    return {
      idPrefix: 'ctc',
      fields: (input = '') => ({ type: 'custom_tool_call', ...call, input }),
      events: { name: 'custom_tool_call_input', field: 'input', convert: customInput },
    }
  }
  return {
    idPrefix: 'fc',
    fields: (text = '') => ({ type: 'function_call', ...call, arguments: text }),
    events: { name: 'function_call_arguments', field: 'arguments' },
  }
}

function message(name: string, field: string, entryOf: (text: string, block?: Block) => JsonObject): ItemKind {
  return {
    idPrefix: 'msg',
    fields: (text, block) => ({
      type: 'message',
      role: 'assistant',
      phase: block.part.replay?.data.phase,
      content: text ? [entryOf(text, block)] : [],
    }),
    events: {
      name,
      field,
      place: { content_index: 0, logprobs: name === 'output_text' ? [] : undefined },
      entry: { name: 'content_part', of: entryOf },
    },
  }
}

export function annotationsOf(block: Block | undefined): object[] {
  if (block?.part.type !== 'text') return []
  return citationsOf(block.part).map((citation) => ({ type: 'url_citation', ...citation }))
}

function summary(text: string): JsonObject {
  return { type: 'summary_text', text }
}

const IMAGE: ItemKind = {
  idPrefix: 'ig',
  fields(text, { part }) {
    const url = 'url' in part && text !== undefined ? part.url : undefined
    const inline = splitDataUrl(url ?? '')
    return {
      type: 'image_generation_call',
      result: inline?.data ?? url ?? null,
      output_format: inline?.mimeType.split('/')[1],
    }
  },
}

const KINDS: Record<Exclude<ShownPart['type'], 'tool_call'>, ItemKind> = {
  text: message('output_text', 'text', (text, block) => ({
    type: 'output_text',
    text,
    annotations: annotationsOf(block),
    logprobs: [],
  })),
  refusal: message('refusal', 'refusal', (refusal) => ({ type: 'refusal', refusal })),
  reasoning: {
    idPrefix: 'rs',
    fields: (text, { signature }) => ({
      type: 'reasoning',
      summary: text ? [summary(text)] : [],
      encrypted_content: signature,
    }),
    events: {
      name: 'reasoning_summary_text',
      field: 'text',
      place: { summary_index: 0 },
      entry: { name: 'reasoning_summary_part', of: summary },
    },
  },
  image: IMAGE,
  file: IMAGE,
}
