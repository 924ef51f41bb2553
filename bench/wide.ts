// Every route and feature, small and large: npm run bench:wide -- [--protocol COLUMN] [--work TEXT]
import { join } from 'node:path'
import { startMock } from './child.js'
import { type Contender, lastword, type Setting } from './contenders.js'
import { compare, cpu, type Measure, memoryPerStream, pagePoll } from './measure.js'
import { agentTurn, image, type Prompt, shortMessages, toolbox } from './prompts.js'
import { SCRATCH } from './scratch.js'
import { figure, printHead, printMachine, printRow, wanted } from './table.js'

/** The caller's API and the upstream's protocol. Where they are the same, the request is passed through. */
const PATHS: Record<string, Omit<Setting, 'upstream'>> = {
  'native→Chat': { api: 'native', protocol: 'openai-chat' },
  'native→Converse': { api: 'native', protocol: 'bedrock-converse' },
  'Chat→Messages': { api: 'openai-chat', protocol: 'anthropic' },
  'Messages→Responses': { api: 'anthropic', protocol: 'openai-responses' },
  'Responses→Gemini': { api: 'openai-responses', protocol: 'gemini' },
  'Gemini→Chat': { api: 'gemini', protocol: 'openai-chat' },
  'Messages passed': { api: 'anthropic', protocol: 'anthropic' },
  'Responses passed': { api: 'openai-responses', protocol: 'openai-responses' },
  'Gemini passed': { api: 'gemini', protocol: 'gemini' },
}

interface Row {
  name: string
  measure(): Measure
  contender?: Contender
  /** For work that does not depend on the route. */
  only?: string
}

const UNSTREAMED = lastword({ stream: false })
const KEYED = lastword({ keyed: true })
const CAPTURING = lastword({ config: { capture: join(SCRATCH, 'capture.jsonl') } })
const only = 'native→Chat'

const call = (): Measure => cpu({ atOnce: 16 })
const delta =
  (model: string, deltas = 4000) =>
  (): Measure =>
    cpu({ model }, deltas)
const large = (prompt: () => Prompt) => (): Measure => cpu({ prompt: prompt() }, 1000)

const ROWS: Row[] = [
  { name: 'Short call, µs', measure: call },
  { name: 'Short call without streaming, µs', measure: call, contender: UNSTREAMED },
  { name: 'Short call with a key, µs', measure: call, contender: KEYED },
  { name: 'Short call, capture on, µs', measure: call, contender: CAPTURING, only },
  { name: 'Burst delta, µs', measure: delta('bench-burst') },
  { name: 'Burst delta of 40,000, µs', measure: delta('bench-burst-10x', 40_000) },
  { name: 'Burst delta without streaming, µs', measure: delta('bench-burst'), contender: UNSTREAMED },
  { name: 'Burst delta with a key, µs', measure: delta('bench-burst'), contender: KEYED },
  { name: 'Burst delta, an HTTP chunk each, µs', measure: delta('bench-chunked'), only },
  { name: 'Burst delta, CJK and emoji, µs', measure: delta('bench-cjk'), only },
  { name: 'Burst delta, tool arguments, µs', measure: delta('bench-tool'), only },
  { name: "Agent's turn of 100 KB, ms", measure: large(() => agentTurn(1e5)) },
  { name: "Agent's turn of 1 MB, ms", measure: large(() => agentTurn(1e6)) },
  { name: "Agent's turn of 1 MB, escaped, ms", measure: large(() => ({ ...agentTurn(1e6), escapes: true })) },
  { name: "Agent's turn of 10 MB, ms", measure: large(() => agentTurn(1e7)) },
  { name: 'Short messages, 1 MB, ms', measure: large(() => shortMessages(1e6)) },
  { name: 'Short messages, 10 MB, ms', measure: large(() => shortMessages(1e7)) },
  { name: '1,000 tools, ms', measure: large(() => toolbox(1000)) },
  { name: '20 MB image in, ms', measure: large(() => image(20e6)) },
  { name: 'Further open stream with a 1 MB prompt, KB', measure: () => memoryPerStream(agentTurn(1e6), 500), only },
  { name: "The page's poll, 1,000 ended calls, ms", measure: () => pagePoll(0), only },
  { name: "The page's poll, and 2,000 open, ms", measure: () => pagePoll(2000), only },
]

const paths = Object.entries(PATHS).filter(([name]) => wanted('protocol', name))
const mock = await startMock()
printMachine()
printHead('Work', ...paths.map(([name]) => name))
for (const row of ROWS.filter(({ name }) => wanted('work', name))) {
  const { contender = lastword() } = row
  const measure = row.measure()
  const cells: string[] = []
  for (const [name, path] of paths) {
    const entrant = { contender, measure, setting: { ...path, upstream: mock.url } }
    cells.push(...((row.only ?? name) === name ? (await compare([entrant])).map(figure) : ['']))
  }
  printRow(row.name, ...cells)
}
await mock.stop()
