import assert from 'node:assert/strict'
import { targetFor } from '#built/config/upstreams'
import { UNLIMITED_MEMORY } from '#built/providers/core/memory'
import { createReply } from '#built/providers/replies'
import { ResponseReader } from '#built/providers/response-reader'
import { CLEAN } from './decoding.js'

/** A route's reply without sockets. `sent` is what its client has been sent so far. */
export function startReply(api, { stream = true, holdsCalls = true, memory = UNLIMITED_MEMORY } = {}) {
  const sent = { isOpen: false, pieces: [], items: new Map() }
  const sink = {
    open: () => Object.assign(sent, { isOpen: true }),
    write: (piece) => sink.open().pieces.push(Buffer.from(piece)),
  }
  const keepItem = (id, json) => sent.items.set(id, json)
  const reply = createReply(api, { id: 'ID', stream, holdsCalls, createdAt: 1e12, memory, sink, keepItem })
  const text = () => Buffer.concat(sent.pieces).toString()
  let reader
  let verdict

  return {
    sent,
    text,
    heartbeat: () => sink.write(reply.heartbeat(0)),

    /** Begins an attempt. The upstream has not answered yet. */
    target(protocol, { isLast = true, options = {}, quirks, outputLimit, passedThrough } = {}) {
      const keepsBytes = passedThrough ?? (protocol === api && api !== 'openai-chat')
      const target = targetFor('up', protocol, 'https://provider.test', quirks)
      const limits = { frameBytes: 1e8, answerBytes: 1e8 }
      reply.target({ upstream: 'up', protocol, model: 'm', passedThrough: keepsBytes, options, isLast })
      verdict = undefined
      reader = new ResponseReader(
        { id: 'ID', target, model: 'm', failovers: [], limits, memory, outputLimit, keepsBytes, now: () => 1e12 },
        {
          delta: (delta) => reply.delta(delta),
          partEnd: (index, part) => reply.partEnd(index, part),
          judged: (frame) => reply.judged(frame),
          verdict(given) {
            verdict = given
          },
        },
      )
      return this
    },

    answer(status = 200, headers = { 'content-type': 'text/event-stream' }) {
      reader.sent = true
      if (reader.head(status, headers)) reply.answered()
      return this
    },

    push(...chunks) {
      for (const chunk of chunks.flat()) reader.push(Buffer.from(chunk))
      return this
    },

    end(ending = CLEAN) {
      reader.end(ending)
      assert.notEqual(verdict.reason, 'internal', verdict.failure?.detail)
      const before = text()
      const { head, pieces } = reply.end(verdict, reader.errorBody())
      assert.equal(sent.isOpen, head === undefined, 'a reply is either a stream or a body')
      const lastPieces = [...pieces]
      for (const piece of lastPieces) sent.pieces.push(Buffer.from(piece))
      const result = { verdict, status: 200, ...head, before, lastPieces, text: text(), items: sent.items }
      return head ? { ...result, json: JSON.parse(result.text) } : { ...result, frames: payloads(result.text) }
    },
  }
}

/** The whole reply of `api` to the given frames from an upstream of `protocol`. */
export const replyTo = (api, protocol, frames, options) =>
  startReply(api, options).target(protocol, options).answer().push(frames).end(options?.ending)

/** The JSON of each `data:` line. What is not JSON stays text. */
export const payloads = (text) =>
  [...text.matchAll(/(?:^|\n)data: ([^\r\n]*)/g)].map(([, data]) => (data.startsWith('{') ? JSON.parse(data) : data))

/** A memory account that can be looked at, and that runs out. */
export function countingMemory(limit, fault) {
  const account = {
    bytes: 0,
    charge(bytes) {
      account.bytes += bytes
      if (account.bytes > limit) throw fault
    },
    refund(bytes) {
      account.bytes -= bytes
    },
  }
  return account
}
