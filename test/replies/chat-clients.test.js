import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { jsonSchema, stepCountIs, streamText } from 'ai'
import OpenAI from 'openai'
import t from 'tap'
import { HI, startRig } from '../support/rig.js'
import { FORMATS } from '../support/upstream-streams.js'

const HELLO = 'Hello from lastword. This answer is whole.'
const CUTS = ['cut', 'cut-frame', 'cut-terminal', 'cut-tool', 'cut-accounting', 'reset', 'error']
const parameters = { type: 'object', properties: { city: { type: 'string' } } }

/** Each client runs tools itself. It resolves to the answer's text, and has the client's default retries. */
function clients(baseURL, ran) {
  const { completions } = new OpenAI({ baseURL, apiKey: 'token' }).chat
  const compatible = createOpenAICompatible({ name: 'lastword', baseURL, apiKey: 'token' })
  return {
    runTools(model) {
      const tools = [
        { type: 'function', function: { name: 'get_weather', parameters, parse: JSON.parse, function: ran } },
      ]
      return completions.runTools({ model, messages: HI, tools, stream: true }).finalContent()
    },
    async 'AI SDK'(model) {
      const tools = { get_weather: { inputSchema: jsonSchema(parameters), execute: ran } }
      const result = streamText({
        model: compatible(model),
        prompt: 'Hi',
        tools,
        stopWhen: stepCountIs(3),
        onError() {},
      })
      // This SDK raises by putting the error into its stream.
      for await (const part of result.fullStream)
        if (part.type === 'error') throw Object.assign(new Error(), part.error)
      return result.text
    },
  }
}

t.jobs = 4
for (const protocol of FORMATS) {
  t.test(protocol, async (t) => {
    const rig = await startRig(t, { env: { LASTWORD_TOKEN: 'token' }, upstream: { max_tokens: 99 } })
    const runs = []
    const ways = clients(`${rig.daemon.url}/v1`, (args) => runs.push(args) && 'sunny')
    for (const [name, ask] of Object.entries(ways)) {
      rig.provider.seen.length = 0
      const cuts = CUTS.filter((cut) => cut !== 'cut-accounting' || protocol !== 'openai-chat')
      const [whole] = await Promise.all([
        ask(`${protocol}/hello`),
        ...cuts.map((cut) =>
          t.rejects(
            ask(`${protocol}/${cut}`),
            { type: cut === 'error' ? 'failed' : 'interrupted' },
            `${name} raises on ${cut}`,
          ),
        ),
      ])
      t.equal(whole, HELLO, `${name} reads a whole stream`)
      t.equal(rig.provider.seen.length, cuts.length + 1, 'each upstream call was made once')
    }
    t.strictSame(runs, [], 'no half tool call was run')
    for (const [name, ask] of Object.entries(ways))
      t.equal(await ask(`${protocol}/tool`), 'It is sunny in Paris.', `${name} runs a tool loop`)
    t.strictSame(runs, [{ city: 'Paris' }, { city: 'Paris' }])
  })
}

t.test('errors become the usual classes', async (t) => {
  const { daemon } = await startRig(t, { env: { LASTWORD_TOKEN: 'token' } })
  const client = (apiKey) => new OpenAI({ baseURL: `${daemon.url}/v1`, apiKey, maxRetries: 0 })
  const error = (body, apiKey = 'token') =>
    client(apiKey)
      .chat.completions.create({ messages: HI, stream: true, ...body })
      .catch((error) => error)
  t.ok((await error({ model: 'demo/hello' }, 'wrong')) instanceof OpenAI.AuthenticationError)
  t.ok((await error({ model: 'nobody/m' })) instanceof OpenAI.NotFoundError)
  t.ok((await error({ model: 'demo/hello', n: 2 })) instanceof OpenAI.BadRequestError)
  const limited = await error({ model: 'demo/rate-limit' })
  t.ok(limited instanceof OpenAI.RateLimitError)
  t.strictSame([limited.code, limited.headers.get('retry-after')], ['rate_limit_exceeded', '2'])
  t.ok((await client('token').models.list()).data.some(({ id }) => id === 'gemini/hello'))
})
