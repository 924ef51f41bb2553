/** Work that several callers wait for together. Each may leave by itself, and the last one to leave aborts it. */
export class SharedTask<T> {
  readonly #controller = new AbortController()
  readonly #result: Promise<T>
  #waiters = 0
  #isOver = false

  /** `onOver` is called once, when the work has settled or been aborted, after which nobody may join. */
  constructor(
    work: (signal: AbortSignal) => Promise<T>,
    private readonly onOver: () => void,
  ) {
    this.#result = work(this.#controller.signal).finally(() => this.#end())
  }

  /** Rejects with the signal's reason as soon as it is aborted. */
  join(signal: AbortSignal): Promise<T> {
    this.#waiters++
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        reject(signal.reason)
        if (--this.#waiters > 0) return
        // Sockets are closed within `abort`, so a replacement never runs beside this task.
        this.#controller.abort()
        this.#end()
      }
      this.#result.then(resolve, reject).finally(() => signal.removeEventListener('abort', leave))
      if (signal.aborted) leave()
      else signal.addEventListener('abort', leave, { once: true })
    })
  }

  #end(): void {
    if (this.#isOver) return
    this.#isOver = true
    this.onOver()
  }
}
