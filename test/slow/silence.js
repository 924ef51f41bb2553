// Outlasts the 300 s after which undici and Node give up by default: npm run test:slow
import t from 'tap'
import { answerAsDemo } from '#built/server/demo/demo'
import { saying } from '../support/decoding.js'
import { startRig } from '../support/rig.js'
import { framesOf } from '../support/streams.js'

const waitMs = 330_000
const [first, ...rest] = framesOf('anthropic', saying('Worth the wait')).map(({ text }) => ({ bytes: text }))
const SILENCES = {
  headers: { waitMs, chunks: [first, ...rest] },
  body: { chunks: [first, { waitMs, bytes: '' }, ...rest] },
}

t.setTimeout(0)
t.test('a long silence', { timeout: 2 * waitMs }, async (t) => {
  const rig = await startRig(t)
  rig.provider.answer = (request) => SILENCES[JSON.parse(request.body).model] ?? answerAsDemo(request)
  const silences = Object.keys(SILENCES).flatMap((name) => [
    rig.call(`anthropic/${name}`).then(({ type, events }) => {
      t.equal(type, 'completed', `a stream survives silence in the ${name}`)
      t.ok(events.filter((event) => event.type === 'heartbeat').length >= 21, 'with heartbeats')
    }),
    rig
      .open(`anthropic/${name}`, { stream: false })
      .done.then(({ status }) => t.equal(status, 200, 'so does stream: false')),
  ])
  await Promise.all(silences)
})
