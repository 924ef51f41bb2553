import { setTimeout as sleep } from 'node:timers/promises'
import Anthropic from '@anthropic-ai/sdk'
import OpenAI from 'openai'
import t from 'tap'
import { chat, DONE } from '../support/frames.js'
import { HI, holdReplies, startRig, until } from '../support/rig.js'

const model = 'openai-chat/m'
const config = { heartbeat_seconds: 0.1 }
const END = chat.text(' two') + chat.finish() + DONE

const SDKS = {
  async openai(url, options) {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'made-up', ...options })
    return (await client.chat.completions.create({ model, messages: HI })).choices[0].message.content
  },
  async anthropic(baseURL, options) {
    const client = new Anthropic({ baseURL, apiKey: 'made-up', authToken: null, ...options })
    return (await client.messages.create({ model, messages: HI, max_tokens: 99 })).content[0].text
  },
}

t.jobs = 2
for (const [name, ask] of Object.entries(SDKS)) {
  t.test(`${name}: a call that outlasts the client's timeout twice is generated once`, async (t) => {
    const rig = await startRig(t, { config })
    const held = holdReplies(rig.provider, chat.text('One'))
    let tries = 0
    const countingFetch = (...request) => {
      if (++tries === 3) held[0].end(END)
      return fetch(...request)
    }
    t.equal(await ask(rig.daemon.url, { timeout: 1500, maxRetries: 2, fetch: countingFetch }), 'One two')
    t.strictSame({ tries, upstreamRequests: rig.provider.seen.length }, { tries: 3, upstreamRequests: 1 })
  })
}

async function timeOut(rig) {
  const call = rig.open(model, { stream: false })
  await until(() => rig.provider.seen.length > 0)
  await sleep(200)
  call.leave()
  await sleep(50)
}

t.test('a retry is let in when no place is left, and nothing else is', async (t) => {
  const rig = await startRig(t, { config: { ...config, limits: { open_calls: 1 } } })
  const held = holdReplies(rig.provider, chat.text('One'))
  await timeOut(rig)
  t.equal((await rig.open(model, { stream: false, temperature: 1 }).done).status, 503)
  const retry = rig.open(model, { stream: false })
  await sleep(100)
  held[0].end(END)
  t.match((await retry.done).text, /One two/)
})

t.test('a call that nobody takes over is cancelled', async (t) => {
  const rig = await startRig(t, { config: { ...config, takeover_seconds: 0.3 } })
  holdReplies(rig.provider)
  await timeOut(rig)
  await until(() => rig.provider.seen[0].closed && rig.daemon.gateway.admission.budget.used === 0)
  t.hasStrict(rig.logs, [{ verdict: 'cancelled' }])
})
