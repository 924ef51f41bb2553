// Drives the real llama.cpp and Ollama through a daemon, in each of the three protocols that they speak.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createParser } from 'eventsource-parser'
import t from 'tap'
import { assertHas } from '../support/decoding.js'
import { CASES } from './cases.js'
import { findOnPath, HOW_TO_GET, home, SERVERS, start } from './servers.js'

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const PROTOCOLS = ['openai-chat', 'openai-responses', 'anthropic']
const CALL_MS = 60_000

function startDaemon(upstream) {
  writeFileSync(join(home, 'lastword.yaml'), JSON.stringify({ upstreams: { live: upstream } }))
  return start(process.execPath, { args: (port) => [MAIN, 'serve', '--port', String(port)], ready: '/health' })
}

async function call(daemon, prompt, request, { onText, signal = AbortSignal.timeout(CALL_MS) } = {}) {
  const messages = typeof prompt === 'string' ? [{ role: 'user', content: prompt }] : prompt
  const body = JSON.stringify({ model: 'live/tiny', messages, ...request })
  const reply = await fetch(`${daemon.url}/v1/stream`, { method: 'POST', body, signal })
  if (!reply.ok) return { type: 'rejected', ...(await reply.json()) }
  let verdict
  const onEvent = ({ event, data }) => {
    if (event === 'text') onText?.()
    verdict = JSON.parse(data)
  }
  const parser = createParser({ onEvent })
  for await (const text of reply.body.pipeThrough(new TextDecoderStream())) parser.feed(text)
  const partsOf = (type) => (verdict.message ?? verdict.partial).content.filter((part) => part.type === type)
  const textOf = (type) =>
    partsOf(type)
      .map((part) => part.text)
      .join('')
      .trim()
  return { ...verdict, text: textOf('text'), reasoning: textOf('reasoning'), calls: partsOf('tool_call') }
}

const missing = Object.values(SERVERS)
  .map(({ program }) => program)
  .filter((program) => !findOnPath(program))
if (missing.length > 0) console.error(`Not on PATH: ${missing.join(' and ')}. ${HOW_TO_GET}`)
if (missing.length === Object.keys(SERVERS).length) process.exit(1)

t.setTimeout(0)
for (const [dialect, kind] of Object.entries(SERVERS)) {
  for (const protocol of PROTOCOLS) {
    await t.test(`${dialect} on ${protocol}`, { skip: missing.includes(kind.program), timeout: 0 }, async (t) => {
      const server = await start(findOnPath(kind.program), kind)
      const daemon = await startDaemon({ dialect, protocol, base_url: `${server.url}/v1` })
      t.teardown(() => [server.kill(), daemon.kill()])
      const ask = (...args) => call(daemon, ...args)
      for (const { name, prompt, request, expected, run } of CASES) {
        const checked = run?.({ ask, server }) ?? ask(prompt, request).then((outcome) => assertHas(outcome, expected))
        await t.resolves(checked, name)
      }
    })
  }
}

await t.test("an agent's thinking on Ollama", { skip: missing.includes('ollama'), timeout: 0 }, async (t) => {
  const server = await start(findOnPath('ollama'), SERVERS.ollama)
  const daemon = await startDaemon({ dialect: 'ollama', base_url: `${server.url}/v1` })
  t.teardown(() => [server.kill(), daemon.kill()])
  const post = async (url, body) => (await fetch(url, { method: 'POST', body: JSON.stringify(body) })).json()
  await post(`${server.url}/api/create`, { model: 'plain', from: 'tiny', template: '{{ .Prompt }}', stream: false })
  const settings = { max_tokens: 128000, thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }
  const ask = (model) =>
    post(`${daemon.url}/v1/messages`, { model, messages: [{ role: 'user', content: '#think' }], ...settings })
  t.has(await ask('live/tiny'), { content: [{ type: 'thinking' }, { type: 'text' }] }, 'a model that can think')
  t.has(await ask('live/plain'), { stop_reason: 'end_turn' }, 'a model that cannot')
})
