import { wholeText } from './answers.js'
import type { Child } from './child.js'
import { Client, type Reply } from './client.js'
import type { Contender, Setting } from './contenders.js'
import { type Prompt, SHORT } from './prompts.js'

/** A contender that has just been started, ready to be called. */
export class Session {
  readonly client: Client

  private constructor(
    readonly child: Child,
    readonly contender: Contender,
    readonly setting: Setting,
  ) {
    this.client = new Client(child.url)
  }

  /** Each work gets a new process, since Portkey never cancels its upstream calls. */
  static async start(contender: Contender, setting: Setting): Promise<Session> {
    return new Session(await contender.start(setting), contender, setting)
  }

  async stop(): Promise<void> {
    await this.child.stop()
    await this.client.close()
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
            throw new Error(`${model}: status ${reply.status}, ${reply.text.length} of ${expected.length} characters`)
          replies.push({ ...reply, text: '' })
        } while (performance.now() < end)
      }
      await Promise.all(Array.from({ length: atOnce }, caller))
      return replies
    }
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
}
