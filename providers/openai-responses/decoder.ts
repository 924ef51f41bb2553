import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { providerFault } from '../core/decoding/errors.js'
import {
  index,
  object,
  optionalObject,
  optionalString,
  string,
  type Typed,
  typed,
  typedList,
} from '../core/decoding/shape.js'
import { type StreamFacts, stopWords, tokens } from '../core/decoding/stream-facts.js'
import { violation } from '../core/fault.js'
import { dig, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { CHANNELS, type Channel, type Item, openItem, type Shared } from './item.js'

const SHORT_STOPS = stopWords({ length: ['max_output_tokens', 'max_tokens'], content_filter: ['content_filter'] })

interface TextEvent {
  channel: Channel
  /** The field that has the whole text. Absent for a delta. */
  final?: string
}

const TEXT_EVENTS = new Map<unknown, TextEvent>(
  (
    [
      ['output_text', 'output_text', 'text'],
      ['refusal', 'refusal', 'refusal'],
      ['reasoning_text', 'reasoning_text', 'text'],
      ['reasoning_summary_text', 'summary_text', 'text'],
      ['function_call_arguments', 'arguments', 'arguments'],
    ] as const
  ).flatMap(([name, channel, final]): [string, TextEvent][] => [
    [`response.${name}.delta`, { channel }],
    [`response.${name}.done`, { channel, final }],
  ]),
)

class ResponsesDecoder implements Decoder {
  /** By `output_index`, because Copilot changes an item's id between events. */
  readonly #items = new Map<number | string, Item>()
  /** For events that leave the index out, or change it. Some relays give all items one id, which then names none. */
  readonly #byId = new Map<unknown, Item | 'several'>()
  readonly #shared: Shared

  constructor(
    draft: AnswerBuilder,
    private readonly report: StreamFacts,
  ) {
    this.#shared = { draft, report, reasoned: false }
  }

  decode(json: JsonObject): void {
    const textEvent = TEXT_EVENTS.get(json.type)
    if (textEvent) this.#text(json, textEvent)
    else this.#lifecycle(json)
  }

  #text(json: JsonObject, { channel, final }: TextEvent): void {
    const item = this.#itemFor(json, CHANNELS[channel])
    const at = index(json.summary_index ?? json.content_index ?? 0, 'content_index')
    if (final) item.settle(channel, at, string(json[final], 'A final text'))
    else item.append(channel, at, string(json.delta, 'A delta'))
  }

  #lifecycle(json: JsonObject): void {
    switch (json.type) {
      case 'response.created':
      case 'response.queued':
      case 'response.in_progress': {
        const response = optionalObject(json.response, 'response')
        this.report.identify(response.id, response.model)
        break
      }
      case 'response.output_item.added': {
        const wire = typed(json.item, 'item')
        if (this.#items.has(keyOf(json))) throw violation('An output item was added twice.')
        this.#open(keyOf(json), wire)
        break
      }
      case 'response.output_item.done': {
        const wire = typed(json.item, 'item')
        this.#itemFor(json, wire.type, wire).finish(wire)
        break
      }
      case 'response.content_part.added':
      case 'response.content_part.done':
        if (dig(json.part, 'type') === 'refusal') this.report.refused = true
        break
      case 'response.output_text.annotation.added':
        this.#itemFor(json, 'message').annotate(
          index(json.content_index ?? 0, 'content_index'),
          object(json.annotation, 'annotation'),
        )
        break
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.#terminal(object(json.response, 'response'), json.type.slice('response.'.length))
        break
      case 'response.done': {
        const response = object(json.response, 'response')
        this.#terminal(response, string(response.status, 'response.status'))
      }
    }
  }

  #itemFor(json: JsonObject, type: string, wire?: Typed): Item {
    const key = keyOf(json)
    const item = this.#known(key, wire) ?? this.#open(key, wire ?? { type, id: json.item_id })
    if (item.type !== type) throw violation('An event does not fit the type of its output item.')
    return item
  }

  #known(key: number | string, wire: Typed | undefined): Item | undefined {
    if (typeof key === 'string') {
      const item = this.#byId.get(key)
      if (item === 'several') throw violation('An event has no output_index, and its id names several items.')
      return item
    }
    const item = this.#items.get(key)
    if (item || !wire) return item
    const namesake = this.#byId.get(wire.id)
    return namesake !== 'several' && namesake?.awaits(wire) ? namesake : undefined
  }

  #open(key: number | string, wire: Typed): Item {
    const item = openItem(this.#shared, wire)
    this.#items.set(key, item)
    const id = typeof key === 'string' ? key : wire.id
    if (id !== undefined) this.#byId.set(id, this.#byId.has(id) ? 'several' : item)
    return item
  }

  #terminal(response: JsonObject, status: string): void {
    const { report } = this
    report.identify(response.id, response.model)
    report.count(response.usage, true)
    if (status === 'failed' || response.error) {
      report.refused ||= holdsRefusal(response.output)
      throw providerFault({ error: response.error ?? {} })
    }
    if ((response.status ?? status) !== status) throw violation("The terminal contradicts the response's status.")
    if (status !== 'completed' && status !== 'incomplete' && status !== 'cancelled') {
      throw violation('The terminal has a status that is not final.')
    }
    if (response.output !== undefined) this.#reconcile(typedList(response.output, 'output'))
    // Only its own item can finish a call. One that is still without arguments must not be given `{}`.
    report.cutCall ||= this.#shared.draft.content().some((part) => part.type === 'tool_call' && part.arguments === '')

    const word = optionalString(dig(response, 'incomplete_details', 'reason'), 'incomplete_details.reason')
    if (report.refused) report.stop = { word: 'response.refusal', meaning: 'refusal', standing: 'final' }
    else if (status === 'completed' && !word) report.stop = { word: status, meaning: 'finished', standing: 'final' }
    else report.stop = { word: word || null, meaning: SHORT_STOPS.get(word) ?? 'other', standing: 'final' }
  }

  /** The terminal may leave items out or rename them, so each is matched by id, else by order within its type. */
  #reconcile(output: Typed[]): void {
    const named = new Set(output.map((wire) => wire.id))
    const byId = new Map<unknown, Item[]>()
    const byType = new Map<unknown, Item[]>()
    for (const item of [...this.#items.values()].reverse()) {
      const [groups, key] = item.id !== undefined && named.has(item.id) ? [byId, item.id] : [byType, item.type]
      if (!groups.get(key)?.push(item)) groups.set(key, [item])
    }
    for (const wire of output) {
      const item = byId.get(wire.id)?.pop() ?? byType.get(wire.type)?.pop() ?? openItem(this.#shared, wire)
      if (item.type !== wire.type) throw violation('The terminal changes the type of an output item.')
      item.finish(wire)
    }
  }
}

function holdsRefusal(output: unknown): boolean {
  const entries = [output].flat().flatMap((item) => dig(item, 'content'))
  return entries.some((entry) => dig(entry, 'type') === 'refusal')
}

function keyOf(json: JsonObject): number | string {
  if (json.output_index != null) return index(json.output_index, 'output_index')
  return string(json.item_id ?? dig(json.item, 'id'), 'The id of an item without output_index')
}

function responsesUsage(usage: JsonObject): Usage {
  return {
    input_tokens: tokens(usage.input_tokens),
    output_tokens: tokens(usage.output_tokens),
    cache_read_tokens: tokens(dig(usage, 'input_tokens_details', 'cached_tokens')),
    cache_write_tokens: tokens(dig(usage, 'input_tokens_details', 'cache_write_tokens')),
    reasoning_tokens: tokens(dig(usage, 'output_tokens_details', 'reasoning_tokens')),
  }
}

export const responsesDecoding: Decoding = {
  typedEvents: /^response\./,
  decoder: (draft, report) => new ResponsesDecoder(draft, report),
  usage: responsesUsage,
}
