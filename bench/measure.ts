import { setTimeout as sleep } from 'node:timers/promises'
import { wholeText } from './answers.js'
import type { Child } from './child.js'
import { Client, type Reply } from './client.js'
import type { Contender, Setting } from './contenders.js'
import { type Prompt, SHORT } from './prompts.js'

/** The compiler's own work stops showing in the figures after some 4 s. */
const WARM_UP_MS = 5000
const ROUND_MS = 600
const ROUNDS = 5
const HELD_STREAMS = 2000

/** A contender that has just been started, ready to be called. */
export class Session {
  readonly client: Client

  constructor(
    readonly child: Child,
    readonly contender: Contender,
    readonly setting: Setting,
  ) {
    this.client = new Client(child.url)
  }

  /** Starts the contender anew for `use`, since Portkey never cancels its upstream calls. */
  static async run<T>(contender: Contender, setting: Setting, use: (session: Session) => Promise<T>): Promise<T> {
    const session = new Session(await contender.start(setting), contender, setting)
    try {
      return await use(session)
    } finally {
      await session.child.stop()
      await session.client.close()
    }
  }

  /** Returns a function that keeps `atOnce` calls going for some time, and checks that each reply is whole. */
  load(model: string, prompt: Prompt, atOnce: number): (ms: number) => Promise<Reply[]> {
    const outgoing = this.contender.request(this.setting, model, prompt)
    const expected = wholeText(model)
    return async (ms) => {
      const replies: Reply[] = []
      const end = performance.now() + ms
      const caller = async (): Promise<void> => {
        do {
          const reply = await this.client.call(outgoing)
          if (reply.text !== expected)
            throw new Error(`${model}: got ${reply.text.length} of ${expected.length} characters`)
          replies.push({ ...reply, text: '' })
        } while (performance.now() < end)
      }
      await Promise.all(Array.from({ length: atOnce }, caller))
      return replies
    }
  }

  /** The contender's CPU microseconds per call: the median of several rounds, after a warm-up. */
  async cpuPerCall(model: string, prompt: Prompt, atOnce: number): Promise<number> {
    const run = this.load(model, prompt, atOnce)
    await run(WARM_UP_MS)
    const rounds: number[] = []
    while (rounds.length < ROUNDS) {
      const before = await this.child.sample()
      const { length: calls } = await run(ROUND_MS)
      rounds.push(((await this.child.sample()).cpuMicros - before.cpuMicros) / calls)
    }
    return percentile(rounds, 50)
  }

  async firstDeltaMs(): Promise<number> {
    await this.load('bench-short', SHORT, 16)(WARM_UP_MS)
    const replies = await this.load('bench-short', SHORT, 1)(ROUND_MS * 2)
    return percentile(
      replies.map((reply) => reply.firstDeltaMs),
      50,
    )
  }

  /** Opens streams that stay open, and returns the functions that cancel them. */
  async hold(count: number, prompt = SHORT): Promise<(() => void)[]> {
    const outgoing = this.contender.request(this.setting, 'bench-held', prompt)
    const open = (): Promise<() => void> =>
      new Promise((held, failed) => this.client.call(outgoing, held).then(failed, failed))
    const cancels: (() => void)[] = []
    while (cancels.length < count) cancels.push(...(await Promise.all(Array.from({ length: 100 }, open))))
    return cancels
  }

  /** The growth of resident memory, in KB per open stream. */
  async memoryPerStream(prompt = SHORT): Promise<number> {
    await this.load('bench-short', SHORT, 16)(WARM_UP_MS)
    const before = await this.#settledRss()
    await this.hold(HELD_STREAMS, prompt)
    return ((await this.#settledRss()) - before) / HELD_STREAMS / 1000
  }

  /** Pages are returned to the system a moment after a collection. */
  async #settledRss(): Promise<number> {
    await this.child.sample(true)
    await sleep(300)
    return (await this.child.sample()).rss
  }
}

export function percentile(values: number[], rank: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor((values.length * rank) / 100)] ?? Number.NaN
}
