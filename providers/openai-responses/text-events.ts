/** A kind of text inside an output item, and the type of item that has it. */
export const CHANNELS = {
  output_text: 'message',
  refusal: 'message',
  reasoning_text: 'reasoning',
  summary_text: 'reasoning',
  arguments: 'function_call',
  input: 'custom_tool_call',
} as const

export type Channel = keyof typeof CHANNELS

/** A text that streams as `response.<name>.delta` and `.done`. */
export interface TextKind {
  name: string
  channel: Channel
  /** The field that has the whole text, in `.done` and in the item or its entry. */
  field: string
  /** The item's list that has the text as an entry, whose type is the channel. Without it, the item has the text. */
  list?: 'content' | 'summary'
}

export const TEXT_KINDS: TextKind[] = [
  { name: 'output_text', channel: 'output_text', field: 'text', list: 'content' },
  { name: 'refusal', channel: 'refusal', field: 'refusal', list: 'content' },
  { name: 'reasoning_text', channel: 'reasoning_text', field: 'text', list: 'content' },
  { name: 'reasoning_summary_text', channel: 'summary_text', field: 'text', list: 'summary' },
  { name: 'function_call_arguments', channel: 'arguments', field: 'arguments' },
  { name: 'custom_tool_call_input', channel: 'input', field: 'input' },
]

export interface TextEvent extends TextKind {
  isDelta: boolean
}

/** By the event's type. */
export const TEXT_EVENTS = new Map<unknown, TextEvent>(
  TEXT_KINDS.flatMap((kind): [string, TextEvent][] => [
    [`response.${kind.name}.delta`, { ...kind, isDelta: true }],
    [`response.${kind.name}.done`, { ...kind, isDelta: false }],
  ]),
)
