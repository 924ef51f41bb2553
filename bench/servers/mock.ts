// The provider. The model names an answer from answers.ts, or else one of the demo's.
import { readFileSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { createServer } from 'node:https'
import { PROTOCOLS } from '../../providers/protocols.js'
import { answerAsDemo } from '../../server/demo/demo.js'
import { play } from '../../server/demo/fake.js'
import { type WireName, wireNameOf } from '../../server/demo/formats.js'
import { framesOf } from '../../server/demo/script.js'
import { ANSWERS, type Answer, PACE_MS } from '../answers.js'
import { PADDING } from '../padding.js'

/** Only the two ends of a body are read, since parsing a large one would take the other core from the contender. */
const READ_BYTES = 4096
/** As long as the ids of OpenAI's and Anthropic's replies. */
const REPLY_ID = 'C2P1wP1damHwC6sXvGAIh5PMvH6wM'

const [port, key = '', cert = ''] = process.argv.slice(2)
const rendered = new Map<string, Buffer[]>()
/** The prompts that say `once-<n>`. A second request with one of them is an error. */
const seenOnce = new Set<string>()

/** The writes of an answer. Each ends with a delta, unless the whole answer is one write. */
function writesOf(protocol: WireName, model: string, answer: Answer): Buffer[] {
  const name = `${protocol}/${model}`
  let writes = rendered.get(name)
  if (!writes) {
    const groups: Buffer[][] = [[]]
    const frames = framesOf(protocol, { id: REPLY_ID, model, parts: answer.parts(), stop: 'finished' })
    for (const [index, { bytes, delta }] of frames.entries()) {
      const padded = delta && PADDING[protocol]?.(String(bytes), index)
      groups.at(-1)?.push(padded ? Buffer.from(padded) : bytes)
      if (delta && answer.delivery) groups.push([])
    }
    writes = groups.map((group) => Buffer.concat(group))
    rendered.set(name, writes)
  }
  return writes
}

function deliver(response: ServerResponse, writes: Buffer[], { delivery }: Answer): void {
  let next = 0
  const write = (): boolean => next < writes.length && !response.destroyed && (response.write(writes[next++]) || true)
  write()
  if (delivery === 'held') return
  if (delivery === 'endless') {
    const again = (error?: unknown): unknown => error || response.write(writes[1], again)
    again()
  } else if (delivery === 'paced') {
    const timer = setInterval(() => {
      if (write()) return
      clearInterval(timer)
      response.end()
    }, PACE_MS)
  } else {
    while (write());
    response.end()
  }
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { url = '', method = '', headers } = request
  let body = ''
  let tail = ''
  for await (const chunk of request) {
    if (body.length < READ_BYTES) body += chunk.toString('latin1', 0, READ_BYTES)
    tail = tail.slice(-READ_BYTES) + chunk.toString('latin1', Math.max(0, chunk.length - READ_BYTES))
  }
  const once = /once-\d+/.exec(body)?.[0]
  if (once && seenOnce.has(once)) return void response.writeHead(409).end('This prompt was generated before.')
  if (once) seenOnce.add(once)
  const model = /bench-[\w-]+/.exec(url + body + tail)?.[0] ?? ''
  const answer = ANSWERS[model]
  const protocol = wireNameOf(url)
  if (!answer || !protocol) return play(answerAsDemo({ method, url, headers, body }), response)
  response.writeHead(200, { 'content-type': PROTOCOLS[protocol].framing.contentType })
  deliver(response, writesOf(protocol, model, answer), answer)
}

createServer({ key: readFileSync(key), cert: readFileSync(cert), keepAliveTimeout: 60_000 }, (request, response) => {
  serve(request, response).catch(() => response.destroy())
}).listen(Number(port))
