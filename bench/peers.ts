// lastword beside its peers: npm run bench -- [--protocol P] [--work TEXT] [--contender NAME]
import type { ApiName } from '../providers/core/reading/api.js'
import type { WireName } from '../server/demo/formats.js'
import { startMock } from './child.js'
import { CONTENDERS } from './contenders.js'
import { compare, cpu, firstDeltaMs, type Measure, memoryPerStream, shortCallsBeside, startUp } from './measure.js'
import { history, SHORT } from './prompts.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

const PEERS = ['portkey', 'ai-sdk']
const ALL: WireName[] = ['openai-chat', 'openai-responses', 'anthropic', 'gemini']
/** Portkey passes these through too. */
const PASSED: WireName[] = ['openai-responses', 'anthropic']

interface Work {
  name: string
  measure: Measure
  protocols: WireName[]
  /** The caller's API. Without one, it is the upstream's own. */
  api?: ApiName
}

const paced = cpu({ model: 'bench-paced', atOnce: 100 }, 200)
const large = cpu({ prompt: history(1e6), atOnce: 2 }, 1000)

const WORK: Work[] = [
  { name: 'Short call, µs', measure: cpu({ atOnce: 16 }), protocols: ALL, api: 'native' },
  { name: 'Paced delta, µs', measure: paced, protocols: ['openai-chat', 'anthropic'], api: 'native' },
  { name: 'Paced delta, passed through, µs', measure: paced, protocols: PASSED },
  { name: 'Burst delta, µs', measure: cpu({ model: 'bench-burst' }, 4000), protocols: ALL, api: 'native' },
  { name: '1 MB prompt, translated, ms', measure: large, protocols: ALL, api: 'openai-chat' },
  { name: '1 MB prompt, passed through, ms', measure: large, protocols: PASSED },
  {
    name: 'p99 beside 20 MB prompts, ms',
    measure: shortCallsBeside(history(20e6)),
    protocols: ['anthropic'],
    api: 'openai-chat',
  },
  { name: 'First word, ms', measure: firstDeltaMs, protocols: ALL, api: 'native' },
  {
    name: 'Further open stream, KB',
    measure: memoryPerStream(SHORT),
    protocols: ['openai-chat', 'anthropic'],
    api: 'native',
  },
  { name: 'Start to listening, ms', measure: startUp('listening'), protocols: ['anthropic'] },
  { name: 'Start to first answer, ms', measure: startUp('answered'), protocols: ['anthropic'] },
]

const contenders = Object.entries(CONTENDERS).filter(([name]) => wanted('contender', name))
const names = contenders.map(([name]) => name)

printMachine()
printHead('Work', 'Upstream', ...names, 'Lead')
for (const { name, measure, protocols, api } of WORK.filter(({ name }) => wanted('work', name))) {
  for (const protocol of protocols.filter((name) => wanted('protocol', name))) {
    const mock = await startMock()
    const setting = { protocol, upstream: mock.url, api: api ?? (protocol as ApiName) }
    const figures = await compare(contenders.map(([, contender]) => ({ contender, setting, measure }))).finally(() =>
      mock.stop(),
    )
    const of = (name: string): number[] => figures.filter((_, at) => names[at] === name)
    const lead = Math.min(...PEERS.flatMap(of)) / (of('lastword')[0] ?? 0)
    printRow(name, protocol, ...figures.map(figure), Number.isFinite(lead) ? `${lead.toFixed(1)}x` : '')
  }
}
