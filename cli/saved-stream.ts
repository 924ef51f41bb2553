import { createReadStream } from 'node:fs'
import { messageOf, SetupError } from '../config/error.js'
import { CaptureReader } from '../server/observe/capture/reader.js'

const CHUNK_BYTES = 256 << 10
const SNIFF_BYTES = 64
/** Windows PowerShell saves redirected output with one of these first. */
const UTF_16_MARKS = ['fffe', 'feff']
/** A crash may have torn the first line anywhere. */
const CAPTURE_START = /^\s*\{("(v(":|"?\s)|\s)|\r?\n\{"v":)/

export type SavedStream =
  { kind: 'raw'; chunks: AsyncIterable<Buffer>; startsAsJson: boolean } | { kind: 'capture'; capture: CaptureReader }

/** Opens a capture or a raw body, and tells which it is. `-` is standard input. */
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
  if (UTF_16_MARKS.includes(head.toString('hex', 0, 2))) throw new SetupError(`${path} is UTF-16. Save it as UTF-8`)
  const start = head.toString('utf8', 0, SNIFF_BYTES)
  if (!CAPTURE_START.test(start)) return { kind: 'raw', chunks, startsAsJson: /^\s*[{[]/.test(start) }
  return { kind: 'capture', capture: new CaptureReader(chunks) }
}

async function* read(path: string): AsyncGenerator<Buffer> {
  try {
    yield* path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES })
  } catch (error) {
    throw new SetupError(`cannot read ${path}: ${messageOf(error)}`)
  }
}
