import { countedText } from '../core/decoding/counted-text.js'
import type { JudgedFrame } from '../core/decoding/decoding.js'
import { JsonSource } from '../core/decoding/json-source.js'
import type { StreamedText } from '../core/decoding/streamed-text.js'
import type { BodyAssembler, ShortStop } from '../core/encoding/encoder.js'
import { entriesOf, fieldsOf, frameFields, parsed, updatable, updatesOf } from '../core/encoding/json-editing.js'
import { isObject, type JsonObject } from '../core/json.js'
import type { MemoryAccount } from '../core/memory.js'
import { candidateOf, partsOf } from './pass-frames.js'
import { finishReasonFor } from './stop-reasons.js'

/** Plain texts in a row are joined. A signature must return on the part that had it, so any other part stays as it is. */
type AssembledPart = { text: StreamedText; isThought: boolean } | { source: unknown; isCall: boolean }

/** Puts a Gemini stream together as one response. A later frame's fields replace an earlier one's. */
export class GeminiAssembler implements BodyAssembler {
  readonly #response = updatable()
  readonly #content = updatable()
  #usage: JsonObject | undefined
  #candidate: JsonObject | undefined
  readonly #parts: AssembledPart[] = []
  /** Each frame names only the sources of its own text. */
  readonly #citations = new Map<string, unknown[]>()
  /** The last frame, whose fields have not been taken yet. */
  #latest: { data: string; names: string } | undefined

  constructor(private readonly memory: MemoryAccount) {}

  take(json: JsonObject, { data }: JudgedFrame): void {
    const candidate = candidateOf(json)
    const source = new JsonSource(data)
    const sourceOf = (at: number): unknown => source.at('candidates', 0, 'content', 'parts', at)
    const areJoined = partsOf(candidate).map((part, at) => this.#add(part, () => sourceOf(at)))
    if (candidate?.citationMetadata) this.#cite(source.at('candidates', 0, 'citationMetadata'))
    if (candidate?.citationMetadata || areJoined.includes(false)) this.memory.charge(data.length)
    // Most frames only repeat the fields of the one before, which then need not be cut out at all.
    const names = [json, json.usageMetadata, candidate, candidate?.content].map(namesWithValues).join(';')
    if (names !== this.#latest?.names) this.#takeLatestFields()
    this.#latest = { data, names }
  }

  #cite(citationMetadata: unknown): void {
    for (const [name, list] of Object.entries(fieldsOf(citationMetadata))) {
      const known = this.#citations.get(name) ?? []
      this.#citations.set(name, known)
      for (const entry of entriesOf(list)) known.push(entry)
    }
  }

  #takeLatestFields(): void {
    if (!this.#latest) return
    const { data } = this.#latest
    const { candidates, usageMetadata, ...response } = frameFields({ data })
    this.#update(this.#response, response, data)
    if (usageMetadata) this.#usage = this.#update(this.#usage, updatesOf(usageMetadata), data)
    const [first] = entriesOf(candidates)
    if (!first) return
    const { content, citationMetadata, ...candidate } = updatesOf(first)
    const { parts, ...contentFields } = fieldsOf(content)
    this.#candidate = this.#update(this.#candidate, candidate, data)
    this.#update(this.#content, contentFields, data)
  }

  body(stop: ShortStop | undefined): object {
    this.#takeLatestFields()
    if (!this.#candidate) return { ...this.#response, usageMetadata: this.#usage }
    const parts = this.#parts.flatMap((part) => {
      if ('text' in part) return { text: part.text.text, thought: part.isThought || undefined }
      return stop && part.isCall ? [] : part.source
    })
    const candidate = {
      content: { ...this.#content, parts: parts.length > 0 ? parts : [{ text: '' }] },
      ...this.#candidate,
      finishReason: finishReasonFor(parsed(this.#candidate.finishReason), stop),
      citationMetadata: this.#citations.size > 0 ? Object.fromEntries(this.#citations) : undefined,
    }
    return { candidates: [candidate], usageMetadata: this.#usage, ...this.#response }
  }

  /** A new field keeps its frame in memory. */
  #update(fields: JsonObject = updatable(), update: JsonObject, data: string): JsonObject {
    if (Object.keys(update).some((name) => !(name in fields))) this.memory.charge(data.length)
    return Object.assign(fields, update)
  }

  /** Tells whether the part was plain text. */
  #add(part: JsonObject, source: () => unknown): boolean {
    const { text, thought, ...others } = part
    if (typeof text !== 'string' || Object.keys(others).length > 0) {
      this.#parts.push({ source: source(), isCall: part.functionCall != null })
      return false
    }
    const isThought = Boolean(thought)
    const last = this.#parts.at(-1)
    if (last && 'text' in last && last.isThought === isThought) {
      last.text.append(text)
    } else if (text) {
      const joined = countedText(this.memory)
      this.#parts.push({ text: joined, isThought })
      joined.append(text)
    }
    return true
  }
}

function namesWithValues(value: unknown): string {
  return isObject(value)
    ? Object.keys(value)
        .filter((name) => value[name] !== null)
        .join()
    : ''
}
