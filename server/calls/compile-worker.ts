import { parentPort } from 'node:worker_threads'
import { Rejection, type RejectionCode } from '../../providers/core/rejection.js'
import { type CompileArguments, type ForwardArguments, type Received, RequestBytes } from './request-bytes.js'

/** The jobs of one request have its `id`. `hold` comes first, and `release` last. */
export type Job = { id: number } & (
  | { task: 'hold'; received: Received }
  | { task: 'outline' }
  | { task: 'compile'; args: CompileArguments }
  | { task: 'forward'; args: ForwardArguments }
  | { task: 'release' }
)

/** Each job gets one, in order. */
export type JobResult = { value: unknown } | { rejection: { code: RejectionCode; message: string } } | { bug: unknown }

const requests = new Map<number, RequestBytes>()
/** The one request that may have parsed JSON, for the job that follows its outline. */
let latest: RequestBytes | undefined

function run(job: Job): object | undefined {
  const request = requests.get(job.id)
  if (request !== latest || job.task === 'release') latest?.dropParsed()
  latest = job.task === 'release' ? undefined : request
  switch (job.task) {
    case 'hold': {
      const { buffer, byteOffset, byteLength } = job.received.incoming.body
      job.received.incoming.body = Buffer.from(buffer, byteOffset, byteLength)
      return void requests.set(job.id, new RequestBytes(job.received))
    }
    case 'outline':
      return request?.outline()
    case 'compile':
      return request?.compile(...job.args)
    case 'forward':
      return request?.forward(...job.args)
    case 'release':
      return void requests.delete(job.id)
  }
}

/** A large body is handed over without a copy, unless it is the request's own bytes, which the next target needs. */
function transferables(value: object | undefined, id: number): ArrayBuffer[] {
  const body = value && 'body' in value && value.body
  const isOwn =
    body instanceof Buffer &&
    body.length > Buffer.poolSize &&
    body.buffer !== requests.get(id)?.received.incoming.body.buffer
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
