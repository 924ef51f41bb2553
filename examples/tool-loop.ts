// Usage, after a build: node dist/examples/tool-loop.js [MODEL] [PROMPT]
import type { Message, Tool, ToolCallPart } from 'lastword'
import { call, type Outcome, report } from './call.js'

const MAX_TURNS = 10

const tools: Tool[] = [
  {
    name: 'get_weather',
    description: 'The weather in a city right now.',
    parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  },
]

/** `completed` promises that the arguments are a JSON object, not that they fit the schema. */
function runTool({ id, name, arguments: json }: ToolCallPart): Message {
  console.error(`[tool] ${name} ${json}`)
  const { city } = JSON.parse(json) as { city?: unknown }
  if (name === 'get_weather' && typeof city === 'string') {
    return { role: 'tool', tool_call_id: id, content: `Sunny in ${city}, 21 °C` }
  }
  return { role: 'tool', tool_call_id: id, content: 'Call get_weather with a city.', is_error: true }
}

async function converse(model: string, prompt: string): Promise<Outcome> {
  const messages: Message[] = [{ role: 'user', content: prompt }]
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const outcome = await call({ model, messages, tools }, (text) => process.stdout.write(text))
    // Tools run only after `completed`: any other ending may hold half a call, or half of the calls.
    if (outcome.type !== 'completed' || outcome.reason !== 'tool_calls') return outcome
    // The message goes back unchanged, because it carries the provider's signatures.
    messages.push(outcome.message)
    for (const part of outcome.message.content) if (part.type === 'tool_call') messages.push(runTool(part))
  }
  throw new Error(`The model was still calling tools after ${MAX_TURNS} turns.`)
}

const [model = 'demo/tool', prompt = 'What is the weather in Paris?'] = process.argv.slice(2)
report(await converse(model, prompt))
