import { setTimeout as sleep } from 'node:timers/promises'
import Anthropic from '@anthropic-ai/sdk'
import { GoogleGenAI } from '@google/genai'
import OpenAI from 'openai'
import t from 'tap'
import { HI, SSE, startRig } from '../support/rig.js'
import { FORMATS, scenario } from '../support/upstream-streams.js'

const HEARTBEAT_MS = 10
const ENDINGS = {
  finished: ['stop', 'tool_calls', 'completed', 'end_turn', 'tool_use', 'STOP'],
  length: ['length', 'max_output_tokens', 'max_tokens', 'MAX_TOKENS'],
}

/** Each way of calling notes in `seen` what the client has shown so far, and has the client's default retries. */
function chatWays(url) {
  const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'made-up' }).chat
  const note = (seen, { delta, message = delta, finish_reason }) =>
    seen.add(message.content, message.tool_calls?.[0].function.name, finish_reason)
  return {
    async iteration(model, seen) {
      for await (const { choices } of await completions.create({ model, messages: HI, stream: true }))
        note(seen, choices[0])
    },
    helper: async (model, seen) =>
      note(seen, (await completions.stream({ model, messages: HI }).finalChatCompletion()).choices[0]),
    whole: async (model, seen) => note(seen, (await completions.create({ model, messages: HI })).choices[0]),
  }
}

function responsesWays(url) {
  const { responses } = new OpenAI({ baseURL: `${url}/v1`, apiKey: 'made-up' })
  const ending = ({ status, incomplete_details }) => incomplete_details?.reason ?? status
  const note = (seen, response) =>
    seen.add(response.output[0].content[0].text, response.output.at(-1).name, ending(response))
  return {
    async iteration(model, seen) {
      for await (const { type, delta, item, response } of await responses.create({
        model,
        input: 'Hi',
        stream: true,
      })) {
        if (type === 'response.output_text.delta') seen.add(delta)
        if (type === 'response.output_item.added') seen.add('', item.name)
        if (response && response.status !== 'in_progress') seen.add('', undefined, ending(response))
      }
    },
    helper: async (model, seen) => note(seen, await responses.stream({ model, input: 'Hi' }).finalResponse()),
    whole: async (model, seen) => note(seen, await responses.create({ model, input: 'Hi' })),
  }
}

function messagesWays(baseURL) {
  const { messages } = new Anthropic({ baseURL, apiKey: 'made-up', authToken: null })
  const request = (model) => ({ model, messages: HI, max_tokens: 99 })
  const note = (seen, { content, stop_reason }) => seen.add(content[0].text, content.at(-1).name, stop_reason)
  return {
    async iteration(model, seen) {
      for await (const { delta, content_block } of await messages.create({ ...request(model), stream: true })) {
        seen.add(delta?.text, content_block?.name, delta?.stop_reason)
      }
    },
    helper: async (model, seen) => note(seen, await messages.stream(request(model)).finalMessage()),
    whole: async (model, seen) => note(seen, await messages.create(request(model))),
  }
}

function geminiWays(baseUrl) {
  const { models, chats } = new GoogleGenAI({ apiKey: 'made-up', vertexai: false, httpOptions: { baseUrl } })
  const noteParts = (seen, parts) => parts.map((part) => seen.add(part.text, part.functionCall?.name))
  const note = (seen, { candidates: [{ content, finishReason }] }) => {
    noteParts(seen, content.parts)
    seen.add('', undefined, finishReason)
  }
  return {
    async iteration(model, seen) {
      for await (const chunk of await models.generateContentStream({ model, contents: 'Hi' })) note(seen, chunk)
    },
    async helper(model, seen) {
      const chat = chats.create({ model })
      for await (const { candidates } of await chat.sendMessageStream({ message: 'Hi' })) {
        seen.add('', undefined, candidates[0].finishReason)
      }
      for (const { parts } of chat.getHistory(true).slice(1)) noteParts(seen, parts)
    },
    whole: async (model, seen) => note(seen, await models.generateContent({ model, contents: 'Hi' })),
  }
}

const CLIENTS = {
  'openai-chat': chatWays,
  'openai-responses': responsesWays,
  anthropic: messagesWays,
  gemini: geminiWays,
}

async function outcomeOf(ask, model) {
  const seen = { text: '', calls: [], ending: undefined }
  const add = (text, call, word) => {
    seen.text += text ?? ''
    if (call) seen.calls.push(call)
    if (word) seen.ending = Object.keys(ENDINGS).find((ending) => ENDINGS[ending].includes(word)) ?? word
  }
  const error = await ask(model, { add }).then(
    () => undefined,
    (error) => error,
  )
  if (!error) return seen
  return {
    calls: seen.calls,
    ending: seen.ending,
    error: /lastword: call \S+ to the upstream/.test(error.message) || error,
  }
}

/** The model's name says what to play. A slow one is silent before its head and between its frames. */
function play({ url, body }, response) {
  const [, protocol, name, slow] = /play\.([\w-]+)\.([\w-]+)(\.slow)?/.exec(url + body)
  const write = async () => {
    for (const frame of scenario(protocol, name)) {
      if (slow) await sleep(HEARTBEAT_MS * 3)
      if (!response.headersSent) response.writeHead(200, SSE)
      response.write(slow ? frame.replaceAll('\n', '\r\n') : frame)
    }
    response.end()
  }
  write()
}

const RAISES = { calls: [], ending: undefined, error: true }
const SHORT = { text: 'Hi there', calls: [], ending: 'length' }
const CALLS = { text: 'Hi there', calls: ['look'], ending: 'finished' }

for (const [api, waysFor] of Object.entries(CLIENTS)) {
  t.test(`the official SDK on the ${api} route`, async (t) => {
    const rig = await startRig(t, { config: { heartbeat_seconds: HEARTBEAT_MS / 1000 }, upstream: { max_tokens: 99 } })
    rig.provider.answer = play
    const expected = {
      text: { text: 'Hi there', calls: [], ending: 'finished' },
      call: CALLS,
      'call.slow': CALLS,
      cut: RAISES,
      'cut.slow': RAISES,
      limit: SHORT,
      'call-at-limit': api === 'openai-chat' || api === 'gemini' ? RAISES : SHORT,
    }
    const cases = FORMATS.flatMap((protocol) => Object.keys(expected).map((name) => ({ protocol, name })))
    for (const [way, ask] of Object.entries(waysFor(rig.daemon.url))) {
      rig.provider.seen.length = 0
      const check = async ({ protocol, name }) => {
        const outcome = await outcomeOf(ask, `${protocol}/play.${protocol}.${name}`)
        t.strictSame(outcome, expected[name], `${way}: ${name} from ${protocol}`)
      }
      await Promise.all(cases.map(check))
      t.equal(rig.provider.seen.length, cases.length, `${way}: no call was repeated`)
    }
  })
}
