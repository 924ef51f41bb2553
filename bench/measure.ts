import { setTimeout as sleep } from 'node:timers/promises'
import { ANSWERS, PACE_MS } from './answers.js'
import type { Contender, Setting } from './contenders.js'
import { type Prompt, SHORT } from './prompts.js'
import { Session } from './session.js'

/** The compiler's own work stops showing in the figures after some 4 s. */
const WARM_UP_MS = 6000
const ROUND_MS = 400
const ROUNDS = 7
const HELD_STREAMS = 2000

/** Returns a contender's figure, or a function that measures one round. */
export type Measure = (session: Session) => Promise<number | (() => Promise<number>)>

/**
 * Each entrant's median. They take turns round by round, so that a machine whose speed drifts favours none. They warm up
 * in turns too, since V8 shrinks the heap of a process that has been idle for long.
 */
export async function compare(entrants: [Contender, Measure][], setting: Setting): Promise<number[]> {
  const sessions: Session[] = []
  try {
    const runs: { round: Awaited<ReturnType<Measure>>; spentMs: number; figures: number[] }[] = []
    for (const [contender, measure] of entrants) {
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
  /** A function gets the origin that replay data must name. */
  prompt?: Prompt | ((origin: string) => Prompt)
  atOnce?: number
}

/** The contender's own CPU microseconds per call, divided by `per`. */
export function cpu({ model = 'bench-short', prompt = SHORT, atOnce = 1 }: Load, per = 1): Measure {
  return async (session) => {
    const { child, setting } = session
    const origin = `${setting.protocol}@${new URL(setting.upstream).host}`
    const run = session.load(model, typeof prompt === 'function' ? prompt(origin) : prompt, atOnce)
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

/** The growth of resident memory, in KB per open stream. */
export function memoryPerStream(prompt: Prompt): Measure {
  return async (session) => {
    const settledRss = async (): Promise<number> => {
      await session.child.sample(true)
      // Pages are returned to the system a moment after a collection.
      await sleep(300)
      return (await session.child.sample()).rss
    }
    await session.load('bench-short', SHORT, 16)(WARM_UP_MS)
    const before = await settledRss()
    await session.hold(HELD_STREAMS, prompt)
    return ((await settledRss()) - before) / HELD_STREAMS / 1000
  }
}

/** How many MB one call adds to the peak of resident memory. */
export function peakMemory(prompt: Prompt): Measure {
  return async (session) => {
    await session.load('bench-short', SHORT, 1)(0)
    const before = await session.child.sample()
    await session.load('bench-short', prompt, 1)(0)
    return ((await session.child.sample()).peakRss - before.peakRss) / 1e6
  }
}

/** How late the deltas of 100 paced streams come at the 99th percentile, while one `prompt` follows another. */
export function delayMs(prompt?: Prompt): Measure {
  return async (session) => {
    const paced = session.load('bench-paced', SHORT, 100)
    await paced(WARM_UP_MS)
    const [replies] = await Promise.all([paced(4000), prompt && session.load('bench-short', prompt, 1)(4000)])
    const gapsMs = replies.flatMap((reply) => reply.gapsMs)
    return percentile(gapsMs, 99) - PACE_MS
  }
}

export function percentile(values: number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length * rank) / 100)] ?? Number.NaN
}
