import type { Prompt } from './prompt.js'
import type { Cacheable, CacheMark } from './prompt-request.js'
import { isBlank } from './text.js'
import type { Output, ToolResult, Turn } from './turns.js'

/** Anthropic and Bedrock refuse a fifth. */
const MAX_MARKS = 4

/** The marks to send, by the tool, part or result that each follows. */
export type CacheMarks = Map<Cacheable, CacheMark>

/**
 * The caller's own marks. A request for caching adds one after what rarely changes, if the caller set none, and one at
 * the end for the next turn. `system` and `turns` are in the order in which they are sent.
 */
export function cacheMarks(prompt: Prompt, system: Output[], turns: Turn[]): CacheMarks {
  const marks: CacheMarks = new Map()
  const collect = (places: readonly Cacheable[]): void => {
    for (const place of places) if (place.cache_control) marks.set(place, place.cache_control)
  }
  collect(prompt.tools ?? [])
  collect(system)
  for (const turn of turns) collect(turn.role === 'tool' ? turn.results : turn.parts)
  if (prompt.cache) {
    const usual = [marks.size === 0 ? (system.at(-1) ?? prompt.tools?.at(-1)) : undefined, lastInput(turns)]
    for (const place of usual) if (place && !marks.has(place)) marks.set(place, prompt.cache)
  }
  // The first mark covers the instructions and the last ones the newest turns, so those between them matter least.
  for (const place of [...marks.keys()].slice(1, 1 - MAX_MARKS)) marks.delete(place)
  return marks
}

function lastInput(turns: Turn[]): Output | ToolResult | undefined {
  for (let at = turns.length - 1; at >= 0; at--) {
    const turn = turns[at] as Turn
    if (turn.role === 'tool') return turn.results.at(-1)
    const part = turn.role === 'user' && turn.parts.findLast((input) => input.type !== 'text' || !isBlank(input.text))
    if (part) return part
  }
  return undefined
}

/** A mark as Anthropic and OpenRouter spell it. */
export function cacheControl(mark: CacheMark | undefined): { type: 'ephemeral'; ttl?: '5m' | '1h' } | undefined {
  return mark && { type: 'ephemeral', ttl: mark.ttl ?? undefined }
}
