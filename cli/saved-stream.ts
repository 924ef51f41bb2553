import { createReadStream } from 'node:fs'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { messageOf, SetupError } from '../config/error.js'
import { type CaptureLine, readCaptureLine } from '../server/observe/capture/format.js'

const CHUNK_BYTES = 256 << 10
const SNIFF_BYTES = 64
/** A crash may have torn the first line anywhere. */
const CAPTURE_START = /^\s*\{("(v(":|"?\s)|\s)|\r?\n\{"v":)/

export type SavedStream =
  | { kind: 'raw'; chunks: AsyncIterable<Buffer>; startsAsJson: boolean }
  /** `undefined` stands for a line that cannot be read. */
  | { kind: 'capture'; lines: AsyncIterable<CaptureLine | undefined> }

/** Opens a capture or a raw SSE body, and tells which it is. `-` is standard input. */
export async function openSavedStream(path: string): Promise<SavedStream> {
  const source = read(path)
  let head = Buffer.alloc(0)
  while (head.length < SNIFF_BYTES) {
    const { done, value } = await source.next()
    if (done) break
    head = Buffer.concat([head, value])
  }
  const chunks = (async function* () {
    yield head
    yield* source
  })()
  if (head.subarray(0, SNIFF_BYTES).includes(0)) throw new SetupError(`${path} is not UTF-8 text`)
  const start = head.toString('utf8', 0, SNIFF_BYTES)
  if (!CAPTURE_START.test(start)) return { kind: 'raw', chunks, startsAsJson: /^\s*[{[]/.test(start) }
  return { kind: 'capture', lines: captureLines(chunks) }
}

async function* read(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES })
  } catch (error) {
    throw new SetupError(`cannot read ${path}: ${messageOf(error)}`)
  }
}

async function* captureLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<CaptureLine | undefined> {
  for await (const line of createInterface({ input: Readable.from(chunks, { objectMode: false }) })) {
    const text = line.trim()
    if (text !== '') yield readCaptureLine(text)
  }
}
