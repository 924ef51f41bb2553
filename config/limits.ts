import { getHeapStatistics } from 'node:v8'
import { DEFAULTS } from './defaults.js'
import type { ConfigFile } from './schema.js'

const MIB = 2 ** 20
/** What the heap and the whole process need before they hold any content. */
const IDLE_HEAP_BYTES = 64 * MIB
const IDLE_PROCESS_BYTES = 128 * MIB
/** Text may take two bytes a character, is copied when it is written, and stays until the next collection. */
const MEMORY_PER_BYTE = 3
const MIN_MEMORY_BYTES = 8 * MIB
/** Kept replies never take more than this share of the budget from the open calls. */
const KEPT_SHARE = 1 / 4

export interface Limits {
  requestBytes: number
  frameBytes: number
  answerBytes: number
  openCalls: number
  keptBytes: number
  /** For all requests, answers and kept replies together. */
  memoryBytes: number
}

export function resolveLimits(limits?: ConfigFile['limits']): Limits {
  const limit = (name: keyof typeof DEFAULTS.limits): number => limits?.[name] ?? DEFAULTS.limits[name]
  const bytes = (mebibytes: number): number => Math.ceil(mebibytes * MIB)
  const memoryBytes = limits?.memory_mib ? bytes(limits.memory_mib) : fittingMemory()
  return {
    requestBytes: bytes(limit('request_mib')),
    frameBytes: bytes(limit('frame_mib')),
    answerBytes: bytes(limit('answer_mib')),
    openCalls: limit('open_calls'),
    keptBytes: Math.min(bytes(limit('kept_mib')), memoryBytes * KEPT_SHARE),
    memoryBytes,
  }
}

/** The budget that fits both the heap's limit and the container's. */
export function fittingMemory(
  heapLimit = getHeapStatistics().heap_size_limit,
  containerLimit = process.constrainedMemory() || Number.POSITIVE_INFINITY,
): number {
  const room = Math.min(heapLimit - IDLE_HEAP_BYTES, containerLimit - IDLE_PROCESS_BYTES)
  return Math.max(MIN_MEMORY_BYTES, Math.floor(room / MEMORY_PER_BYTE))
}
