import { Worker } from 'node:worker_threads'
import type { Forwarded } from '../../providers/compile.js'
import type { Compiled } from '../../providers/core/reading/api.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Job, JobResult } from './compile-worker.js'
import type { CompileArguments, ForwardArguments, Outline, Received } from './request-bytes.js'

/** A worker that is not needed gives its memory back. */
const WORKER_IDLE_MS = 30_000
const MIN_WORKER_HEAP_MIB = 160
/** What a large request is parsed into is copied again and again unless it fits the heap's young generation. */
const YOUNG_HEAP_MIB = { roomy: 384, tight: 16 }
const ROOMY_BUDGET_BYTES = 512 << 20
/** A process this many times the size of its budget is short of memory. Ending the worker frees its garbage at once. */
const TIGHT_MEMORY_BUDGETS = 3

export interface RequestOnThread {
  outline(): Promise<Outline>
  compile(...args: CompileArguments): Promise<Compiled>
  forward(...args: ForwardArguments): Promise<Forwarded>
  release(): void
}

/** The worker thread that holds and compiles large requests, one job after another. */
export class CompileThread {
  hasStopped = false
  readonly #worker: Worker
  readonly #waiting: ((result: JobResult) => void)[] = []
  readonly #idle = setTimeout(() => this.#held === 0 && this.stop(), WORKER_IDLE_MS).unref()
  #held = 0
  #lastId = 0

  constructor(private readonly memoryBytes: number) {
    // A heap limit makes the worker collect before it outgrows a container, and reaching it ends the worker alone.
    const maxOldGenerationSizeMb = Math.max(MIN_WORKER_HEAP_MIB, Math.ceil((2 * memoryBytes) / 2 ** 20))
    const maxYoungGenerationSizeMb = YOUNG_HEAP_MIB[memoryBytes < ROOMY_BUDGET_BYTES ? 'tight' : 'roomy']
    const resourceLimits = { maxOldGenerationSizeMb, maxYoungGenerationSizeMb }
    this.#worker = new Worker(new URL('./compile-worker.js', import.meta.url), { resourceLimits, execArgv: [] })
      .on('message', (result: JobResult) => this.#waiting.shift()?.(result))
      .on('error', (error: NodeJS.ErrnoException) => {
        if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') this.#waiting.shift()?.({ bug: error })
      })
      .on('exit', () => this.stop())
  }

  /** Takes over the request's body, which cannot be used afterwards. */
  hold(received: Received): RequestOnThread {
    const id = ++this.#lastId
    this.#held++
    const transfer = received.incoming.body.length > Buffer.poolSize ? [received.incoming.body.buffer] : []
    this.#run({ id, task: 'hold', received }, transfer as ArrayBuffer[]).catch(() => {})
    return {
      outline: () => this.#run({ id, task: 'outline' }),
      compile: (...args) => this.#run<Compiled>({ id, task: 'compile', args }).then(withBuffer),
      forward: (...args) => this.#run<Forwarded>({ id, task: 'forward', args }).then(withBuffer),
      release: () => {
        this.#held--
        this.#idle.refresh()
        if (this.#held === 0 && process.memoryUsage.rss() > this.memoryBytes * TIGHT_MEMORY_BUDGETS) this.stop()
        else this.#run({ id, task: 'release' }).catch(() => {})
      },
    }
  }

  stop(): void {
    this.hasStopped = true
    clearTimeout(this.#idle)
    this.#worker.terminate()
    for (const settle of this.#waiting.splice(0)) settle(OUT_OF_MEMORY)
  }

  async #run<T>(job: Job, transfer?: ArrayBuffer[]): Promise<T> {
    const result = await new Promise<JobResult>((settle) => {
      if (this.hasStopped) return settle(OUT_OF_MEMORY)
      this.#worker.postMessage(job, transfer)
      this.#waiting.push(settle)
    })
    if ('value' in result) return result.value as T
    throw 'rejection' in result ? new Rejection(result.rejection.code, result.rejection.message) : result.bug
  }
}

const OUT_OF_MEMORY: JobResult = {
  rejection: { code: 'overloaded', message: 'lastword ran out of memory while reading large requests' },
}

/** A `Buffer` arrives from another thread as a plain `Uint8Array`. */
function withBuffer<T extends { body: Buffer }>(result: T): T {
  const { buffer, byteOffset, byteLength } = result.body
  return { ...result, body: Buffer.from(buffer, byteOffset, byteLength) }
}
