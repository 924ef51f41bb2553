export interface Prompt {
  messages: { role: string; content: unknown; tool_call_id?: string }[]
  [field: string]: unknown
}

const PARAGRAPH =
  'The function reads the file, checks each line against the schema, and returns a list of problems.\n' +
  'if (name === "main") { return parse(source, { strict: true }) } // naïve, but fast enough\n' +
  'It then writes the result to disk and reports how long every step took, in milliseconds → 完了.\n'

export const SHORT: Prompt = { messages: [{ role: 'user', content: 'Say something about gateways.' }] }

/** 2.5 KB a message. */
export function history(messages: number): Prompt {
  const message = (_: unknown, i: number) => ({
    role: (messages - i) % 2 ? 'user' : 'assistant',
    content: `${i} ${PARAGRAPH.repeat(8)}${'x '.repeat(60)}`,
  })
  return { messages: Array.from({ length: messages }, message) }
}

export function image(bytes: number): Prompt {
  return {
    messages: [
      { role: 'user', content: [{ type: 'image', url: `data:image/png;base64,${'iVBO'.repeat(bytes / 4)}` }] },
    ],
  }
}

export function toolbox(count: number): Prompt {
  const property = { type: 'string', description: 'The path of a file, relative to the project.' }
  const parameters = { type: 'object', properties: { a: property, b: property, c: property }, required: ['a'] }
  return {
    ...SHORT,
    tools: Array.from({ length: count }, (_, i) => ({ name: `tool_${i}`, description: PARAGRAPH, parameters })),
  }
}

/** A tool loop whose answers carry replay data for `origin`, in the spelling of each protocol. */
export function toolLoop(turns: number, origin: string): Prompt {
  const signature = 'c2ln'.repeat(200)
  const reasoning_details = [{ type: 'reasoning.encrypted', data: signature }]
  const data = origin.startsWith('openai-chat')
    ? { reasoning_details }
    : {
        id: 'rs',
        [origin.startsWith('gemini')
          ? 'thoughtSignature'
          : origin.startsWith('openai')
            ? 'encrypted_content'
            : 'signature']: signature,
      }
  const turn = (_: unknown, i: number): Prompt['messages'] => [
    {
      role: 'assistant',
      content: [
        { type: 'reasoning', text: PARAGRAPH, replay: { origin, data } },
        { type: 'tool_call', id: `call_${i}`, name: 'tool_0', arguments: `{"a":"src/file-${i}.ts"}` },
      ],
    },
    { role: 'tool', tool_call_id: `call_${i}`, content: PARAGRAPH.repeat(2) },
  ]
  return { ...toolbox(1), messages: [...SHORT.messages, ...Array.from({ length: turns }, turn).flat()] }
}
