import type { ServerResponse } from 'node:http'

export interface Source {
  pause(): void
  resume(): void
}

/** The body of a streamed response: one write per turn of the event loop, and a pause while the caller lags. */
export class BatchedWriter {
  /** The caller has not taken what was written. */
  full = false
  #unwritten = ''
  #begun = false

  constructor(
    private readonly response: ServerResponse,
    private readonly source: Source,
    /** Restarted by each write. */
    private readonly silence: NodeJS.Timeout,
  ) {}

  write(text: string): void {
    if (this.#unwritten === '') process.nextTick(BatchedWriter.#flush, this)
    this.#unwritten += text
  }

  end(text: string): void {
    this.response.end(this.#unwritten + text)
    this.#unwritten = ''
  }

  static #flush(outlet: BatchedWriter): void {
    const { response } = outlet
    const text = outlet.#unwritten
    if (text === '' || response.destroyed) return
    outlet.#unwritten = ''
    outlet.silence.refresh()
    // Node writes a chunk in four pieces. Once the head is out, one piece saves a tenth of the cost of a paced delta.
    const socket = outlet.#begun && response.chunkedEncoding && response.socket?.writable ? response.socket : undefined
    outlet.#begun = true
    if (socket ? socket.write(`${Buffer.byteLength(text).toString(16)}\r\n${text}\r\n`) : response.write(text)) return
    outlet.source.pause()
    if (!outlet.full) (socket ?? response).once('drain', () => outlet.#drained())
    outlet.full = true
  }

  #drained(): void {
    this.full = false
    this.source.resume()
  }
}
