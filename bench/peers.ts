// lastword beside its peers: npm run bench -- [--protocol P] [--work TEXT] [--contender NAME]
import { startMock } from './child.js'
import { CONTENDERS, WIRE_NAMES } from './contenders.js'
import { compare, cpu, firstDeltaMs, type Measure, memoryPerStream } from './measure.js'
import { history, SHORT } from './prompts.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

const PEERS = ['portkey', 'ai-sdk']

/** The goal is how far lastword means to lead the best peer. */
const WORK: [name: string, goal: number, measure: Measure][] = [
  ['Short call, µs', 15, cpu({ atOnce: 16 })],
  ['Paced delta, µs', 3, cpu({ model: 'bench-paced', atOnce: 100 }, 200)],
  ['Burst delta, µs', 7, cpu({ model: 'bench-burst' }, 4000)],
  ['1 MB prompt, ms', 2, cpu({ prompt: history(400), atOnce: 2 }, 1000)],
  ['First word, ms', 4, firstDeltaMs],
  ['Open stream, KB', 3, memoryPerStream(SHORT)],
]

const contenders = Object.entries(CONTENDERS).filter(([name]) => wanted('contender', name))
const names = contenders.map(([name]) => name)

printMachine()
printHead('Work', 'Protocol', ...names, 'Lead', 'Goal')
for (const [work, goal, measure] of WORK.filter(([name]) => wanted('work', name))) {
  for (const protocol of WIRE_NAMES.filter((name) => wanted('protocol', name))) {
    const mock = await startMock()
    const figures = await compare(
      contenders.map(([, contender]) => [contender, measure]),
      { protocol, upstream: mock.url },
    ).finally(() => mock.stop())
    const of = (name: string): number[] => figures.filter((_, at) => names[at] === name)
    const lead = Math.min(...PEERS.flatMap(of)) / (of('lastword')[0] ?? 0)
    const result = Number.isFinite(lead)
      ? [`${lead.toFixed(1)}x`, `${goal}x${lead < goal ? ', missed' : ''}`]
      : ['', '']
    printRow(work, protocol, ...figures.map(figure), ...result)
  }
}
