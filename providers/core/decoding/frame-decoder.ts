import type { Frame } from '../../../sse/framing.js'
import { violation } from '../fault.js'
import { dig, flawOf, isObject, type JsonObject, tryParse } from '../json.js'
import type { Decoder } from './decoding.js'
import { isError, ProviderError } from './errors.js'
import type { StreamFacts } from './stream-facts.js'

const DONE = '[DONE]'

/** Checks what the frames of all protocols share, and hands their JSON to the protocol's decoder. */
export class FrameDecoder {
  frames = 0
  /** The last frame's name, else its JSON type, `[DONE]` or `message`. */
  lastEvent: string | null = null

  constructor(
    private readonly decoder: Decoder,
    private readonly facts: StreamFacts,
    private readonly typedEvents: RegExp | undefined,
  ) {}

  /** Counts a frame, and gives its parsed data. */
  parse({ event, data }: Frame): unknown {
    const json = data === DONE ? undefined : tryParse(data)
    this.frames++
    this.lastEvent = event || typeOf(json) || (data === DONE ? DONE : 'message')
    return json
  }

  /** Throws a `Fault`. */
  decode(frame: Frame, json: unknown): void {
    const { data } = frame
    const event = frame.event === 'message' ? '' : frame.event
    if (this.typedEvents && event) this.#checkName(event, typeOf(json))
    if (event === 'error' || isError(json)) {
      // Failover depends on how much was generated, so the usage beside an error counts.
      const usage = dig(json, 'usage') ?? dig(json, 'usageMetadata') ?? dig(json, 'response', 'usage')
      if (isObject(usage)) this.facts.count(usage, true)
      throw new ProviderError(json ?? data)
    }
    if (isObject(json)) this.#decodeObject(json, data, event)
    else if (data.trim() === DONE) this.#done()
    else if (!this.#isBlank(json, data, event)) throw violation(`A frame ${flawOf(data)}.`)
    this.facts.usage.checkSize(data.length)
  }

  #checkName(event: string, type: string | undefined): void {
    if (!type || type === event) return
    // llama.cpp's `error` event has the kind of error as its type.
    if (event === 'error' && !this.typedEvents?.test(type)) return
    throw violation("A frame's event name contradicts its JSON type.")
  }

  #decodeObject(json: JsonObject, text: string, event: string): void {
    if (!this.typedEvents || typeof json.type === 'string') this.decoder.decode(json, text, event)
    else if (event === '' || this.typedEvents.test(event)) throw violation('A frame has no type.')
  }

  /** `[DONE]` is no terminal, but it does end the wait for what may follow one. */
  #done(): void {
    const { finality } = this.facts
    if (finality === 'awaiting-usage' || finality === 'provisional') this.facts.confirm('final')
    this.decoder.done?.()
  }

  #isBlank(json: unknown, data: string, event: string): boolean {
    return json === null ? event === '' : data.trim() === '' && !this.typedEvents?.test(event)
  }
}

function typeOf(json: unknown): string | undefined {
  return isObject(json) && typeof json.type === 'string' ? json.type : undefined
}
