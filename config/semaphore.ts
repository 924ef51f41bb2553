export interface Place {
  admitted: Promise<void>
  leave(): void
}

/** Lets a few tasks run at once, and the rest in the order of their arrival. */
export class Semaphore {
  #size: number
  #taken = 0
  readonly #waiting = new Set<() => void>()

  constructor(size: number) {
    this.#size = size
  }

  resize(size: number): void {
    this.#size = size
    this.#admit()
  }

  /** Joins the queue. `leave` frees the place, or gives up waiting for it, in which case `admitted` never settles. */
  enter(): Place {
    let hasLeft = false
    let waiter: () => void
    const admitted = new Promise<void>((resolve) => {
      waiter = resolve
      this.#waiting.add(waiter)
    })
    this.#admit()
    const leave = (): void => {
      if (hasLeft) return
      hasLeft = true
      if (!this.#waiting.delete(waiter)) this.#taken--
      this.#admit()
    }
    return { admitted, leave }
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (this.#taken >= this.#size) return
      this.#taken++
      this.#waiting.delete(waiter)
      waiter()
    }
  }
}
