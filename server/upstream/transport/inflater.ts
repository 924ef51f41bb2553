import { createGunzip } from 'node:zlib'
import { type Fault, violation } from '../../../providers/core/fault.js'
import type { Ending } from '../../../providers/core/verdict.js'

export interface BodyListener {
  data(chunk: Buffer): void
  end(ending: Ending): void
  fail(fault: Fault): void
}

/** Decodes a gzip body, and hands over every byte that can be decoded before it reports how the body ended. */
export class Inflater {
  readonly #gunzip = createGunzip()
  #ending: Ending | undefined

  constructor(listener: BodyListener, onDrain: () => void) {
    const gunzip = this.#gunzip
    gunzip.on('data', (chunk: Buffer) => listener.data(chunk))
    gunzip.on('drain', onDrain)
    // Data after the gzip trailer ends the output before the body.
    gunzip.on('close', () => {
      if (this.#ending && !gunzip.errored) listener.end(this.#ending)
      else if (!gunzip.errored) listener.end({ how: 'ended', framed: false })
    })
    gunzip.on('error', (error: NodeJS.ErrnoException) => {
      for (let rest = gunzip.read(); rest !== null; rest = gunzip.read()) listener.data(rest)
      if (error.code !== 'Z_BUF_ERROR') listener.fail(violation('The gzip body is corrupt.', 'transport'))
      else
        listener.end(
          this.#ending?.how === 'broken' ? this.#ending : { how: 'broken', cause: 'the gzip data is cut short' },
        )
    })
  }

  /** Tells whether there is room for more. */
  write(chunk: Buffer): boolean {
    return this.#gunzip.write(chunk)
  }

  end(ending: Ending): void {
    this.#ending = ending
    this.#gunzip.end()
  }

  pause(): void {
    this.#gunzip.pause()
  }

  resume(): void {
    this.#gunzip.resume()
  }

  destroy(): void {
    this.#gunzip.removeAllListeners('close').removeAllListeners('data').destroy()
  }
}
