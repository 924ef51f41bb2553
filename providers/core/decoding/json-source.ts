import { closingQuote } from '../json.js'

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
    this.#children ??= split(this.text)
    return this.#children.get(key)?.at(...rest)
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
        children.set(key ?? children.size, new JsonSource(text.slice(start, at).trim()))
        start = at + 1
      }
      if (char !== ',') depth--
    }
  }
  return children
}
