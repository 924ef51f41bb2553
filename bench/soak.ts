// Many streams, then many faults and cancellations. Nothing may be wrong or left over: npm run soak
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Verdict } from '../providers/core/schema/events.js'
import type { WireName } from '../server/demo/wire/index.js'
import { startMock } from './child.js'
import { Client } from './client.js'
import { lastword, WIRE_NAMES } from './contenders.js'
import { SHORT } from './prompts.js'
import type { Sample } from './servers/probe.js'
import { Session } from './session.js'
import { figure, printHead, printMachine, printRow } from './table.js'

const HELD = 5000
const CALLS = 100_000
const AT_ONCE = 500
const WARM_UP_CALLS = 10_000
const CANCEL_EVERY = 7
/** Idle connections are gone after two sweeps. */
const SETTLE_MS = 65_000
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

/** Returns how many of the calls it cancelled. */
async function callMixed({ child, contender, setting }: Session, calls: number): Promise<number> {
  const client = new Client(child.url)
  let started = 0
  let cancelled = 0
  const caller = async (): Promise<void> => {
    while (started < calls) {
      const turn = started++
      const [model, expected] = VERDICTS[turn % VERDICTS.length] as (typeof VERDICTS)[number]
      const protocol = WIRE_NAMES[turn % WIRE_NAMES.length] as WireName
      const outgoing = contender.request({ ...setting, protocol }, model, SHORT)
      const reply = await client
        .call(outgoing, turn % CANCEL_EVERY === 0 ? (cancel) => cancel() : undefined)
        .catch((error) => assert.equal(error.message, 'cancelled'))
      if (reply) assert.deepEqual(reply.verdicts, [expected], `${protocol}/${model}`)
      else cancelled++
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, caller))
  await client.close()
  return cancelled
}

async function look({ child }: Session, moment: string): Promise<Sample> {
  const sample = await child.sample(true)
  const { descriptors, timers, heap, rss } = sample
  printRow(moment, String(descriptors), String(timers), figure(heap / 1e6), figure(rss / 1e6))
  return sample
}

async function soak(session: Session): Promise<void> {
  await callMixed(session, WARM_UP_CALLS)
  await sleep(SETTLE_MS)
  const before = await look(session, 'Warm and idle')
  const cancels = await session.hold(HELD)
  await look(session, `${HELD} streams open`)
  const cancelled = await callMixed(session, CALLS)
  await look(session, `Beside them ${CALLS} calls, ${cancelled} cancelled`)
  for (const cancel of cancels) cancel()
  await session.client.close()
  await sleep(SETTLE_MS)
  const after = await look(session, 'Idle again')

  assert.equal(after.descriptors, before.descriptors, 'sockets')
  assert.equal(after.timers, before.timers, 'timers')
  assert.ok(after.heap < before.heap + HEAP_SLACK_BYTES, 'heap')
  const metrics = await (await fetch(`${session.child.url}/metrics`)).text()
  const counted = [...metrics.matchAll(/^lastword_calls_total.* (\d+)$/gm)].reduce((sum, [, n]) => sum + Number(n), 0)
  assert.equal(counted, WARM_UP_CALLS + HELD + CALLS, 'calls in the metrics')
  console.log('\nEvery call that was not cancelled got its one right verdict, and nothing was left over.')
}

const mock = await startMock()
printMachine()
printHead('Moment', 'Descriptors', 'Timers', 'Heap, MB', 'Resident, MB')
const session = await Session.start(lastword(), { protocol: 'anthropic', upstream: mock.url })
await soak(session).finally(() => Promise.all([session.stop(), mock.stop()]))
