import type { RequestMessage, RequestPart } from '../building/prompt-request.js'

/** The translated messages, and where each stood in the caller's body, so that errors name the caller's own fields. */
export class Transcript {
  readonly messages: RequestMessage[] = []
  readonly #sources: (number | string)[] = []
  readonly #fields = new Map<RequestPart, string>()

  /** `list` is the API's name for its messages. */
  constructor(private readonly list: string) {}

  /** `source` is an index in the API's list, or the name of another field. */
  add(message: RequestMessage, source: number | string): void {
    this.messages.push(message)
    this.#sources.push(source)
  }

  /** Notes where a part stood. Only media and calls can be refused later, so only they need it. */
  place<T extends RequestPart>(part: T, field: string): T {
    this.#fields.set(part, field)
    return part
  }

  readonly locate = (message: number, part?: number): string => {
    const content = this.messages[message]?.content
    const source = this.#sources[message]
    const whole = typeof source === 'string' ? source : `${this.list}[${source}]`
    const found = Array.isArray(content) && part !== undefined ? content[part] : undefined
    return (found && this.#fieldOf(found)) ?? whole
  }

  /** A call is copied when its replay data is put back, so it is known by its id. */
  #fieldOf(part: RequestPart): string | undefined {
    if (part.type !== 'tool_call') return this.#fields.get(part)
    return [...this.#fields].findLast(([known]) => known.type === 'tool_call' && known.id === part.id)?.[1]
  }
}
