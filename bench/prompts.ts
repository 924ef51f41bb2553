/** A conversation, before it is put into any API's words. */
export interface Prompt {
  turns: Turn[]
  tools?: { name: string; description: string; parameters: object }[]
  /** Writes all that is not ASCII as `\uXXXX`, as Python's clients do. */
  escapes?: boolean
}

export type Turn =
  | { role: 'user' | 'assistant'; text: string }
  | { role: 'user'; image: string }
  /** A call, and its result. */
  | { role: 'tool'; id: string; name: string; input: object; result: string }

const WORDS =
  'the reader checks each line of this file against a schema and returns its problems naïve 完了 → why'.split(' ')

/** The same numbers on every run, so that figures can be compared. */
function numbers(): (below: number) => number {
  let state = 1
  return (below) => {
    state = (state * 48271) % 2147483647
    return state % below
  }
}

function prose(next: (below: number) => number, length: number): string {
  let text = ''
  while (text.length < length) text += `${WORDS[next(WORDS.length)]}${next(14) === 0 ? '.\n' : ' '}`
  return text
}

/** Source code has a quote, a backslash or a line break every few characters. */
function code(next: (below: number) => number, length: number): string {
  const lines = [
    (n: number) => `import { parse${n} } from "./parser-${n}.js";`,
    (n: number) => `\tif (name === "item${n}" && /^\\d+\\.\\w+$/.test(value)) {`,
    (n: number) => `\t\treturn { path: "C:\\\\src\\\\${n}", strict: true, limit: ${n * 64} };`,
    () => '\t}',
    () => `  // ${prose(next, 50).replaceAll('\n', ' ')}`,
    (n: number) => `export async function handle${n}(request: Request, options: Options): Promise<Result> {`,
  ]
  let text = ''
  while (text.length < length) text += `${lines[next(lines.length)]?.(next(1000))}\n`
  return text
}

export const SHORT: Prompt = { turns: [{ role: 'user', text: 'Say something about gateways.' }] }

/** Adds steps until their JSON has about `bytes`, and ends with a question. */
function fill(bytes: number, step: (next: (below: number) => number, index: number) => Turn[]): Turn[] {
  const next = numbers()
  const turns: Turn[] = []
  for (let size = 0, index = 0; size < bytes; index++) {
    const added = step(next, index)
    turns.push(...added)
    size += JSON.stringify(added).length
  }
  return [...turns, ...SHORT.turns]
}

/** Text alone, which every peer takes: files of some kilobytes, with a few short messages after each. */
export function history(bytes: number): Prompt {
  const turns = fill(bytes, (next) => [
    { role: 'user', text: code(next, 1000 + next(14_000)) },
    { role: 'assistant', text: prose(next, 100 + next(1500)) },
    { role: 'user', text: prose(next, 20 + next(100)) },
    { role: 'assistant', text: prose(next, 20 + next(300)) },
  ])
  return { turns }
}

export function shortMessages(bytes: number): Prompt {
  const message = (role: 'user' | 'assistant', next: (below: number) => number): Turn => ({
    role,
    text: prose(next, 10 + next(120)),
  })
  return { turns: fill(bytes, (next) => [message('user', next), message('assistant', next)]) }
}

/** A coding agent's history: 20 tools, and many calls that read files. */
export function agentTurn(bytes: number): Prompt {
  const calls = fill(bytes, (next, index) => [
    { role: 'assistant', text: prose(next, 30 + next(200)) },
    {
      role: 'tool',
      id: `call_${index}`,
      name: 'tool_0',
      input: { a: `src/${index}.ts` },
      result: code(next, 40 + next(6000)),
    },
  ])
  return { ...toolbox(20), turns: [...SHORT.turns, ...calls] }
}

export function image(bytes: number): Prompt {
  return { turns: [{ role: 'user', image: 'iVBO'.repeat(bytes / 4) }] }
}

export function toolbox(count: number): Prompt {
  const next = numbers()
  const property = { type: 'string', description: 'The path of a file, relative to the project.' }
  const parameters = { type: 'object', properties: { a: property, b: property, c: property }, required: ['a'] }
  const tools = Array.from({ length: count }, (_, i) => ({
    name: `tool_${i}`,
    description: prose(next, 400),
    parameters,
  }))
  return { ...SHORT, tools }
}
