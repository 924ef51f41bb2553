import type { RequestMessage, RequestPart } from '../building/prompt-request.js'

/** A part that knows where it stood in the caller's body. Only media and calls can be refused later, and need it. */
export type Located<T extends RequestPart> = T & { field?: string }

/** The translated messages, and where each stood in the caller's body, so that errors name the caller's own fields. */
export class Transcript {
  readonly messages: RequestMessage[] = []
  readonly #sources: (number | string)[] = []

  /** `list` is the API's name for its messages. */
  constructor(private readonly list: string) {}

  /** `source` is an index in the API's list, or the name of another field. */
  add(message: RequestMessage, source: number | string): void {
    this.messages.push(message)
    this.#sources.push(source)
  }

  readonly locate = (message: number, index?: number): string => {
    const content = this.messages[message]?.content
    const part: Located<RequestPart> | undefined = Array.isArray(content) ? content[index ?? -1] : undefined
    const source = this.#sources[message]
    return part?.field ?? (typeof source === 'string' ? source : `${this.list}[${source}]`)
  }
}

export function located<const T extends RequestPart>(part: Located<T>, field: string): T {
  part.field = field
  return part
}
