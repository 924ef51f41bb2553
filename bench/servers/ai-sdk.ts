// The Vercel AI SDK behind the smallest server that can stream its text.
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { json } from 'node:stream/consumers'

const [port, upstream, protocol, peers] = process.argv.slice(2)
const peer = createRequire(`${peers}/`)
const { streamText } = peer('ai')
const options = { apiKey: 'key', baseURL: `${upstream}/v1` }
const openai = peer('@ai-sdk/openai').createOpenAI(options)
const models: Record<string, (id: string) => unknown> = {
  'openai-chat': openai.chat,
  'openai-responses': openai.responses,
  anthropic: peer('@ai-sdk/anthropic').createAnthropic(options),
  gemini: peer('@ai-sdk/google').createGoogleGenerativeAI(options),
}

createServer(async (request, response) => {
  const { model, messages, max_tokens } = (await json(request)) as { model: string; messages: []; max_tokens: number }
  const result = streamText({ model: models[protocol ?? '']?.(model), messages, maxOutputTokens: max_tokens })
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for await (const text of result.textStream) response.write(`data: ${JSON.stringify({ type: 'text', text })}\n\n`)
  response.end()
}).listen(Number(port))
