// The provider. The model names an answer from answers.ts, or else one of the demo's.
import { createServer, type ServerResponse } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { answerAsDemo, wireNameOf } from '../../server/demo/demo.js'
import { play } from '../../server/demo/fake.js'
import { WIRE_FORMATS, type WireName } from '../../server/demo/wire/index.js'
import { ANSWERS, type Answer, PACE_MS } from '../answers.js'

const rendered = new Map<string, Buffer[]>()

/** The writes of an answer. Each ends with a delta, unless the whole answer is one write. */
function writesOf(protocol: WireName, model: string, answer: Answer): Buffer[] {
  const key = `${protocol}/${model}`
  let writes = rendered.get(key)
  if (!writes) {
    const frames = WIRE_FORMATS[protocol].frames({ model, parts: answer.parts(), stop: 'finished' })
    const groups = ['']
    for (const { text, delta } of frames) {
      groups[groups.length - 1] += answer.rewrite?.(text) ?? text
      if (delta && answer.delivery) groups.push('')
    }
    writes = groups.map((text) => Buffer.from(text))
    rendered.set(key, writes)
  }
  return writes
}

function deliver(response: ServerResponse, writes: Buffer[], { delivery }: Answer): void {
  let next = 0
  const write = (): boolean => next < writes.length && !response.destroyed && (response.write(writes[next++]) || true)
  write()
  if (delivery === 'held') return
  if (delivery === 'paced') {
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

createServer({ keepAliveTimeout: 60_000 }, async (request, response) => {
  const { url = '', headers } = request
  const body = await buffer(request).catch(() => Buffer.alloc(0))
  // Parsing a large body would take the other core from the contender.
  const ends = body.toString('latin1', 0, 200) + body.toString('latin1', Math.max(0, body.length - 200))
  const model = /bench-[\w-]+/.exec(url + ends)?.[0] ?? ''
  const answer = ANSWERS[model]
  const protocol = wireNameOf(url)
  if (answer && protocol) {
    deliver(response.writeHead(200, { 'content-type': 'text/event-stream' }), writesOf(protocol, model, answer), answer)
  } else {
    const playback = answerAsDemo({ method: 'POST', url, headers, body: body.toString() })
    await play(playback, response).catch(() => response.destroy())
  }
}).listen(Number(process.argv[2]))
