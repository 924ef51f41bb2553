// Drives upstream clients directly, with no daemon in front of them.
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import { resolveUpstreams } from '#built/config/upstreams'
import { UNLIMITED_MEMORY } from '#built/providers/core/memory'
import { UpstreamClients } from '#built/server/upstream/clients'
import { KEY, listen, SSE } from './rig.js'

const chunk = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`

/** Pieces of a Chat stream. */
export const TEXT = chunk({ content: 'Hi' })
export const FINISH = chunk({}, 'stop')
export const STAMPED = chunk({ content: 'Hi' }, 'stop')
export const ERROR = 'data: {"error":{"message":"Gone"}}\n\n'
export const WHOLE = `${TEXT}${FINISH}data: [DONE]\n\n`

export const never = () => new AbortController().signal

/** A server that notes each request, and answers with `WHOLE` until `answer` is replaced. */
export async function startServer(t, create = http.createServer) {
  const server = { seen: [], answer: (response) => response.writeHead(200, SSE).end(WHOLE) }
  server.http = create(async (request, response) => {
    const { url, headers, socket } = request
    const seen = { url, headers, socket, port: socket.remotePort, body: await buffer(request) }
    server.seen.push(seen)
    server.answer(response, seen)
  })
  // Node then neither names an idle limit nor applies one.
  server.http.keepAliveTimeout = 0
  server.port = await listen(t, server.http)
  server.url = `http://127.0.0.1:${server.port}`
  server.connections = () => new Set(server.seen.map(({ port }) => port)).size
  return server
}

/** `use(entry)` configures the upstream `up`, as at start or on a reload, and returns its client. */
export function startClients(t, { env, folder = '.', dial, proxies } = {}) {
  const clients = new UpstreamClients(proxies, dial)
  t.teardown(() => clients.close())
  const all = (entries) => clients.use(resolveUpstreams(entries, { env: { KEY, ...env }, folder }), proxies)
  return { all, use: (entry) => all({ up: entry }).get('up') }
}

export const chatAt = (base_url, more) => ({ protocol: 'openai-chat', base_url, ...more })

export function clientFor(t, entry, options) {
  return startClients(t, options).use(entry)
}

/** Sends one attempt. `done` resolves with its outcome, and `deltas` grows meanwhile. */
export function begin(client, { body = Buffer.from('{}'), headers = {}, renewed, onDelta, onEnded, ...options } = {}) {
  const run = { deltas: [] }
  run.done = new Promise((resolve) => {
    const limits = { frameBytes: 1 << 20, answerBytes: 1 << 26 }
    run.attempt = client.attempt(
      { id: 'id', model: 'm', failovers: [], limits, memory: UNLIMITED_MEMORY, ...options },
      {
        head() {},
        partEnd() {},
        judged() {},
        lateContent() {},
        delta(delta) {
          run.deltas.push(delta)
          onDelta?.(run.attempt)
        },
        ended(outcome) {
          run.outcome = outcome
          resolve(onEnded?.(outcome) ?? outcome)
        },
      },
    )
  })
  run.attempt.send({ body, headers, outputLimit: undefined, passedThrough: false }, renewed)
  return run
}

export const ask = async (client, options) => (await begin(client, options).done).verdict
