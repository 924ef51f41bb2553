import { getHeapStatistics, setFlagsFromString } from 'node:v8'

/** Below this heap limit, memory matters more than time. */
const ROOMY_HEAP_BYTES = 2 ** 30

/**
 * Lets the heap grow to four times its live size between full collections, which is the most that V8 chooses by itself.
 * V8 counts buffers as growth, and would otherwise collect the whole heap after every few large requests, doubling
 * their cost.
 */
export function spaceOutCollections(): void {
  if (getHeapStatistics().heap_size_limit >= ROOMY_HEAP_BYTES) setFlagsFromString('--heap-growing-percent=300')
}
