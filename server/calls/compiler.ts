import { Worker } from 'node:worker_threads'
import type { Compiled } from '../../providers/core/reading/api.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { Job, JobResult } from './compile-worker.js'
import {
  type CompileArguments,
  type ForwardArguments,
  type Forwarded,
  type Outline,
  type Received,
  RequestBytes,
} from './request-bytes.js'

/** A larger body could hold up every other stream for more than some tens of milliseconds. */
const MAX_MAIN_THREAD_BYTES = 2 << 20
/** A worker that is not needed gives its memory back. */
const WORKER_IDLE_MS = 30_000
const MIN_WORKER_HEAP_MIB = 160

/** A caller's request, on whichever thread holds it. Each method may throw a `Rejection`. */
export interface HeldRequest {
  outline(): Outline | Promise<Outline>
  compile(...args: CompileArguments): Compiled | Promise<Compiled>
  forward(...args: ForwardArguments): Forwarded | Promise<Forwarded>
  release?(): void
}

/** Turns callers' requests into upstreams' requests: small ones at once, and large ones on a worker thread. */
export class Compiler {
  #thread: CompileThread | undefined

  /** A large body is moved to the worker, and must not be used afterwards. */
  hold(received: Received, memoryBytes: number): HeldRequest {
    if (received.incoming.body.length <= MAX_MAIN_THREAD_BYTES) return new RequestBytes(received)
    if (!this.#thread || this.#thread.hasStopped) this.#thread = new CompileThread(memoryBytes)
    return this.#thread.hold(received)
  }

  close(): void {
    this.#thread?.stop()
  }
}

class CompileThread {
  hasStopped = false
  readonly #worker: Worker
  readonly #waiting: ((result: JobResult) => void)[] = []
  readonly #idle = setTimeout(() => this.#held === 0 && this.stop(), WORKER_IDLE_MS).unref()
  #held = 0
  #lastId = 0

  constructor(memoryBytes: number) {
    // With a heap limit of its own, a request that is too much for it ends the worker and not the process.
    const maxOldGenerationSizeMb = Math.max(MIN_WORKER_HEAP_MIB, Math.ceil((2 * memoryBytes) / 2 ** 20))
    const resourceLimits = { maxOldGenerationSizeMb, maxYoungGenerationSizeMb: 16 }
    this.#worker = new Worker(new URL('./compile-worker.js', import.meta.url), { resourceLimits, execArgv: [] })
      .on('message', (result: JobResult) => this.#waiting.shift()?.(result))
      .on('error', (error: NodeJS.ErrnoException) => {
        if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') this.#waiting.shift()?.({ bug: error })
      })
      .on('exit', () => this.stop())
  }

  hold(received: Received): HeldRequest {
    const id = ++this.#lastId
    this.#held++
    return {
      outline: () => this.#run({ id, task: 'outline', received }, [received.incoming.body.buffer as ArrayBuffer]),
      compile: (...args) => this.#run<Compiled>({ id, task: 'compile', args }).then(withBuffer),
      forward: (...args) => this.#run<Forwarded>({ id, task: 'forward', args }).then(withBuffer),
      release: () => {
        this.#held--
        this.#idle.refresh()
        this.#run({ id, task: 'release' }).catch(() => {})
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
