// lastword beside its peers: npm run bench -- [--protocol P] [--work TEXT] [--contender NAME]
import { startMock } from './child.js'
import { CONTENDERS, WIRE_NAMES } from './contenders.js'
import { Session } from './measure.js'
import { history, SHORT } from './prompts.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

interface Work {
  /** How far lastword means to lead the best peer. */
  goal: number
  measure(session: Session): Promise<number>
}

const WORK: Record<string, Work> = {
  'Short call, µs': { goal: 15, measure: (s) => s.cpuPerCall('bench-short', SHORT, 16) },
  'Paced delta, µs': { goal: 3, measure: async (s) => (await s.cpuPerCall('bench-paced', SHORT, 100)) / 50 },
  'Burst delta, µs': { goal: 7, measure: async (s) => (await s.cpuPerCall('bench-burst', SHORT, 1)) / 4000 },
  '1 MB prompt, ms': { goal: 2, measure: async (s) => (await s.cpuPerCall('bench-short', history(400), 2)) / 1000 },
  'First word, ms': { goal: 4, measure: (s) => s.firstDeltaMs() },
  'Open stream, KB': { goal: 3, measure: (s) => s.memoryPerStream() },
}

const contenders = Object.entries(CONTENDERS).filter(([name]) => wanted('contender', name))

printMachine()
printHead('Work', 'Protocol', ...contenders.map(([name]) => name), 'Lead', 'Goal')
for (const [work, { goal, measure }] of Object.entries(WORK).filter(([name]) => wanted('work', name))) {
  const mock = await startMock()
  for (const protocol of WIRE_NAMES.filter((name) => wanted('protocol', name))) {
    const results = new Map<string, number>()
    for (const [name, contender] of contenders) {
      results.set(name, await Session.run(contender, { protocol, upstream: mock.url }, measure))
    }
    const bestPeer = Math.min(...['portkey', 'ai-sdk'].map((name) => results.get(name) ?? Number.POSITIVE_INFINITY))
    const lead = bestPeer / (results.get('lastword') ?? 0)
    const verdict = Number.isFinite(lead)
      ? [`${lead.toFixed(1)}x`, `${goal}x${lead < goal ? ', missed' : ''}`]
      : ['', '']
    printRow(work, protocol, ...[...results.values()].map(figure), ...verdict)
  }
  await mock.stop()
}
