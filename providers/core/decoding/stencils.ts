import { tryParse } from '../json.js'

/** Longer frames are mostly text, which `JSON.parse` reads just as fast. */
const MAX_LENGTH = 1000
const MAX_STENCILS = 12
/** Cutting a stencil costs as much as some hundred parses. Only a common shape is likely to be met at this turn. */
const MISSES_PER_CUT = 509

/** A key, a `type` with its value, a string, a number, or a bracket. */
const TOKEN = /("type"\s*:\s*"[^"]*"|"[^"]*"\s*:)|("[^"]*")|(-?\d[\d.eE+-]*)|[{}[\]]/g
const STRING = String.raw`"([^"\\\0-\x1f]*)"`
const NUMBER = String.raw`(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)`

/** The text of one frame, with holes where its strings and numbers were. */
interface Stencil {
  pattern: RegExp
  fill(holes: RegExpExecArray): unknown
}

/**
 * `tryParse` for the frames of one upstream, at a third of the cost. A server writes nearly all of its frames in a
 * few shapes, which are learnt from the frames themselves. A frame that fits no shape exactly is parsed as usual.
 */
export class Stencils {
  /** The latest to fit comes first. */
  readonly #known: Stencil[] = []
  #misses = 0

  constructor(private readonly missesPerCut = MISSES_PER_CUT) {}

  parse(text: string): unknown {
    if (text.length > MAX_LENGTH || text.includes('\\')) return tryParse(text)
    const known = this.#known
    for (let at = 0; at < known.length; at++) {
      const stencil = known[at] as Stencil
      const holes = stencil.pattern.exec(text)
      if (!holes) continue
      for (; at > 0; at--) known[at] = known[at - 1] as Stencil
      known[0] = stencil
      return stencil.fill(holes)
    }
    const json = tryParse(text)
    // `__proto__` is the one key that means something else in an object literal.
    if (++this.#misses % this.missesPerCut === 0 && json !== undefined && !text.includes('__proto__')) {
      if (known.unshift(cut(text)) > MAX_STENCILS) known.pop()
    }
    return json
  }
}

const BY_ORIGIN = new Map<string, Stencils>()

/** Calls share what was learnt, since most are too short to earn a stencil of their own. */
export function stencilsFor(origin: string): Stencils {
  const stencils = BY_ORIGIN.get(origin) ?? new Stencils()
  BY_ORIGIN.set(origin, stencils)
  return stencils
}

/** `text` must be valid JSON without escapes. That makes it a JavaScript literal too, in which nothing can run. */
function cut(text: string): Stencil {
  const pattern = text.replace(TOKEN, (token, _key, string, number) =>
    string ? STRING : number ? NUMBER : token.replace(/[$()*+.?[\]^{|}]/g, '\\$&'),
  )
  let hole = 0
  const literal = text.replace(TOKEN, (token, _key, string, number) =>
    string ? `holes[${++hole}]` : number ? `+holes[${++hole}]` : token,
  )
  return { pattern: new RegExp(`^${pattern}$`), fill: new Function('holes', `return (${literal})`) as Stencil['fill'] }
}
