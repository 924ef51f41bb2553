import { Fault } from '../fault.js'
import { isObject, type JsonObject, sizeOf } from '../json.js'
import { object } from './shape.js'

const MAX_BYTES = 2 ** 20
const INPUT_FIELD = /input|prompt|cache/i

/** The provider's usage object, merged from all of its reports. */
export class UsageReport {
  #merged: JsonObject | null = null
  #isFinal = false
  #isFrozen = false
  #bytesSinceCheck = 0

  get merged(): JsonObject | null {
    return this.#merged
  }

  get isFinal(): boolean {
    return this.#isFinal
  }

  /** Providers repeat running totals, so a later report overwrites field by field and is never added. */
  add(value: unknown, isFinal: boolean): void {
    if (this.#isFrozen) return
    const report = object(value, 'usage')
    const counts = Object.values(report)
    // Some relays close with zeros for the input that they reported at the start.
    const keepsInput = this.#merged !== null && counts.includes(0) && hasNoInput(report)
    this.#merged ??= {}
    for (const key in report) {
      if (!(keepsInput && key in this.#merged && INPUT_FIELD.test(key))) overwrite(this.#merged, key, report[key])
    }
    this.#isFinal = isFinal && counts.some((count) => typeof count === 'number')
  }

  /** The generation went on, so the last report was not the final one. */
  reopen(): void {
    this.#isFinal = false
  }

  /** A verdict holds the merged object, which must not change under it. */
  freeze(): void {
    this.#isFrozen = true
  }

  /** Usage is no part of the answer, so it has its own size limit. Measuring once per MiB of frames keeps that cheap. */
  checkSize(frameBytes: number): void {
    this.#bytesSinceCheck += frameBytes
    if (this.#bytesSinceCheck < MAX_BYTES) return
    this.#bytesSinceCheck = 0
    if (sizeOf(this.#merged) <= MAX_BYTES) return
    this.#merged = null
    this.#isFinal = false
    throw new Fault('limit', "The upstream's usage report is larger than 1 MiB.")
  }
}

function hasNoInput(report: JsonObject): boolean {
  return Object.entries(report).every(([key, count]) => !(typeof count === 'number' && count && INPUT_FIELD.test(key)))
}

/** Objects of details are merged into copies, since a frame's own JSON may still be in use. */
function overwrite(merged: JsonObject, key: string, value: unknown, isDetail = false): void {
  if (key === '__proto__') return
  if (value === null) merged[key] ??= null
  else if (isDetail || !isObject(value)) merged[key] = value
  else {
    const before = merged[key]
    const details = isObject(before) ? before : {}
    for (const name in value) overwrite(details, name, value[name], true)
    merged[key] = details
  }
}
