// Many streams, and beside them faults, cancellations, rejoins and reloads. Nothing may be wrong or left over: npm run soak
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../providers/core/schema/events.js'
import { WIRE_NAMES, type WireName } from '../server/demo/formats.js'
import { startMock } from './child.js'
import { Client, type Outgoing, type Reply } from './client.js'
import { lastword } from './contenders.js'
import { type Prompt, SHORT } from './prompts.js'
import type { Sample } from './servers/probe.js'
import { Session } from './session.js'
import { figure, printHead, printMachine, printRow } from './table.js'

const HELD = 5000
const CALLS = 100_000
const AT_ONCE = 500
const WARM_UP_CALLS = 10_000
const CANCEL_EVERY = 7
const REJOIN_EVERY = 13
/** Longer than idle connections, the benchmark's own among them, and kept replies last. */
const SETTLE_MS = 75_000
const KEEP_SECONDS = 20
const RELOAD_MS = 100
/** Compiled code, and tables that keep their size once they have grown. */
const HEAP_SLACK_BYTES = 3e6

const VERDICTS: [model: string, expected: Verdict['type']][] = [
  ['hello', 'completed'],
  ['reasoning', 'completed'],
  ['tool', 'completed'],
  ['length', 'incomplete'],
  ['cut', 'interrupted'],
  ['cut-frame', 'interrupted'],
  ['cut-terminal', 'interrupted'],
  ['cut-tool', 'interrupted'],
  ['reset', 'interrupted'],
  ['error', 'failed'],
  ['rate-limit', 'failed'],
]

let turns = 0

/** Returns how many of the calls it cancelled, and how many it left and came back to. */
async function callMixed({ child, contender, setting }: Session, calls: number): Promise<Record<string, number>> {
  const client = new Client(child.url)
  const counts = { cancelled: 0, rejoined: 0 }
  const last = turns + calls
  const leave = (outgoing: Outgoing): Promise<Reply | undefined> =>
    client.call(outgoing, (cancel) => cancel()).catch((error) => void assert.equal(error.message, 'cancelled'))
  const caller = async (): Promise<void> => {
    while (turns < last) {
      const turn = turns++
      const [model, expected] = VERDICTS[turn % VERDICTS.length] as (typeof VERDICTS)[number]
      const protocol = WIRE_NAMES[turn % WIRE_NAMES.length] as WireName
      const rejoins = turn % REJOIN_EVERY === 0
      // The mock refuses to generate such a prompt twice.
      const prompt: Prompt = rejoins ? { turns: [{ role: 'user', text: `once-${turn}` }] } : SHORT
      const outgoing = contender.request({ ...setting, protocol }, model, prompt)
      if (rejoins) outgoing.headers['idempotency-key'] = String(turn)
      let reply = await (rejoins || turn % CANCEL_EVERY === 0 ? leave(outgoing) : client.call(outgoing))
      if (!reply) counts[rejoins ? 'rejoined' : 'cancelled']++
      if (!reply && rejoins) reply = await client.call(outgoing)
      if (reply) assert.deepEqual(reply.verdicts, [expected], `${protocol}/${model}`)
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, caller))
  await client.close()
  return counts
}

async function look({ child }: Session, moment: string): Promise<Sample> {
  const sample = await child.sample(true)
  const { descriptors, timers, heap, rss } = sample
  printRow(moment, String(descriptors), String(timers), figure(heap / 1e6), figure(rss / 1e6))
  return sample
}

/** Holds streams open, makes calls beside them under reloads, and then waits for the daemon to be idle. */
async function round(session: Session, calls: number, show: (moment: string) => unknown): Promise<void> {
  const cancels = await session.hold(HELD)
  await show(`${HELD} streams open`)
  const reloads = setInterval(() => session.child.signal('SIGHUP'), RELOAD_MS)
  const { cancelled, rejoined } = await callMixed(session, calls).finally(() => clearInterval(reloads))
  await show(`Beside them ${calls} calls, ${cancelled} cancelled, ${rejoined} rejoined`)
  for (const cancel of cancels) cancel()
  await sleep(SETTLE_MS)
}

async function soak(session: Session): Promise<void> {
  // The first round compiles the code and grows the tables that the second one uses.
  await round(session, WARM_UP_CALLS, () => {})
  const before = await look(session, 'Warm and idle')
  await round(session, CALLS, (moment) => look(session, moment))
  const after = await look(session, 'Idle again')

  assert.equal(after.descriptors, before.descriptors, 'sockets')
  assert.equal(after.timers, before.timers, 'timers')
  assert.ok(after.heap < before.heap + HEAP_SLACK_BYTES, 'heap')
  const metrics = await (await fetch(`${session.child.url}/metrics`)).text()
  assert.match(metrics, /^lastword_memory\w* 0$/m, 'the memory budget')
  const counted = [...metrics.matchAll(/^lastword_calls_total.* (\d+)$/gm)].reduce((sum, [, n]) => sum + Number(n), 0)
  assert.equal(counted, WARM_UP_CALLS + CALLS + 2 * HELD, 'calls in the metrics')
  console.log('\nEvery call that was not cancelled got its one right verdict, and nothing was left over.')
}

const mock = await startMock()
printMachine()
printHead('Moment', 'Descriptors', 'Timers', 'Heap, MB', 'Resident, MB')
const session = await Session.start(lastword({ config: { keep_seconds: KEEP_SECONDS } }), {
  api: 'native',
  protocol: 'anthropic',
  upstream: mock.url,
})
await soak(session).finally(() => Promise.all([session.stop(), mock.stop()]))
