import { buffer } from 'node:stream/consumers'
import { SetupError } from '../config/error.js'
import { answerAsDemo } from '../server/demo/demo.js'
import { type Playback, startFake } from '../server/demo/fake.js'
import { MODELS } from '../server/demo/models.js'
import type { CaptureLine } from '../server/observe/capture/format.js'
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

type Recording = Playback & { chunks: { waitMs?: number; bytes: Buffer }[] }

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
  console.error(`Base URL: ${url}/v1 for OpenAI clients, ${url} for Anthropic and Gemini clients.`)
  console.error(flags.replay ? `Every POST is answered from ${flags.replay}.` : `Models:\n${models.trimEnd()}`)
}

async function load(path: string, id: string): Promise<Recording[]> {
  const saved = await openSavedStream(path)
  if (saved.kind === 'raw') return [{ chunks: [{ bytes: await buffer(saved.chunks) }] }]
  const recordings: Recording[] = []
  const open = new Map<string, { recording: Recording; ms: number; bytes: number }>()
  const take = (line: CaptureLine): void => {
    if (line.type === 'response') {
      const headers = Object.fromEntries(Object.entries(line.headers).filter(([name]) => !FRAMING_HEADERS.test(name)))
      // Until an entry says how the body ended, it has not ended well.
      const recording: Recording = { status: line.status, headers, waitMs: line.ms, chunks: [], ending: 'close' }
      recordings.push(recording)
      open.set(line.id, { recording, ms: line.ms, bytes: 0 })
    }
    const call = open.get(line.id)
    if (!call) return
    if (line.type === 'chunk' && line.offset === call.bytes) {
      const bytes = Buffer.from(line.base64, 'base64')
      call.recording.chunks.push({ waitMs: Math.floor(line.ms) - Math.floor(call.ms), bytes })
      Object.assign(call, { ms: line.ms, bytes: call.bytes + bytes.length })
    } else if (line.type === 'end' && line.bytes === call.bytes) {
      const { ending } = line
      if (ending.how === 'enough' || (ending.how === 'ended' && ending.framed)) call.recording.ending = 'end'
    }
  }
  for await (const line of saved.lines) if (line?.id.startsWith(id)) take(line)
  if (recordings.length === 0) throw new SetupError(`${path} holds no response${id && ` with the id ${id}`}`)
  return recordings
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
