import { constants } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { Semaphore } from './semaphore.js'

export const MAX_SECRET_BYTES = 128 * 1024
const GIVE_UP_MS = 5000

/** A read from a hung mount holds one of Node's four I/O threads, which DNS and gzip need too. */
const threads = new Semaphore(2)
const reading = new Map<string, Promise<string>>()

/**
 * The text of a small file that another program may be rewriting. Callers that ask at the same time share one read.
 * It rejects with an error whose message is a short reason, and quotes nothing from the file.
 */
export function readSecretFile(path: string, openFile: (path: string, flags: number) => Promise<FileHandle> = open) {
  const shared = reading.get(path)
  if (shared) return shared
  const read = async (): Promise<string> => {
    // Without O_NONBLOCK, opening a pipe would hold a thread for ever.
    const file = await openFile(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0))
    return readSettled(file).finally(() => file.close())
  }
  const text = new Promise<string>((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error('the file system does not answer')), GIVE_UP_MS)
    const place = threads.enter()
    place.admitted
      .then(() => read().catch(read))
      .finally(() => {
        // Until now, later callers have shared the failure instead of taking another thread.
        reading.delete(path)
        clearTimeout(timer)
        place.leave()
      })
      .then(resolve, (error: NodeJS.ErrnoException) => reject(new Error(error.message.replace(/, \w+ '.*/s, ''))))
  })
  reading.set(path, text)
  return text
}

/** Two reads on one handle that agree with each other and with the length cannot straddle a rewrite. */
async function readSettled(file: FileHandle): Promise<string> {
  const stats = await file.stat()
  if (!stats.isFile()) throw new Error('it is not a regular file')
  if (stats.size > MAX_SECRET_BYTES) throw new Error('it is larger than 128 KiB')
  if (stats.size === 0) throw new Error('it is empty')
  const read = async (): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size + 1), 0, stats.size + 1, 0)
    return buffer.subarray(0, bytesRead)
  }
  const first = await read()
  if (first.length !== stats.size || !first.equals(await read())) throw new Error('it changed while it was read')
  return new TextDecoder().decode(first)
}
