// Everything else that callers use, small and large: npm run bench:wide -- [--protocol P] [--work TEXT]
import { join } from 'node:path'
import type { WireName } from '../server/demo/wire/index.js'
import { startMock } from './child.js'
import { type Contender, lastword, SCRATCH, WIRE_NAMES } from './contenders.js'
import { compare, cpu, delayMs, type Measure, memoryPerStream, peakMemory } from './measure.js'
import { history, image, type Prompt, toolbox, toolLoop } from './prompts.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

type Row = [name: string, measure: Measure, contender?: Contender]

const COMPATIBLE = lastword('/v1/chat/completions', { stream: true })
const UNSTREAMED = lastword('/v1/stream', { stream: false })
const CAPTURING = lastword('/v1/stream', {}, { capture: join(SCRATCH, 'capture.jsonl') })

const call = cpu({ atOnce: 16 })
const delta = (model: string, deltas = 4000): Measure => cpu({ model }, deltas)
const large = (prompt: Prompt | ((origin: string) => Prompt)): Measure => cpu({ prompt }, 1000)
const turns = (count: number): Measure => large((origin) => toolLoop(count, origin))

/** The rows of a group are measured in turns, so that they can be compared. */
const GROUPS: { rows: Row[]; only?: WireName }[] = [
  {
    rows: [
      ['Short call, µs', call],
      ['Short call, OpenAI route, µs', call, COMPATIBLE],
      ['Short call, `stream: false`, µs', call, UNSTREAMED],
      ['Short call, capture on, µs', call, CAPTURING],
    ],
  },
  {
    rows: [
      ['Burst delta, µs', delta('bench-burst')],
      ['Burst delta, OpenAI route, µs', delta('bench-burst'), COMPATIBLE],
      ['Burst delta, `stream: false`, µs', delta('bench-burst'), UNSTREAMED],
      ['Burst delta, capture on, µs', delta('bench-burst'), CAPTURING],
      ['Burst delta, of 40,000, µs', delta('bench-burst-10x', 40_000)],
      ['Burst delta, an HTTP chunk each, µs', delta('bench-chunked')],
      ['Burst delta, CJK and emoji, µs', delta('bench-cjk')],
      ['Burst delta, reasoning, µs', delta('bench-reasoning')],
      ['Burst delta, tool arguments, µs', delta('bench-tool')],
    ],
  },
  {
    rows: [
      ['1 MB prompt, ms', large(history(400))],
      ['1 MB prompt, OpenAI route, ms', large(history(400)), COMPATIBLE],
      ['10 MB prompt, ms', large(history(4000))],
      ['500 tool turns with replay data, ms', turns(500)],
      ['5,000 tool turns with replay data, ms', turns(5000)],
      ['100 tools, ms', large(toolbox(100))],
      ['1,000 tools, ms', large(toolbox(1000))],
      ['2 MB image in, ms', large(image(2e6))],
      ['20 MB image in, ms', large(image(20e6))],
    ],
  },
  { rows: [['20 MB image out, ms', cpu({ model: 'bench-image' }, 1000)]], only: 'gemini' },
  {
    rows: [
      ['1 MB prompt, peak MB', peakMemory(history(400))],
      ['10 MB prompt, peak MB', peakMemory(history(4000))],
      ['1 MB prompt, KB per open stream', memoryPerStream(history(400))],
    ],
  },
  {
    rows: [
      ['p99 delay of a delta, ms', delayMs()],
      ['p99 delay beside 20 MB requests, ms', delayMs(image(20e6))],
    ],
  },
]

const protocols = WIRE_NAMES.filter((name) => wanted('protocol', name))
const mock = await startMock()
printMachine()
printHead('Work', ...protocols)
for (const group of GROUPS) {
  const rows = group.rows.filter(([name]) => wanted('work', name))
  const entrants = rows.map(([, measure, contender = lastword()]): [Contender, Measure] => [contender, measure])
  const columns: string[][] = []
  for (const protocol of protocols) {
    const applies = (group.only ?? protocol) === protocol
    columns.push(applies ? (await compare(entrants, { protocol, upstream: mock.url })).map(figure) : [])
  }
  for (const [at, [name]] of rows.entries()) printRow(name, ...columns.map((cells) => cells[at] ?? ''))
}
await mock.stop()
