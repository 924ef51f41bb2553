// The commands, from start to finish: npm run bench:commands
import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { framesOf } from '../server/demo/script.js'
import { built, Child } from './child.js'
import { percentile } from './measure.js'
import { SCRATCH } from './scratch.js'
import { figure, printHead, printMachine, printRow } from './table.js'

const MAIN = built('../cli/main.js')
const CHAT_FRAME_BYTES = 169

async function printMedian(name: string, runs: number, measure: () => number | Promise<number>): Promise<void> {
  const results: number[] = []
  while (results.length < runs) results.push(await measure())
  printRow(name, figure(percentile(results, 50)))
}

function timeCommand(...args: string[]): number {
  const startedAt = performance.now()
  execFileSync(process.execPath, args, { cwd: SCRATCH, env: {}, stdio: 'ignore' })
  return performance.now() - startedAt
}

async function whileServing(measure: (daemon: Child, startedAt: number) => Promise<number>): Promise<number> {
  const startedAt = performance.now()
  const daemon = await Child.start((port) => [MAIN, 'serve', '--port', String(port)])
  return measure(daemon, startedAt).finally(() => daemon.stop())
}

function savedStream(megabytes: number): string {
  const deltas = Array<string>(Math.round((megabytes * 1e6) / CHAT_FRAME_BYTES)).fill(' word')
  const frames = framesOf('openai-chat', { model: 'm', parts: [{ type: 'text', deltas }], stop: 'finished' })
  const file = join(SCRATCH, 'saved.sse')
  writeFileSync(file, Buffer.concat(frames.map(({ bytes }) => bytes)))
  return file
}

printMachine()
printHead('Command', 'Median')
await printMedian('Node alone, ms', 9, () => timeCommand('-e', ''))
await printMedian('`--help`, ms', 9, () => timeCommand(MAIN, '--help'))
await printMedian('`check`, ms', 9, () => timeCommand(MAIN, 'check'))
await printMedian('`run` of `node -e ""`, ms', 9, () => timeCommand(MAIN, 'run', '--', process.execPath, '-e', ''))
await printMedian('`serve` until it listens, ms', 9, () => whileServing(async (_, at) => performance.now() - at))
await printMedian('`serve` idle for 15 s, resident MB', 3, () =>
  whileServing(async (daemon) => (await sleep(15_000).then(() => daemon.sample())).rss / 1e6),
)
for (const megabytes of [10, 100]) {
  const file = savedStream(megabytes)
  await printMedian(`\`inspect\` on ${megabytes} MB, ms`, 3, () => timeCommand(MAIN, 'inspect', file))
}
