// Everything else that callers use, small and large: npm run bench:wide -- [--protocol P] [--work TEXT]
import { join } from 'node:path'
import type { WireName } from '../server/demo/wire/index.js'
import { PACE_MS } from './answers.js'
import { startMock } from './child.js'
import { type Contender, lastword, SCRATCH, WIRE_NAMES } from './contenders.js'
import { percentile, Session } from './measure.js'
import { history, image, type Prompt, SHORT, toolbox, toolLoop } from './prompts.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

type Measure = (session: Session) => Promise<number>

const NATIVE = lastword()
const COMPATIBLE = lastword('/v1/chat/completions', { stream: true })
const UNSTREAMED = lastword('/v1/stream', { stream: false })
const CAPTURING = lastword('/v1/stream', {}, { capture: join(SCRATCH, 'capture.jsonl') })

const call: Measure = (session) => session.cpuPerCall('bench-short', SHORT, 16)
const delta =
  (model: string, deltas = 4000): Measure =>
  async (session) =>
    (await session.cpuPerCall(model, SHORT, 1)) / deltas
const large =
  (prompt: (origin: string) => Prompt, model = 'bench-short'): Measure =>
  async (session) => {
    const { protocol, upstream } = session.setting
    return (await session.cpuPerCall(model, prompt(`${protocol}@${new URL(upstream).host}`), 1)) / 1000
  }
const peak =
  (prompt: Prompt): Measure =>
  async (session) => {
    await session.load('bench-short', SHORT, 1)(0)
    const before = await session.child.sample()
    await session.load('bench-short', prompt, 1)(0)
    return ((await session.child.sample()).peakRss - before.peakRss) / 1e6
  }

/** How late the deltas of 100 paced streams come, while one large request follows another. */
const delay =
  (prompt?: Prompt): Measure =>
  async (session) => {
    const paced = session.load('bench-paced', SHORT, 100)
    await paced(1000)
    const [replies] = await Promise.all([paced(4000), prompt && session.load('bench-short', prompt, 1)(4000)])
    const gapsMs = replies.flatMap((reply) => reply.gapsMs)
    return percentile(gapsMs, 99) - PACE_MS
  }

const WORK: [name: string, contender: Contender, measure: Measure, only?: WireName][] = [
  ['Short call, µs', NATIVE, call],
  ['Short call, OpenAI route, µs', COMPATIBLE, call],
  ['Short call, `stream: false`, µs', UNSTREAMED, call],
  ['Short call, capture on, µs', CAPTURING, call],
  ['Burst delta, µs', NATIVE, delta('bench-burst')],
  ['Burst delta, OpenAI route, µs', COMPATIBLE, delta('bench-burst')],
  ['Burst delta, `stream: false`, µs', UNSTREAMED, delta('bench-burst')],
  ['Burst delta, capture on, µs', CAPTURING, delta('bench-burst')],
  ['Burst delta, of 40,000, µs', NATIVE, delta('bench-burst-10x', 40_000)],
  ['Burst delta, an HTTP chunk each, µs', NATIVE, delta('bench-chunked')],
  ['Burst delta, CJK and emoji, µs', NATIVE, delta('bench-cjk')],
  ['Burst delta, reasoning, µs', NATIVE, delta('bench-reasoning')],
  ['Burst delta, tool arguments, µs', NATIVE, delta('bench-tool')],
  ['1 MB prompt, ms', NATIVE, large(() => history(400))],
  ['1 MB prompt, OpenAI route, ms', COMPATIBLE, large(() => history(400))],
  ['10 MB prompt, ms', NATIVE, large(() => history(4000))],
  ['1 MB prompt, peak MB', NATIVE, peak(history(400))],
  ['10 MB prompt, peak MB', NATIVE, peak(history(4000))],
  ['1 MB prompt, KB per open stream', NATIVE, (session) => session.memoryPerStream(history(400))],
  ['500 tool turns with replay data, ms', NATIVE, large((origin) => toolLoop(500, origin))],
  ['5,000 tool turns with replay data, ms', NATIVE, large((origin) => toolLoop(5000, origin))],
  ['100 tools, ms', NATIVE, large(() => toolbox(100))],
  ['1,000 tools, ms', NATIVE, large(() => toolbox(1000))],
  ['2 MB image in, ms', NATIVE, large(() => image(2e6))],
  ['20 MB image in, ms', NATIVE, large(() => image(20e6))],
  ['20 MB image out, ms', NATIVE, large(() => SHORT, 'bench-image'), 'gemini'],
  ['p99 delay of a delta, ms', NATIVE, delay()],
  ['p99 delay beside 20 MB requests, ms', NATIVE, delay(image(20e6))],
]

const protocols = WIRE_NAMES.filter((name) => wanted('protocol', name))
const mock = await startMock()
printMachine()
printHead('Work', ...protocols)
for (const [name, contender, measure, only] of WORK.filter(([name]) => wanted('work', name))) {
  const cells: string[] = []
  for (const protocol of protocols) {
    const applies = (only ?? protocol) === protocol
    cells.push(applies ? figure(await Session.run(contender, { protocol, upstream: mock.url }, measure)) : '')
  }
  printRow(name, ...cells)
}
await mock.stop()
