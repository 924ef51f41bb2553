import { once } from 'node:events'
import { createServer, type IncomingMessage, type OutgoingHttpHeaders, type ServerResponse } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { EVENT_STREAM } from '../../sse/writer.js'
import { listenError, urlOf } from '../listen.js'

const MAX_BODY_BYTES = 256 << 20
/** A reset overtakes bytes that the client has not read yet. */
const RESET_DELAY_MS = 30

export interface FakeRequest {
  method: string
  url: string
  headers: IncomingMessage['headers']
  body: string
}

/** A reply, down to its timing and the way in which it ends. */
export interface Playback {
  status?: number
  headers?: OutgoingHttpHeaders
  /** Silence before the response head. */
  waitMs?: number
  chunks: Iterable<{ waitMs?: number; bytes: string | Buffer }>
  /** `end` completes the HTTP body, `close` and `reset` break the connection, and `hang` leaves it open. */
  ending?: 'end' | 'close' | 'reset' | 'hang'
}

/** Returns nothing if it has taken over the response. */
export type Answer = (request: FakeRequest, response: ServerResponse) => Playback | undefined

/** Gives the refusal for a request that may not be served. */
type Guard = (headers: IncomingMessage['headers']) => Playback | undefined

export interface Fake {
  url: string
  close(): Promise<void>
}

/** A provider that says whatever `answer` tells it to, over real HTTP. */
export async function startFake(answer: Answer, host = '127.0.0.1', port = 0, guard?: Guard): Promise<Fake> {
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 60_000 }, (request, response) => {
    serve(answer, guard, request, response).catch(() => response.destroy())
  })
  await once(server.listen({ host, port, backlog: 4096 }), 'listening').catch((error) => {
    throw listenError(error, host, port)
  })
  return {
    url: urlOf(server),
    async close() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

export function jsonReply(status: number, body: unknown, headers?: OutgoingHttpHeaders): Playback {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    chunks: [{ bytes: JSON.stringify(body) }],
  }
}

/** An error in the part of the shape that all providers share. */
export function refusal(status: number, message: string): Playback {
  return jsonReply(status, { error: { message } })
}

async function serve(
  answer: Answer,
  guard: Guard | undefined,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { method = 'GET', url = '/', headers } = request
  const refused = guard?.(headers)
  if (refused) return play(refused, response)
  const chunks: Buffer[] = []
  let size = 0
  // A body that is too large is read to its end and dropped, so that a client that is still sending gets the refusal.
  for await (const chunk of request) {
    size += chunk.length
    if (size <= MAX_BODY_BYTES) chunks.push(chunk)
  }
  const playback =
    size > MAX_BODY_BYTES
      ? refusal(413, `The demo takes requests of up to ${MAX_BODY_BYTES >> 20} MiB.`)
      : answer({ method, url, headers, body: Buffer.concat(chunks).toString() }, response)
  if (playback) await play(playback, response)
}

export async function play(
  { status, headers, waitMs, chunks, ending = 'end' }: Playback,
  response: ServerResponse,
): Promise<void> {
  const left = new AbortController()
  const { signal } = left
  response.on('close', () => response.writableFinished || left.abort())
  if (waitMs) await sleep(waitMs, undefined, { signal })
  response.writeHead(status ?? 200, headers ?? { 'content-type': EVENT_STREAM })
  for (const chunk of chunks) {
    if (chunk.waitMs) {
      response.write('')
      await sleep(chunk.waitMs, undefined, { signal })
    }
    if (!response.write(chunk.bytes)) await once(response, 'drain', { signal })
  }
  if (ending === 'end') return void response.end()
  await new Promise((flushed) => response.write('', flushed))
  if (ending === 'close') response.socket?.end()
  if (ending !== 'reset') return
  await sleep(RESET_DELAY_MS, undefined, { signal })
  response.socket?.resetAndDestroy()
}
