import { Fault } from '../fault.js'
import { isObject, type JsonObject } from '../json.js'
import type { ShortReason } from '../schema/events.js'
import { object } from './shape.js'

export type StopWords = ReadonlyMap<string, ShortReason | 'finished'>

export function stopWords(groups: Partial<Record<ShortReason | 'finished', string[]>>): StopWords {
  const entries = Object.entries(groups) as [ShortReason | 'finished', string[]][]
  return new Map(entries.flatMap(([meaning, words]) => words.map((word) => [word, meaning] as const)))
}

/** The provider's statement of why it stopped. */
export interface Stop {
  word: string | null
  meaning: ShortReason | 'finished'
  /**
   * - `final`: the terminal. Nothing more is read.
   * - `tail`: the terminal, but usage or an error may follow.
   * - `if-clean`: counts only if the body now ends cleanly.
   * - `announced`: does not count yet.
   */
  standing: 'final' | 'tail' | 'if-clean' | 'announced'
}

const MAX_USAGE_LENGTH = 2 ** 20

/** What a decoder saw besides content. It draws no conclusion: `decide` does. */
export class StreamFacts {
  id: string | null = null
  model: string | null = null
  stop: Stop | null = null
  /** A typed refusal was seen. */
  refused = false
  /** The provider marked a tool call as unfinished. */
  cutCall = false
  usage: JsonObject | null = null
  /** `usage` is the final one. */
  accounting = false
  #unweighed = 0

  constructor(private readonly finishSynonyms: readonly string[]) {}

  identify(id: unknown, model: unknown): void {
    if (this.id === null && typeof id === 'string' && id !== '') this.id = id
    if (this.model === null && typeof model === 'string' && model !== '') this.model = model
  }

  stopped(word: string, words: StopWords, standing: Stop['standing']): void {
    const meaning = words.get(word) ?? (this.finishSynonyms.includes(word) ? 'finished' : 'other')
    this.stop = { word, meaning, standing }
  }

  /** Content came without a finish, so no finish or usage before it was the last. */
  wentOn(): void {
    this.stop = null
    this.accounting = false
  }

  /** Providers repeat running totals, so a later report overwrites field by field and is never added. */
  count(reported: unknown, final: boolean): void {
    if (reported == null) return
    const usage = object(reported, 'usage')
    this.usage = this.usage === null ? usage : overwrite(this.usage, usage, true)
    this.accounting = final && Object.values(usage).some((value) => typeof value === 'number')
  }

  /** Usage is no part of the answer, so it has a limit of its own. It is weighed once per that much of frames. */
  weigh(frameLength: number): void {
    this.#unweighed += frameLength
    if (this.#unweighed < MAX_USAGE_LENGTH) return
    this.#unweighed = 0
    if (JSON.stringify(this.usage).length <= MAX_USAGE_LENGTH) return
    this.usage = null
    this.accounting = false
    throw new Fault('limit', 'The usage report is larger than 1 MiB.')
  }
}

function overwrite(old: JsonObject, fresh: JsonObject, withDetails: boolean): JsonObject {
  for (const key in fresh) {
    const value = fresh[key]
    if (value === null || key === '__proto__') continue
    const before = old[key]
    old[key] = withDetails && isObject(before) && isObject(value) ? overwrite(before, value, false) : value
  }
  return old
}

export function tokens(value: unknown): number | null {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null
}

/** The sum of the counts that were reported, or `null` if none was. */
export function sumOfTokens(...values: unknown[]): number | null {
  return values.map(tokens).reduce((sum, count) => (count === null ? sum : (sum ?? 0) + count), null)
}
