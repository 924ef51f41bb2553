import type { Part } from '../schema/messages.js'
import { packPart, toCarrier } from './carrier-format.js'

/** Shares the parts of one answer out among its carriers, in order, as the parts become known. */
export class Carriers {
  /** By index. A part that has not ended is a hole. */
  #parts: Part[] = []
  readonly #carried: string[] = []
  #waiting: Part[] = []
  #replaces = 0
  #hasReplay = false
  #hasHiddenReplay = false
  /** The content is final and has no call, so no carrier will follow its last text. An earlier one takes that along. */
  #takesAll = false

  set(index: number, part: Part): void {
    this.#parts[index] = part
  }

  /** Those of the parts from `start` up to `end` that have ended. */
  partsIn(start: number, end: number): Part[] {
    return this.#parts.slice(start, end).filter(Boolean)
  }

  /** Takes the final content. Some servers sign their reasoning late, after a carrier has left without that. */
  settle(content: Part[]): void {
    const changed = this.#carried.findIndex((packed, at) => !content[at] || packed !== packPart(content[at]))
    if (changed >= 0) this.#replaces = this.#carried.splice(changed).length
    this.#parts = content
    this.#takesAll = !content.some((part) => part.type === 'tool_call')
    this.#clear()
  }

  /** A carrier for the parts before `end` that none has had yet, if any of them has replay data. */
  take(end = this.#parts.length): string | undefined {
    this.#gather(this.#takesAll ? this.#parts.length : end)
    if (!this.#hasReplay) return undefined
    const packed = this.#waiting.map(packPart)
    const carrier = toCarrier(this.#replaces, packed)
    for (const text of packed) this.#carried.push(text)
    this.#replaces = 0
    this.#clear()
    return carrier
  }

  /** As `take`, but only for a part that has no block to carry it, such as redacted reasoning. */
  takeHidden(end: number): string | undefined {
    this.#gather(end)
    return this.#hasHiddenReplay ? this.take(end) : undefined
  }

  #gather(end: number): void {
    for (let at = this.#carried.length + this.#waiting.length; at < end; at++) {
      const part = this.#parts[at]
      if (!part) return
      this.#waiting.push(part)
      if (!part.replay) continue
      this.#hasReplay = true
      this.#hasHiddenReplay ||= part.type === 'opaque' || (part.type === 'reasoning' && part.text === '')
    }
  }

  #clear(): void {
    this.#waiting = []
    this.#hasReplay = false
    this.#hasHiddenReplay = false
  }
}
