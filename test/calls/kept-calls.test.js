import { randomUUID } from 'node:crypto'
import http from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { chat, DONE } from '../support/frames.js'
import { HI, holdReplies, outcome, rejection, sends, startRig, until } from '../support/rig.js'

const MODEL = 'openai-chat/m'
const END = chat.finish() + DONE
const keyed = (headers) => ({ headers: { 'idempotency-key': randomUUID(), ...headers } })
const after = ({ headers }, id) => ({ headers: { ...headers, 'last-event-id': id } })

async function leaveAfterOne(rig, options) {
  const first = rig.open(MODEL, {}, options)
  await until(() => first.reply.text.includes('"One"'))
  first.leave()
  return first.reply
}

t.test('a caller that is cut at any byte, any number of times, ends up with the same events', async (t) => {
  const rig = await startRig(t, { config: { heartbeat_seconds: 0.002 } })
  const words = ['One', ' twö', ' 三', '\n\n', ' id: 5']
  const chunks = [...words.map((word) => chat.text(word)), END].map((bytes) => ({ bytes, waitMs: 2 }))
  rig.provider.answer = () => ({ chunks })
  const body = JSON.stringify({ model: MODEL, messages: HI })

  /** The whole events in the first `limit` bytes of a reply, without heartbeats. */
  const readUpTo = ({ headers }, limit) =>
    new Promise((resolve, reject) => {
      const request = http.request(`${rig.daemon.url}/v1/stream`, { method: 'POST', headers }, async (response) => {
        let bytes = Buffer.alloc(0)
        for await (const chunk of response) {
          bytes = Buffer.concat([bytes, chunk])
          if (bytes.length >= limit) break
        }
        const frames = bytes.toString('utf8', 0, Math.min(limit, bytes.length)).split('\n\n').slice(0, -1)
        resolve(frames.filter((frame) => !frame.startsWith('event: heartbeat')))
      })
      request.on('error', reject).end(body)
    })

  const property = fc.asyncProperty(fc.array(fc.nat(700), { maxLength: 6 }), async (cuts) => {
    const options = keyed()
    const requests = rig.provider.seen.length
    const steady = readUpTo(options, Number.POSITIVE_INFINITY)
    const events = []
    for (const limit of [...cuts, Number.POSITIVE_INFINITY]) {
      const lastId = /^id: (.*)/.exec(events.at(-1) ?? '')?.[1]
      events.push(...(await readUpTo(lastId ? after(options, lastId) : options, limit)))
    }
    const expected = await steady
    return expected.length === 7 && events.join() === expected.join() && rig.provider.seen.length === requests + 1
  })
  await t.resolves(fc.assert(property, { seed: 14, numRuns: 60 }))
})

t.test('a call with a key goes on alone, and its reply waits', async (t) => {
  const rig = await startRig(t)
  const held = holdReplies(rig.provider, chat.text('One'))
  const options = keyed()
  await leaveAfterOne(rig, options)
  held[0].end(chat.text(' two') + END)
  await until(() => rig.logs.some(({ verdict }) => verdict === 'completed'))
  t.hasStrict(await rig.call(MODEL, {}, options), { type: 'completed', content: [{ text: 'One two' }] })
  t.hasStrict(rejection(await rig.open(MODEL, { temperature: 1 }, options).done), { status: 422, code: 'key_reused' })
  t.equal(rig.provider.seen.length, 1)
})

t.test('Last-Event-ID generates nothing unless it is of the kept call', async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = sends(chat.text('One') + END)
  const options = keyed()
  const { id } = await rig.call(MODEL, {}, options)
  for (const { name, request } of [
    { name: 'no key', request: { headers: { 'last-event-id': `${id}.1` } } },
    { name: 'another key', request: after(keyed(), `${id}.1`) },
    { name: 'another call', request: after(options, `${randomUUID()}.1`) },
    { name: 'an event that was never sent', request: after(options, `${id}.99`) },
  ]) {
    t.hasStrict(rejection(await rig.open(MODEL, {}, request).done), { status: 410, code: 'gone' }, name)
  }
  t.hasStrict(await rig.open(MODEL, {}, after(options, `${id}.end`)).done, { status: 200, text: '' })
  t.equal(rig.provider.seen.length, 1)
})

t.test('a key has 1 to 255 bytes', async (t) => {
  const rig = await startRig(t)
  for (const key of ['', 'k'.repeat(256)]) {
    const reply = await rig.open(MODEL, {}, { headers: { 'idempotency-key': key } }).done
    t.match(rejection(reply), { status: 400, message: /Idempotency-Key/ })
  }
})

t.test('only what may have been billed keeps its key', async (t) => {
  const rig = await startRig(t)
  for (const { answer, requests } of [
    { answer: () => jsonReply(500, {}), requests: 2 },
    { answer: () => jsonReply(504, {}), requests: 1 },
    { answer: sends(chat.text('One')), requests: 1 },
  ]) {
    Object.assign(rig.provider, { answer, seen: [] })
    const options = keyed()
    await rig.call(MODEL, {}, options)
    await rig.call(MODEL, {}, options)
    t.equal(rig.provider.seen.length, requests)
  }
})

t.test('after keep_seconds a call is cancelled or forgotten, and its memory is free', async (t) => {
  const rig = await startRig(t, { config: { keep_seconds: 0.1 } })
  const held = holdReplies(rig.provider, chat.text('One'))
  await leaveAfterOne(rig, keyed())
  await leaveAfterOne(rig, keyed())
  held[1].end(END)
  await until(() => rig.provider.seen[0].closed && rig.daemon.gateway.admission.budget.used === 0)
  t.equal(rig.daemon.gateway.admission.openCalls, 0)
})

t.test('past kept_mib the oldest replies are gone, and are not generated again', async (t) => {
  const rig = await startRig(t, { config: { limits: { kept_mib: 1 } } })
  rig.provider.answer = sends(chat.text('x'.repeat(200_000)) + END)
  const all = [keyed(), keyed(), keyed(), keyed()]
  for (const options of all) await rig.call(MODEL, {}, options)
  const statuses = await Promise.all(all.map(async (options) => (await rig.open(MODEL, {}, options).done).status))
  t.strictSame([statuses, rig.provider.seen.length], [[410, 410, 200, 200], 4])
  await until(() => rig.daemon.gateway.admission.budget.used <= 2 ** 20)
})

t.test('draining keeps an answer whose caller is late, for as long as other calls are open', async (t) => {
  const rig = await startRig(t, { config: { takeover_seconds: 0 } })
  const held = holdReplies(rig.provider, chat.text('One'))
  const options = keyed()
  await leaveAfterOne(rig, options)
  rig.open(MODEL)
  held[0].end(END)
  await until(() => held.length === 2 && rig.logs.length === 1)
  rig.daemon.drain()
  await sleep(50)
  t.hasStrict(await rig.call(MODEL, {}, options), { type: 'completed' })
})

t.test('draining lets a caller rejoin, and cancels a call whose caller stays away', async (t) => {
  const rig = await startRig(t, { config: { takeover_seconds: 1 } })
  const held = holdReplies(rig.provider, chat.text('One'))
  const options = keyed()
  await leaveAfterOne(rig, options)
  await leaveAfterOne(rig, keyed())
  const closed = rig.daemon.drain()
  held[0].end(END)
  await sleep(50)
  t.hasStrict(outcome(await rig.open(MODEL, {}, options).done), { type: 'completed' })
  await closed
  t.hasStrict(rig.logs.at(-1), { verdict: 'cancelled' })
})
