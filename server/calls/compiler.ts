import type { Destination, Forwarded } from '../../providers/compile.js'
import type { Compiled } from '../../providers/core/reading/api.js'
import { Rejection } from '../../providers/core/rejection.js'
import type { ModelFacts } from '../../providers/core/target.js'
import { CompileThread, type RequestOnThread } from './compile-thread.js'
import type { MemoryBudget } from './memory-budget.js'
import { type ForwardArguments, type Outline, type Received, RequestBytes } from './request-bytes.js'

/** Past either of these, compiling could hold up every other stream for more than some tens of milliseconds. */
const MAX_MAIN_THREAD_BYTES = 2 << 20
const MAX_MAIN_THREAD_VALUES = 50_000
/** What a parsed value takes at least. `JSON.parse` cannot be stopped, and running out of heap in it is fatal. */
const BYTES_PER_VALUE = 32

/** Turns callers' requests into upstreams' requests: small ones at once, and large or wide ones on a worker thread. */
export class Compiler {
  #thread: CompileThread | undefined

  constructor(readonly budget: MemoryBudget) {}

  thread(): CompileThread {
    if (!this.#thread || this.#thread.hasStopped) this.#thread = new CompileThread(this.budget.limit)
    return this.#thread
  }

  close(): void {
    this.#thread?.stop()
  }
}

/** A caller's request, on whichever thread holds it. Each method may throw a `Rejection`. */
export class HeldRequest {
  #bytes: RequestBytes | RequestOnThread | undefined
  #items: Record<string, string> = {}

  constructor(
    received: Received,
    private readonly compiler: Compiler,
  ) {
    received.incoming.maxValues = compiler.budget.limit / BYTES_PER_VALUE
    this.#bytes = new RequestBytes(received)
  }

  get isReleased(): boolean {
    return this.#bytes === undefined
  }

  async outline(): Promise<Outline> {
    this.#moveIfLarge(0)
    const outline = await this.#held().outline()
    if (outline.values > MAX_MAIN_THREAD_VALUES) this.#moveIfLarge(Number.POSITIVE_INFINITY)
    return outline
  }

  /** Gives it the kept items that it names, which add `bytes` to it. */
  useItems(items: Record<string, string>, bytes: number): void {
    this.#items = items
    this.#moveIfLarge(bytes)
  }

  compile(to: Destination, facts: ModelFacts | undefined): Compiled | Promise<Compiled> {
    return this.#held().compile(to, facts, this.#items)
  }

  forward(...args: ForwardArguments): Forwarded | Promise<Forwarded> {
    return this.#held().forward(...args)
  }

  release(): void {
    if (!(this.#bytes instanceof RequestBytes)) this.#bytes?.release()
    this.#bytes = undefined
    this.#items = {}
  }

  #held(): RequestBytes | RequestOnThread {
    if (this.#bytes) return this.#bytes
    throw new Rejection('gone', 'The call has ended')
  }

  #moveIfLarge(moreBytes: number): void {
    if (!(this.#bytes instanceof RequestBytes)) return
    const { received } = this.#bytes
    if (received.incoming.body.length + moreBytes > MAX_MAIN_THREAD_BYTES)
      this.#bytes = this.compiler.thread().hold(received)
  }
}
