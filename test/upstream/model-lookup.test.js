import t from 'tap'
import { jsonReply } from '#built/server/demo/fake'
import { ModelLookup } from '#built/server/upstream/model-lookup'
import { never } from '../support/attempts.js'
import { saying, wireOf } from '../support/decoding.js'
import { KEY, outcome, sends, startRig, until } from '../support/rig.js'

const NO_LIMIT = { max_tokens: undefined }
const LIMITS = { max_tokens: 64000, outputTokenLimit: 64000 }

async function start(t, protocol, options) {
  const rig = await startRig(t, options)
  const seen = (method) => rig.provider.seen.filter((request) => request.method === method)
  rig.provider.answer = (request, response) =>
    request.method === 'GET' ? rig.lookUp(response) : sends(wireOf(protocol, saying('Hi')))()
  return Object.assign(rig, {
    lookUps: () => seen('GET'),
    bodies: () => seen('POST').map(({ body }) => JSON.parse(body)),
  })
}

for (const protocol of ['anthropic', 'gemini']) {
  const model = `${protocol}/m`
  const limitOf = (body) => body.max_tokens ?? body.generationConfig?.maxOutputTokens

  t.test(`${protocol}: callers share one look-up, which the last to leave aborts`, async (t) => {
    const rig = await start(t, protocol)
    let held
    rig.lookUp = (response) => {
      held = response
    }
    const alone = rig.open(model, NO_LIMIT)
    await until(() => held)
    alone.leave()
    await until(() => rig.lookUps()[0].closed)

    const [leaver, stayer] = [rig.open(model, NO_LIMIT), rig.open(model, NO_LIMIT)]
    await until(() => leaver.reply.text && stayer.reply.text && rig.lookUps().length === 2)
    leaver.leave()
    await until(() => rig.logs.length === 2)
    held.end(JSON.stringify(LIMITS))
    t.hasStrict(outcome(await stayer.done), { type: 'completed' })
    await rig.call(model, NO_LIMIT)
    t.strictSame([rig.lookUps().length, rig.bodies().map(limitOf)], [2, [64000, 64000]])
  })

  t.test(`${protocol}: an error fails the call and is not cached, and a gap is no error`, async (t) => {
    const rig = await start(t, protocol)
    for (const { lookUp, expected } of [
      {
        lookUp: () => jsonReply(401, { error: KEY }),
        expected: { reason: 'http', failure: { http_status: 401, detail: /Model look-up: .*401.*\[redacted\]/ } },
      },
      { lookUp: (response) => void response.destroy(), expected: { reason: 'unreachable' } },
      { lookUp: sends('{"max'), expected: { reason: 'protocol' } },
    ]) {
      rig.lookUp = lookUp
      t.match(await rig.call(model, NO_LIMIT), { ...expected, evidence: { request_sent: false } })
    }
    for (const status of [404, 405, 501, 200]) {
      rig.lookUp = () => jsonReply(status, {})
      await rig.call(`${model}${status}`, NO_LIMIT)
    }
    t.strictSame(rig.bodies().map(limitOf), Array(4).fill(protocol === 'anthropic' ? 32768 : undefined))
  })

  t.test(`${protocol}: the upstream's max_tokens replaces the look-up`, async (t) => {
    const rig = await start(t, protocol, { upstream: { max_tokens: 7000 } })
    await rig.call(model, { ...NO_LIMIT, reasoning: { effort: 'low' } })
    t.strictSame([rig.lookUps().length, rig.bodies().map(limitOf)], [0, [7000]])
  })
}

t.test('the look-up chooses the thinking mode', async (t) => {
  const rig = await start(t, 'anthropic')
  for (const adaptive of [true, false]) {
    rig.lookUp = () =>
      jsonReply(200, {
        capabilities: { thinking: { types: { adaptive: { supported: adaptive }, enabled: { supported: true } } } },
      })
    await rig.call(`anthropic/${adaptive}`, { max_tokens: 9000, reasoning: { effort: 'low' } })
  }
  t.strictSame(
    rig.bodies().map(({ thinking }) => thinking.type),
    ['adaptive', 'enabled'],
  )
})

t.test('a model that has meanwhile become known is not looked up again', async (t) => {
  let fetches = 0
  const lookup = new ModelLookup(async () => ({ maxTokens: ++fetches }))
  await lookup.lookUp('m', never())
  t.strictSame(await lookup.lookUp('m', never()), { maxTokens: 1 })
})

t.test('the cache is bounded', async (t) => {
  const lookup = new ModelLookup(async () => ({ maxTokens: 7 }))
  for (let i = 0; i <= 1024; i++) await lookup.lookUp(`m${i}`, never())
  t.strictSame([lookup.cached('m0'), lookup.cached('m1')], [undefined, { maxTokens: 7 }])
})
