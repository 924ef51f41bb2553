// More than a 512 MB container can hold. The process must live, and answer every call: npm run soak:memory
import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { fittingMemory } from '../config/limits.js'
import { startMock } from './child.js'
import type { Outgoing } from './client.js'
import { lastword } from './contenders.js'
import { history, SHORT, shortMessages } from './prompts.js'
import { requestIn } from './requests.js'
import { Session } from './session.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

const MIB = 2 ** 20
const CONTAINER_MIB = 512
/** In such a container Node gives its heap half of the memory. */
const HEAP_MIB = CONTAINER_MIB / 2
const DURATION_MS = 60_000
const MODEL = 'anthropic/bench-short'

function withKeys(count: number): Outgoing {
  const outgoing = requestIn('native', MODEL, SHORT)
  const extra = Array.from({ length: count }, (_, i) => `"key${i}":0`).join()
  return { ...outgoing, body: Buffer.from(`${String(outgoing.body).slice(0, -1)},"extra":{${extra}}}`) }
}

const runaway = (stream: boolean): Outgoing => requestIn('native', 'anthropic/bench-runaway', SHORT, stream)

const LOADS = [
  { name: 'Short calls', atOnce: 8, outgoing: requestIn('native', MODEL, SHORT), outcomes: ['completed'] },
  {
    name: '20 MB of files',
    atOnce: 3,
    outgoing: requestIn('native', MODEL, history(20e6)),
    outcomes: ['completed', '503'],
  },
  {
    name: '20 MB of short messages',
    atOnce: 3,
    outgoing: requestIn('native', MODEL, shortMessages(20e6)),
    outcomes: ['completed', '503'],
  },
  { name: '300,000 keys', atOnce: 2, outgoing: withKeys(3e5), outcomes: ['completed', '503'] },
  { name: '900,000 keys', atOnce: 1, outgoing: withKeys(9e5), outcomes: ['413', '503'] },
  { name: '1,200,000 keys', atOnce: 1, outgoing: withKeys(1.2e6), outcomes: ['400', '503'] },
  { name: 'Runaway answers', atOnce: 1, outgoing: runaway(true), outcomes: ['failed', '503'] },
  { name: 'Runaway answers without streaming', atOnce: 1, outgoing: runaway(false), outcomes: ['failed', '503'] },
  {
    name: 'Runaway answers with a key',
    atOnce: 1,
    outgoing: { ...runaway(true), keyed: true },
    outcomes: ['failed', '503'],
  },
]

async function soak({ client, child }: Session): Promise<void> {
  const end = performance.now() + DURATION_MS
  const run = async ({ name, atOnce, outgoing, outcomes }: (typeof LOADS)[number]): Promise<void> => {
    const counts = new Map<string, number>()
    const caller = async (): Promise<void> => {
      while (performance.now() < end) {
        const { verdicts, status } = await client.call(outgoing)
        const outcome = verdicts.join() || String(status)
        assert.ok(outcomes.includes(outcome), `${name}: ${outcome}`)
        counts.set(outcome, (counts.get(outcome) ?? 0) + 1)
        // Without a pause, the runaway answers would never leave room for a large request.
        await sleep(Math.random() * (outcomes.includes('failed') ? 8000 : outcomes.length > 1 ? 2000 : 20))
      }
    }
    await Promise.all(Array.from({ length: atOnce }, caller))
    printRow(name, [...counts].map(([outcome, count]) => `${count} ${outcome}`).join(', '))
  }
  await Promise.all(LOADS.filter(({ name }) => wanted('work', name)).map(run))
  const { peakRss } = await child.sample()
  console.log(`\nThe process lived. Its peak of resident memory was ${figure(peakRss / MIB)} MiB.`)
  assert.ok(peakRss < CONTAINER_MIB * MIB, 'the peak fits the container')
}

const memory_mib = fittingMemory(HEAP_MIB * MIB, CONTAINER_MIB * MIB) / MIB
const contender = lastword({ config: { limits: { memory_mib } }, nodeFlags: [`--max-old-space-size=${HEAP_MIB}`] })
const mock = await startMock()
printMachine()
printHead('Load', 'Outcomes')
const session = await Session.start(contender, { api: 'native', protocol: 'anthropic', upstream: mock.url })
await soak(session).finally(() => Promise.all([session.stop(), mock.stop()]))
