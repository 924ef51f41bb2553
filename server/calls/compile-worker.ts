import { parentPort } from 'node:worker_threads'
import { Rejection, type RejectionCode } from '../../providers/core/rejection.js'
import { type CompileArguments, type ForwardArguments, type Received, RequestBytes } from './request-bytes.js'

/** The jobs of one request have its `id`. `outline` comes first, and `release` last. */
export type Job = { id: number } & (
  | { task: 'outline'; received: Received }
  | { task: 'compile'; args: CompileArguments }
  | { task: 'forward'; args: ForwardArguments }
  | { task: 'release' }
)

/** Each job gets one, in order. */
export type JobResult = { value: unknown } | { rejection: { code: RejectionCode; message: string } } | { bug: unknown }

const requests = new Map<number, { bytes: RequestBytes; memory: ArrayBufferLike }>()
let latest: RequestBytes | undefined

function run(job: Job): object | undefined {
  if (job.task === 'release') return void requests.delete(job.id)
  if (job.task === 'outline') {
    const { buffer, byteOffset, byteLength } = job.received.incoming.body
    job.received.incoming.body = Buffer.from(buffer, byteOffset, byteLength)
    requests.set(job.id, { bytes: new RequestBytes(job.received), memory: buffer })
  }
  const bytes = requests.get(job.id)?.bytes
  if (bytes !== latest) latest?.dropParsed()
  latest = bytes
  if (job.task === 'outline') return bytes?.outline()
  return job.task === 'compile' ? bytes?.compile(...job.args) : bytes?.forward(...job.args)
}

/** A large body is handed over without a copy, unless it is the request's own bytes, which the next target needs. */
function transferables(value: object | undefined, id: number): ArrayBuffer[] {
  const body = value && 'body' in value && value.body
  const isOwn = body instanceof Buffer && body.length > Buffer.poolSize && body.buffer !== requests.get(id)?.memory
  return isOwn ? [body.buffer as ArrayBuffer] : []
}

parentPort?.on('message', (job: Job) => {
  const reply = (result: JobResult, transfer?: ArrayBuffer[]): void => parentPort?.postMessage(result, transfer)
  try {
    const value = run(job)
    reply({ value }, transferables(value, job.id))
  } catch (error) {
    reply(error instanceof Rejection ? { rejection: { code: error.code, message: error.message } } : { bug: error })
  }
})
