import { dataFrame } from '../../../sse/writer.js'
import { callsTools, INPUT_TOKENS, outputTokens, type Script, type WireFormat, type WireFrame } from '../script.js'

export const openaiChat: WireFormat = {
  frames,
  errorBody: (_status, code, message) => ({ error: { message, type: code, param: null, code } }),
  errorFrame: (code, message) => dataFrame(JSON.stringify(openaiChat.errorBody(500, code, message))),
}

function frames(script: Script): WireFrame[] {
  let sequence = 0
  const chunk = (choices: object[], usage: object | null = null): string =>
    dataFrame(
      JSON.stringify({
        id: 'chatcmpl-demo0123456789abcdefghijklmno',
        object: 'chat.completion.chunk',
        created: 1767225600,
        model: script.model,
        service_tier: 'default',
        system_fingerprint: 'fp_0123456789',
        choices,
        usage,
        obfuscation: padding(sequence++),
      }),
    )
  const choice = (delta: object, finish_reason: string | null = null): string =>
    chunk([{ index: 0, delta, logprobs: null, finish_reason }])

  let calls = 0
  const content = script.parts.flatMap((part): WireFrame[] => {
    if (part.type !== 'tool_call') {
      const field = part.type === 'text' ? 'content' : 'reasoning_content'
      return part.deltas.map((text) => ({ text: choice({ [field]: text }), delta: true }))
    }
    const index = calls++
    const call = (fields: object): string => choice({ tool_calls: [{ index, ...fields }] })
    return [
      { text: call({ id: part.id, type: 'function', function: { name: part.name, arguments: '' } }) },
      ...part.deltas.map((text) => ({ text: call({ function: { arguments: text } }), delta: true })),
    ]
  })
  const output = outputTokens(script)
  const usage = { prompt_tokens: INPUT_TOKENS, completion_tokens: output, total_tokens: INPUT_TOKENS + output }
  return [
    { text: choice({ role: 'assistant', content: '', refusal: null }) },
    ...content,
    { text: choice({}, script.stop === 'length' ? 'length' : callsTools(script) ? 'tool_calls' : 'stop'), stop: true },
    { text: chunk([], usage), usage: true },
    { text: dataFrame('[DONE]') },
  ]
}

/** OpenAI pads each frame differently, to hide the length of its delta. */
export function padding(sequence: number): string {
  return (Math.imul(sequence + 1, 2654435761) >>> 0)
    .toString(36)
    .repeat(2)
    .slice(sequence % 7)
}
