import { buffer } from 'node:stream/consumers'
import { SetupError } from '../config/error.js'
import { answerAsDemo } from '../server/demo/demo.js'
import { type Playback, startFake } from '../server/demo/fake.js'
import { MODELS } from '../server/demo/models.js'
import type { CapturedExchange } from '../server/observe/capture/reader.js'
import { awsEventStream, startsAsEventStream } from '../sse/event-stream.js'
import { SSE } from '../sse/parser.js'
import { openSavedStream } from './saved-stream.js'
import { table } from './terminal.js'

/** These describe the captured connection and its coding, not the bytes that are replayed. */
const FRAMING_HEADERS = /^(connection|content-encoding|content-length|keep-alive|trailer|transfer-encoding)$/

interface FakeFlags {
  host: string
  port: number
  replay?: string
  id?: string
  atOnce?: boolean
  cut?: number
  end?: 'clean' | 'reset'
}

export async function fake(flags: FakeFlags): Promise<void> {
  const recordings = flags.replay === undefined ? [] : await load(flags.replay, flags.id ?? '')
  let served = 0
  const { url } = await startFake(
    (request) => {
      if (request.method !== 'POST') return answerAsDemo(request)
      return alter(recordings[served++ % recordings.length] ?? answerAsDemo(request), flags)
    },
    flags.host,
    flags.port,
  )
  const models = table(Object.entries(MODELS).map(([name, { about }]) => [name, about]))
  console.error(`The fake provider is listening on ${url}. It takes any key, or none.`)
  console.error(`Base URL: ${url}/v1 for OpenAI clients, ${url} for Anthropic, Gemini and Bedrock clients.`)
  console.error(flags.replay ? `Every POST is answered from ${flags.replay}.` : `Models:\n${models.trimEnd()}`)
}

async function load(path: string, id: string): Promise<Playback[]> {
  const saved = await openSavedStream(path)
  if (saved.kind === 'raw') {
    const bytes = await buffer(saved.chunks)
    const { contentType } = startsAsEventStream(bytes) ? awsEventStream : SSE
    return [{ headers: { 'content-type': saved.startsAsJson ? 'application/json' : contentType }, chunks: [{ bytes }] }]
  }
  const exchanges: CapturedExchange[] = []
  for await (const exchange of saved.capture.exchanges(id)) exchanges.push(exchange)
  const recordings = exchanges.sort((a, b) => a.index - b.index).flatMap((exchange) => playbackOf(exchange) ?? [])
  if (recordings.length === 0) throw new SetupError(`${path} holds no response${id && ` with the id ${id}`}`)
  return recordings
}

function playbackOf({ response, chunks, end }: CapturedExchange): Playback | undefined {
  if (!response) return undefined
  const ending = end?.ending
  const endedWell = ending?.how === 'enough' || (ending?.how === 'ended' && ending.framed)
  return {
    status: response.status,
    headers: Object.fromEntries(Object.entries(response.headers).filter(([name]) => !FRAMING_HEADERS.test(name))),
    waitMs: response.ms,
    chunks: chunks.map(({ ms, bytes }, at) => ({
      waitMs: Math.floor(ms) - Math.floor((chunks[at - 1] ?? response).ms),
      bytes,
    })),
    ending: endedWell ? 'end' : 'close',
  }
}

function alter(playback: Playback, { atOnce, cut, end }: FakeFlags): Playback {
  let left = cut ?? Number.POSITIVE_INFINITY
  const chunks = [...playback.chunks].flatMap(({ waitMs, bytes }) => {
    if (left === 0) return []
    const kept = (typeof bytes === 'string' ? Buffer.from(bytes) : bytes).subarray(0, left)
    left -= kept.length
    return { waitMs: atOnce ? 0 : waitMs, bytes: kept }
  })
  const ending = end === 'reset' ? 'reset' : end || cut !== undefined ? 'end' : playback.ending
  return { ...playback, waitMs: atOnce ? 0 : playback.waitMs, chunks, ending }
}
