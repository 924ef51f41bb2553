import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { type CapturedEnding, type CaptureLine, readCaptureLine } from './format.js'

const OPENING_BYTES = 4096

/** One attempt, put together from its entries. Each `ms` counts from its request. */
export interface CapturedExchange {
  /** Its place among the file's requests, from 0. */
  index: number
  request: CaptureLine & { type: 'request' }
  sent: boolean
  response: { ms: number; status: number; headers: Record<string, string> } | undefined
  /** The body up to the first lost entry: reading past a gap could make a whole answer of one that is not. */
  chunks: { ms: number; bytes: Buffer }[]
  /** Absent if entries were lost, or if the attempt was still running when the capture stopped. */
  end: { ms: number; ending: CapturedEnding } | undefined
  lostEntries: boolean
}

/** Reads a capture, in which the entries of concurrent calls are interleaved. */
export class CaptureReader {
  /** Lines that were torn or damaged, so far. */
  unreadableLines = 0

  constructor(private readonly chunks: AsyncIterable<Buffer>) {}

  /**
   * Yields each attempt once it has ended, and then those that never did. `id` keeps the calls whose id starts with it,
   * and may have the prefix that an SDK shows, such as `chatcmpl-`. Any other is taken for the provider's own id,
   * which a reply that was passed through shows.
   */
  async *exchanges(id = ''): AsyncGenerator<CapturedExchange> {
    const own = id.replace(/^(chatcmpl-|resp_|msg_)/, '')
    const isProviders = !/^[\da-f]{0,8}(-[\da-f-]*)?$/.test(own)
    for await (const exchange of this.#exchangesOf(isProviders ? '' : own)) {
      if (!isProviders || openingOf(exchange).includes(JSON.stringify(id))) yield exchange
    }
  }

  async *#exchangesOf(wanted: string): AsyncGenerator<CapturedExchange> {
    const open = new Map<string, OpenExchange>()
    let requests = 0
    for await (const line of this.#lines()) {
      if (!line.id.startsWith(wanted)) continue
      const current = open.get(line.id)
      if (line.type !== 'request') current?.add(line)
      else if (current) current.exchange.lostEntries = true
      if (current && (line.type === 'request' || line.type === 'end')) {
        open.delete(line.id)
        yield current.exchange
      }
      if (line.type === 'request') open.set(line.id, new OpenExchange(requests++, line))
    }
    for (const { exchange } of open.values()) yield exchange
  }

  async *#lines(): AsyncGenerator<CaptureLine> {
    for await (const raw of createInterface({ input: Readable.from(this.chunks, { objectMode: false }) })) {
      const text = raw.trim()
      if (text === '') continue
      const line = readCaptureLine(text)
      if (line) yield line
      else this.unreadableLines++
    }
  }
}

/** Providers name their reply in its first frame. */
function openingOf({ chunks }: CapturedExchange): Buffer {
  return Buffer.concat(
    chunks.map(({ bytes }) => bytes),
    OPENING_BYTES,
  )
}

class OpenExchange {
  readonly exchange: CapturedExchange
  #bytes = 0

  constructor(index: number, request: CapturedExchange['request']) {
    this.exchange = { index, request, sent: false, response: undefined, chunks: [], end: undefined, lostEntries: false }
  }

  add(line: Exclude<CaptureLine, { type: 'request' }>): void {
    const { exchange } = this
    exchange.lostEntries ||= !this.#follows(line)
    if (exchange.lostEntries) return
    if (line.type === 'end') {
      exchange.end = line
      return
    }
    exchange.sent = true
    if (line.type === 'response') exchange.response = line
    if (line.type === 'chunk') {
      const bytes = Buffer.from(line.base64, 'base64')
      exchange.chunks.push({ ms: line.ms, bytes })
      this.#bytes += bytes.length
    }
  }

  /** Whether nothing is missing between the entries so far and this one. */
  #follows(line: CaptureLine): boolean {
    const { sent, response } = this.exchange
    if (line.type === 'response') return !response
    if (line.type === 'chunk') return response !== undefined && line.offset === this.#bytes
    if (line.type !== 'end') return true
    return line.bytes === this.#bytes && (sent || !line.sent) && (response !== undefined || !line.status)
  }
}
