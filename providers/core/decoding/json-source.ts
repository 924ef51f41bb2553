import { closingQuote, isObject } from '../json.js'
import { optionalString } from './shape.js'

/**
 * A value inside valid JSON text, as it was written. Tool arguments that arrive as objects are cut out with this,
 * because `JSON.parse` would round their long integers.
 */
export class JsonSource {
  #children: Map<string | number, JsonSource> | undefined

  constructor(readonly text: string) {}

  at(...path: (string | number)[]): JsonSource | undefined {
    const [key, ...rest] = path
    if (key === undefined) return this
    return this.#split()
      .get(key)
      ?.at(...rest)
  }

  /** The fields of an object, or the entries of a list. */
  entries(): Iterable<[string | number, JsonSource]> {
    return this.#split()
  }

  #split(): Map<string | number, JsonSource> {
    this.#children ??= split(this.text)
    return this.#children
  }
}

function split(text: string): Map<string | number, JsonSource> {
  const children = new Map<string | number, JsonSource>()
  let depth = 0
  let start = 0
  let key: string | undefined
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') at = closingQuote(text, at)
    else if (char === '{' || char === '[') {
      if (++depth === 1) start = at + 1
    } else if (depth === 1 && char === ':') {
      key = JSON.parse(text.slice(start, at))
      start = at + 1
    } else if (char === ',' || char === '}' || char === ']') {
      if (depth === 1) {
        const value = text.slice(start, at).trim()
        if (value !== '') children.set(key ?? children.size, new JsonSource(value))
        start = at + 1
      }
      if (char !== ',') depth--
    }
  }
  return children
}

/** A tool call's arguments as text. Most servers send text, and some an object, of which an empty one says nothing. */
export function argumentsText(value: unknown, source: () => JsonSource | undefined): string {
  if (!isObject(value)) return optionalString(value, 'The arguments of a tool call')
  return Object.keys(value).length === 0 ? '' : (source()?.text ?? '')
}
