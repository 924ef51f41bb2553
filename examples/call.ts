import type { Event, Request, Verdict } from 'lastword'

const ENDPOINT = `${process.env.LASTWORD_URL ?? 'http://127.0.0.1:5278'}/v1/stream`
const VERDICTS = new Set(['completed', 'incomplete', 'failed', 'interrupted'])

export type Outcome = Verdict | { type: 'rejected'; body: string } | { type: 'lost'; cause: string }

/** Makes one call, and passes on its text as it arrives. */
export async function call(request: Request, onText: (text: string) => void): Promise<Outcome> {
  try {
    // fetch gives up after 300 s without a byte. A stream has heartbeats, so it never gets there.
    const response = await fetch(ENDPOINT, {
      method: 'POST',
      headers: { authorization: `Bearer ${process.env.LASTWORD_TOKEN ?? ''}` },
      body: JSON.stringify(request),
    })
    if (!response.ok || !response.body) return { type: 'rejected', body: await response.text() }
    for await (const event of events(response.body)) {
      if (event.type === 'text') onText(event.text)
      else if (isVerdict(event)) return event
    }
    return { type: 'lost', cause: 'the stream ended early' }
  } catch (error) {
    // fetch reports network failures as TypeErrors with a cause.
    if (error instanceof TypeError && error.cause) return { type: 'lost', cause: String(error.cause) }
    throw error
  }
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

/** Each event is one `data:` line. A line that never gets its newline was cut, and is dropped. */
async function* events(body: ReadableStream<Uint8Array>): AsyncGenerator<Event> {
  let unfinished = ''
  for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
    const lines = chunk.split('\n')
    lines[0] = unfinished + lines[0]
    unfinished = lines.pop() ?? ''
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice('data: '.length)) as Event
  }
}

function isVerdict(event: Event): event is Verdict {
  return VERDICTS.has(event.type)
}
