import { SSE } from '../../sse/parser.js'
import type { AnswerBuilder } from '../core/decoding/answer-builder.js'
import type { Decoder, Decoding } from '../core/decoding/decoding.js'
import { ProviderError } from '../core/decoding/errors.js'
import { argumentsText, JsonSource } from '../core/decoding/json-source.js'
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
import { shortStopMeaning } from '../core/decoding/stop-words.js'
import type { StreamFacts } from '../core/decoding/stream-facts.js'
import { tokens } from '../core/decoding/token-counts.js'
import { violation } from '../core/fault.js'
import { dig, isObject, type JsonObject } from '../core/json.js'
import type { Usage } from '../core/schema/events.js'
import { isClientCall } from './client-calls.js'
import { OutputItems } from './decoder-output.js'
import { CHANNELS, TEXT_EVENTS, TEXT_KINDS, type TextEvent } from './text-events.js'

const PART_TYPES = TEXT_KINDS.filter(({ list }) => list).map(({ channel }) => channel)

class ResponsesDecoder implements Decoder {
  readonly #items: OutputItems

  constructor(
    private readonly answer: AnswerBuilder,
    private readonly facts: StreamFacts,
  ) {
    this.#items = new OutputItems({ answer, facts, hasReasoning: false })
  }

  decode(json: JsonObject, text: string): void {
    const textEvent = TEXT_EVENTS.get(json.type)
    if (textEvent) this.#text(json, textEvent, text)
    else this.#lifecycle(json, new JsonSource(text))
  }

  itemsOfFrame(): readonly object[] {
    return this.#items.lastNamed
  }

  #text(json: JsonObject, { channel, field, isDelta }: TextEvent, text: string): void {
    const item = this.#items.get(json, CHANNELS[channel])
    const at = partIndex(json)
    if (isDelta) item.append(channel, at, string(json.delta, 'A delta'))
    else if (field !== 'arguments') item.settle(channel, at, string(json[field], 'A final text'))
    else item.settle(channel, at, finalArguments(json, new JsonSource(text)))
  }

  #lifecycle(json: JsonObject, source: JsonSource): void {
    switch (json.type) {
      case 'response.created':
      case 'response.queued':
      case 'response.in_progress':
        this.#progress(optionalObject(json.response, 'response'), json.type)
        break
      case 'response.output_item.added':
        this.#items.add(json, readItem(typed(json.item, 'item'), source, 'item'))
        break
      case 'response.output_item.done': {
        const wire = readItem(typed(json.item, 'item'), source, 'item')
        this.#items.get(json, wire.type, wire).finish(wire)
        break
      }
      case 'response.content_part.added':
      case 'response.content_part.done':
      case 'response.reasoning_summary_part.done':
        if (dig(json.part, 'type') === 'refusal') this.facts.note('refusal')
        if (json.type.endsWith('.done') && isObject(json.part)) this.#closePart(json, json.part)
        break
      case 'response.output_text.annotation.added':
        this.#items.get(json, 'message').annotate(partIndex(json), object(json.annotation, 'annotation'))
        break
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        this.#terminal(object(json.response, 'response'), json.type.slice('response.'.length), source)
        break
      case 'response.done': {
        const response = object(json.response, 'response')
        this.#terminal(response, string(response.status, 'response.status'), source)
      }
    }
  }

  #progress(response: JsonObject, type: string): void {
    // A relay that tries again splices a second stream onto the cut one.
    if (type === 'response.created' && this.#items.all.length > 0) throw violation('A second response began.')
    this.facts.identify(response.id, response.model)
    // SDKs take the items of this snapshot into their own.
    this.answer.hasCall ||= [response.output].flat().some((item) => isObject(item) && isClientCall(item))
  }

  #closePart(json: JsonObject, part: JsonObject): void {
    const channel = PART_TYPES.find((type) => type === part.type)
    const final = part.text ?? part.refusal
    if (!channel || typeof final !== 'string' || final === '') return
    const type = CHANNELS[channel]
    const item = this.#items.find(json, type) ?? this.#items.get(json, type)
    if (item.type === type) item.settlePart(channel, partIndex(json), final)
  }

  #terminal(response: JsonObject, status: string, source: JsonSource): void {
    const { facts } = this
    facts.identify(response.id, response.model)
    facts.count(response.usage, true)
    if (status === 'failed' || response.error) {
      if (holdsRefusal(response.output)) facts.note('refusal')
      throw new ProviderError({ error: response.error || {} })
    }
    if ((response.status ?? status) !== status) throw violation("The terminal contradicts the response's status.")
    if (status !== 'completed' && status !== 'incomplete' && status !== 'cancelled') {
      throw violation('The terminal has a status that is not final.')
    }
    const output = typedList(response.output ?? [], 'output')
    this.#items.reconcile(output.map((wire, at) => readItem(wire, source, 'response', 'output', at)))
    for (const item of this.#items.all) item.close()
    if (response.end_turn === false) facts.note('turn-goes-on')

    const reason = optionalString(dig(response, 'incomplete_details', 'reason'), 'incomplete_details.reason')
    const isFinish = status === 'completed' && !reason
    const word = facts.has('refusal') ? 'response.refusal' : isFinish ? status : reason || null
    facts.stopped({ word, meaning: isFinish ? 'finished' : (shortStopMeaning(reason) ?? 'other') }, 'final')
  }
}

function partIndex(event: JsonObject): number {
  return index(event.summary_index ?? event.content_index ?? 0, 'content_index')
}

function finalArguments(holder: JsonObject, source: JsonSource, ...path: (string | number)[]): string {
  return argumentsText(holder.arguments, () => source.at(...path, 'arguments'))
}

/** An item whose arguments are text, also where the server sent an object. `path` leads to it in the frame. */
function readItem(wire: Typed, source: JsonSource, ...path: (string | number)[]): Typed {
  if (wire.type !== 'function_call' || !isObject(wire.arguments)) return wire
  return { ...wire, arguments: finalArguments(wire, source, ...path) }
}

function holdsRefusal(output: unknown): boolean {
  const entries = [output].flat().flatMap((item) => dig(item, 'content'))
  return entries.some((entry) => dig(entry, 'type') === 'refusal')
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
  framing: SSE,
  typedEvents: /^response\./,
  decoder: (answer, facts) => new ResponsesDecoder(answer, facts),
  usage: responsesUsage,
  outputLimit: (body) => tokens(body.max_output_tokens) || undefined,
  recognizes: ({ type }) => typeof type === 'string' && type.startsWith('response.'),
}
