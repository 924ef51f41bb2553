import { randomUUID } from 'node:crypto'
import { Pool } from 'undici'
import { dig, tryParse } from '../providers/core/json.js'
import { SseParser } from '../sse/parser.js'

export interface Outgoing {
  path: string
  headers: Record<string, string>
  body: Buffer
  /** Each call gets an Idempotency-Key of its own. */
  keyed?: boolean
}

export interface Reply {
  status: number
  /** The deltas joined, in whichever format they came. */
  text: string
  firstDeltaMs: number
  /** The `type` of each frame that holds a verdict. */
  verdicts: unknown[]
}

export class Client {
  readonly #pool: Pool

  constructor(url: string) {
    this.#pool = new Pool(url, { headersTimeout: 0, bodyTimeout: 0 })
  }

  /** `onFirstDelta` gets a function that cancels the call. */
  call({ path, headers, body, keyed }: Outgoing, onFirstDelta?: (cancel: () => void) => void): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const reply: Reply = { status: 0, text: '', firstDeltaMs: 0, verdicts: [] }
      let cancel = (): void => {}
      const startedAt = performance.now()
      const take = (json: unknown): void => {
        if (dig(json, 'evidence')) reply.verdicts.push(dig(json, 'type'))
        const text = textIn(json, plain !== undefined)
        if (!text) return
        if (!reply.text) {
          reply.firstDeltaMs = performance.now() - startedAt
          onFirstDelta?.(cancel)
        }
        reply.text += text
      }
      const parser = new SseParser(({ data }) => take(tryParse(data)))
      let plain: Buffer[] | undefined
      this.#pool.dispatch(
        { method: 'POST', path, headers: keyed ? { ...headers, 'idempotency-key': randomUUID() } : headers, body },
        {
          onRequestStart(controller) {
            cancel = () => controller.abort(new Error('cancelled'))
          },
          onResponseStart(_controller, status, headers) {
            reply.status = status
            if (headers['content-type']?.includes('json')) plain = []
          },
          onResponseData: (_, chunk) => (plain ? plain.push(chunk) : parser.push(chunk)),
          onResponseEnd() {
            if (plain) take(tryParse(Buffer.concat(plain).toString()))
            resolve(reply)
          },
          onResponseError: (_, error) => reject(error),
        },
      )
    })
  }

  close(): Promise<void> {
    return this.#pool.destroy()
  }
}

/** The fields that hold a delta, or a whole answer, for some contender. */
interface Spelling {
  type?: string
  text?: string
  delta?: string | { text?: string }
  message?: { content: { text?: string }[] }
  content?: { text?: string }[]
  output?: { content?: { text?: string }[] }[]
  choices?: { delta?: { content?: string }; message?: { content?: string } }[]
  candidates?: { content?: { parts?: { text?: string }[] } }[]
}

function textIn(json: unknown, isWhole: boolean): string | undefined {
  const { type, text, delta, message, content, output, choices, candidates } = (json ?? {}) as Spelling
  if (isWhole) {
    const parts = message?.content ?? content ?? output?.[0]?.content ?? candidates?.[0]?.content?.parts
    return parts?.[0]?.text ?? choices?.[0]?.message?.content
  }
  if (type?.endsWith('.done')) return undefined
  return (
    text ??
    (typeof delta === 'string' ? delta : delta?.text) ??
    choices?.[0]?.delta?.content ??
    candidates?.[0]?.content?.parts?.[0]?.text
  )
}
