import { setTimeout as sleep } from 'node:timers/promises'
import { ANSWERS } from './answers.js'
import type { Contender, Setting } from './contenders.js'
import { type Prompt, SHORT } from './prompts.js'
import { Session } from './session.js'

/** Short, so that the figures also hold for a process that has not run for long. */
const WARM_UP_MS = 1500
const ROUND_MS = 500
const ROUNDS = 5
const HELD_STREAMS = 1500

/** Returns a contender's figure, or a function that measures one round. */
export type Measure = (session: Session) => Promise<number | (() => Promise<number>)>

export interface Entrant {
  contender: Contender
  setting: Setting
  measure: Measure
}

/**
 * Each entrant's median. They take turns round by round, so that a machine whose speed drifts favours none. They warm up
 * in turns too, since V8 shrinks the heap of a process that has been idle for long.
 */
export async function compare(entrants: Entrant[]): Promise<number[]> {
  const sessions: Session[] = []
  try {
    const runs: { round: Awaited<ReturnType<Measure>>; spentMs: number; figures: number[] }[] = []
    for (const { contender, setting, measure } of entrants) {
      const session = await Session.start(contender, setting)
      sessions.push(session)
      runs.push({ round: await measure(session), spentMs: 0, figures: [] })
    }
    while (runs.some(({ figures }) => figures.length < ROUNDS)) {
      const warm = runs.every(({ round, spentMs }) => typeof round === 'number' || spentMs >= WARM_UP_MS)
      for (const run of runs) {
        const startedAt = performance.now()
        const figure = typeof run.round === 'number' ? run.round : await run.round()
        run.spentMs += performance.now() - startedAt
        if (warm) run.figures.push(figure)
      }
    }
    return runs.map(({ figures }) => percentile(figures, 50))
  } finally {
    await Promise.all(sessions.map((session) => session.stop()))
  }
}

interface Load {
  model?: string
  prompt?: Prompt
  atOnce?: number
}

/** The contender's own CPU microseconds per call, divided by `per`. */
export function cpu({ model = 'bench-short', prompt = SHORT, atOnce = 1 }: Load, per = 1): Measure {
  return async (session) => {
    const { child } = session
    const run = session.load(model, prompt, atOnce)
    return async () => {
      // Connections may have idled out during the turns of the others. A paced answer outweighs a new one.
      if (ANSWERS[model]?.delivery !== 'paced') await run(0)
      const before = await child.sample()
      const { length: calls } = await run(ROUND_MS)
      return ((await child.sample()).cpuMicros - before.cpuMicros) / calls / per
    }
  }
}

export const firstDeltaMs: Measure = async (session) => {
  const run = session.load('bench-short', SHORT, 1)
  return async () => {
    const waitsMs = (await run(ROUND_MS)).map((reply) => reply.firstDeltaMs)
    return percentile(waitsMs, 50)
  }
}

/** What each further open stream adds to resident memory, in KB. The first ones also grow the heap to its working size. */
export function memoryPerStream(prompt: Prompt, streams = HELD_STREAMS): Measure {
  return async (session) => {
    const rssWith = async (more: number): Promise<number> => {
      await session.hold(more, prompt)
      await sleep(300)
      return (await session.child.sample()).rss
    }
    await session.load('bench-short', SHORT, 16)(WARM_UP_MS)
    const before = await rssWith(streams)
    return ((await rssWith(streams)) - before) / streams / 1000
  }
}

/** How many ms short calls take at the 99th percentile, while one `prompt` follows another. They start every 10 ms. */
export function shortCallsBeside(prompt: Prompt): Measure {
  return async (session) => {
    const short = session.load('bench-short', SHORT, 1)
    const large = session.load('bench-short', prompt, 1)
    const timed = async (): Promise<number> => {
      const startedAt = performance.now()
      await short(0)
      return performance.now() - startedAt
    }
    await session.load('bench-short', SHORT, 16)(WARM_UP_MS)
    return async () => {
      const calls: Promise<number>[] = []
      const timer = setInterval(() => calls.push(timed()), 10)
      await large(2000).finally(() => clearInterval(timer))
      return percentile(await Promise.all(calls), 99)
    }
  }
}

/** The ms from spawning the process until it listens, or until it has given its first answer. */
export function startUp(until: 'listening' | 'answered'): Measure {
  return async ({ contender, setting }) =>
    async () => {
      const session = await Session.start(contender, setting)
      if (until === 'answered') await session.load('bench-short', SHORT, 1)(0)
      const ms = performance.now() - session.child.spawnedAt
      await session.stop()
      return ms
    }
}

/** The contender's CPU milliseconds for each poll of the page, with 1,000 ended calls and `open` open ones. */
export function pagePoll(open: number): Measure {
  return async (session) => {
    for (let i = 0; i < 50; i++) await session.load('bench-short', SHORT, 20)(0)
    await session.hold(open)
    return async () => {
      const before = await session.child.sample()
      for (let i = 0; i < 10; i++) await (await fetch(`${session.child.url}/v1/calls`)).arrayBuffer()
      return ((await session.child.sample()).cpuMicros - before.cpuMicros) / 10_000
    }
  }
}

export function percentile(values: number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length * rank) / 100)] ?? Number.NaN
}
