import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Event, Request, Verdict } from 'lastword'

const ADDRESS = process.env.LASTWORD_URL || '127.0.0.1:5278'
const BASE_URL = ADDRESS.includes('://') ? ADDRESS : `http://${ADDRESS}`
const AUTHORIZATION = { authorization: `Bearer ${process.env.LASTWORD_TOKEN ?? ''}` }
const VERDICTS = new Set(['completed', 'incomplete', 'failed', 'interrupted'])
/** The pauses before each try to rejoin a call. Make the list as long as the outages that you expect. */
const PAUSES_MS = [100, 1000, 2000, 4000]

export type Outcome = Verdict | { type: 'rejected'; body: string } | { type: 'lost'; cause: string }

/** Makes one call, and passes on its text as it arrives. After a lost connection it goes on where it left off. */
export async function call(request: Request, onText: (text: string) => void): Promise<Outcome> {
  // With a key the call outlives its connection, and the same request joins it instead of starting another.
  const headers: Record<string, string> = { ...AUTHORIZATION, 'idempotency-key': randomUUID() }
  const body = JSON.stringify(request)
  let callId: string | undefined
  let failures = 0

  async function follow(): Promise<Outcome> {
    // fetch gives up after 300 s without a byte. A stream has heartbeats, so it never gets there.
    const response = await fetch(`${BASE_URL}/v1/stream`, { method: 'POST', headers, body })
    if (!response.ok || !response.body) {
      const refusal = await response.text()
      return callId ? { type: 'lost', cause: refusal } : { type: 'rejected', body: refusal }
    }
    for await (const { id, event } of frames(response.body)) {
      if (id) headers['last-event-id'] = id
      failures = 0
      if (event.type === 'start') callId = event.id
      else if (event.type === 'text') onText(event.text)
      else if (isVerdict(event)) return event
    }
    return { type: 'lost', cause: 'the stream ended early' }
  }

  // Leaving does not stop a call that has a key, so Ctrl-C must cancel it. The key leads to the call's replica.
  async function cancel(): Promise<void> {
    const options = { method: 'DELETE', headers, signal: AbortSignal.timeout(2000) }
    if (callId) await fetch(`${BASE_URL}/v1/calls/${callId}`, options).catch(() => {})
    process.exit(130)
  }

  process.once('SIGINT', cancel)
  try {
    while (true) {
      const outcome = await follow().catch(asLoss)
      const pause = PAUSES_MS[failures++]
      // Without an event's id, a daemon that has restarted could not tell that this is no new call.
      if (outcome.type !== 'lost' || !headers['last-event-id'] || pause === undefined) return outcome
      await sleep(pause)
    }
  } finally {
    process.off('SIGINT', cancel)
  }
}

/** fetch reports network failures as TypeErrors with a cause. */
function asLoss(error: unknown): Outcome {
  if (error instanceof TypeError && error.cause) return { type: 'lost', cause: String(error.cause) }
  throw error
}

/** Says how a call ended, and sets the exit code that `lastword chat` would. */
export function report(outcome: Outcome): void {
  const [code, line] = describe(outcome)
  console.error(`\n${line}`)
  process.exitCode = code
}

function describe(outcome: Outcome): [code: number, line: string] {
  switch (outcome.type) {
    case 'completed':
      return [0, `completed: ${outcome.reason}`]
    case 'rejected':
      return [1, `rejected: ${outcome.body}`]
    case 'incomplete':
      return [2, `incomplete: ${outcome.reason}. The text above is not the whole answer.`]
    case 'failed':
      return [3, `failed: ${outcome.reason}. ${outcome.failure.detail}`]
    case 'interrupted':
      return [4, `interrupted: ${outcome.reason}. A retry may bill twice.`]
    case 'lost':
      return [4, `no verdict: the connection to lastword was lost (${outcome.cause}). Treat the call as interrupted.`]
  }
}

/** A blank line ends each frame. A frame that never gets one was cut, and is dropped with its id. */
async function* frames(body: ReadableStream<Uint8Array>): AsyncGenerator<{ id: string | undefined; event: Event }> {
  let unfinished = ''
  let frame: { id?: string; data?: string } = {}
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    const lines = chunk.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ''
    for (const line of lines) {
      if (line.startsWith('id: ')) frame.id = line.slice('id: '.length)
      else if (line.startsWith('data: ')) frame.data = line.slice('data: '.length)
      else if (line === '' && frame.data) {
        yield { id: frame.id, event: JSON.parse(frame.data) as Event }
        frame = {}
      }
    }
  }
}

function isVerdict(event: Event): event is Verdict {
  return VERDICTS.has(event.type)
}
