export type JsonObject = Record<string, unknown>

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

const BACKSLASH = 92
const MAX_DEPTH = 1000
/** `JSON.parse` spends up to a microsecond and a hundred bytes on each, however short its text. */
const MAX_KEYS_AND_CONTAINERS = 1_000_000
const MAX_VALUES = 4_000_000

/** The parsed value, or `undefined` for anything that is not JSON, or is absurdly deep or wide. */
export function tryParse(text: string): unknown {
  if (excessOf(text)) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Why `tryParse` gave no object for a text. */
export function flawOf(text: string): string {
  return excessOf(text) ?? 'is not a JSON object'
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON escapes them
const NEEDS_ESCAPE = /["\\\0-\x1f\x85\u2028\u2029\ud800-\udfff]/

const LINE_SEPARATORS = /[\x85\u2028\u2029]/g

/** JSON allows these three as they are, but Python's line readers would end an SSE line at each. */
export function escapeLineSeparators(json: string): string {
  return json.replace(LINE_SEPARATORS, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** `JSON.stringify` for a string, which is four times as fast on a plain delta. */
export function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? escapeLineSeparators(JSON.stringify(text)) : `"${text}"`
}

export function isObjectText(text: string): boolean {
  return isObject(tryParse(text))
}

/** About how many bytes a JSON value has as text, found without writing that text. */
export function sizeOf(value: unknown): number {
  if (typeof value === 'string') return value.length + 3
  if (typeof value !== 'object' || value === null) return 8
  let size = 16
  if (Array.isArray(value)) for (const entry of value) size += sizeOf(entry)
  else for (const key in value) size += key.length + 3 + sizeOf((value as JsonObject)[key])
  return size
}

/** The value under a path of keys, or `undefined` where the path leaves the objects. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((node, key) => (isObject(node) ? node[key] : undefined), value)
}

/**
 * Says how JSON text is too deep or too wide, if it is. `JSON.parse` would spend gigabytes on such text and hold up
 * every other call, and `JSON.stringify` would overflow on its depth.
 */
function excessOf(text: string): string | undefined {
  if (text.length <= MAX_DEPTH * 2) return undefined
  // Counting brackets, even those inside strings, is much quicker than the scan, and clears most long frames.
  if (text.length <= MAX_KEYS_AND_CONTAINERS && count(text, '{') + count(text, '[') <= MAX_DEPTH) return undefined
  let depth = 0
  let width = 0
  let values = 0
  for (let at = 0; at < text.length; at++) {
    const char = text[at]
    if (char === '"') at = closingQuote(text, at)
    else if (char === ':') width++
    else if (char === ',') values++
    else if (char === '}' || char === ']') depth--
    else if (char === '{' || char === '[') {
      width++
      if (++depth > MAX_DEPTH) return `nests more than ${MAX_DEPTH} levels deep`
    }
  }
  if (width > MAX_KEYS_AND_CONTAINERS) return `has more than ${MAX_KEYS_AND_CONTAINERS} keys, objects and lists`
  return values > MAX_VALUES ? `has more than ${MAX_VALUES} values` : undefined
}

function count(text: string, char: string): number {
  let found = 0
  for (let at = text.indexOf(char); at >= 0; at = text.indexOf(char, at + 1)) found++
  return found
}

/** Where the JSON string that opens at `opening` closes, or the end of the text. */
export function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0
    while (text.charCodeAt(at - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return at
  }
  return text.length
}
