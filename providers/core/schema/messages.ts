import { type Static, type TSchema, Type } from '@sinclair/typebox'
import { AnyObject, Closed, Nullish, OneOfTypes, Tagged } from './kit.js'

const replay = Nullish(
  Closed(
    { origin: Type.String({ description: 'The protocol, host and port that it may return to.' }), data: AnyObject() },
    'Provider data that must come back unchanged on the next turn.',
  ),
)
const Citation = Closed(
  {
    url: Type.String(),
    title: Nullish(Type.String()),
    start_index: Type.Optional(Type.Integer()),
    end_index: Type.Optional(Type.Integer()),
  },
  "A source. The indexes mark the passage in this part's text, where the provider gave them.",
)
const text = Type.String()
export const MediaUrl = Type.String({ pattern: '^(https://|data:)', description: 'an https: or data: URL' })
const media = {
  url: MediaUrl,
  name: Nullish(Type.String()),
  replay,
}

const TextPart = Closed({ type: Type.Literal('text'), text, citations: Nullish(Type.Array(Citation)), replay })
const ImagePart = Closed({ type: Type.Literal('image'), ...media })
const FilePart = Closed({ type: Type.Literal('file'), ...media })
const ReasoningPart = Closed({ type: Type.Literal('reasoning'), text, replay })
const RefusalPart = Closed({ type: Type.Literal('refusal'), text, replay })
const ToolCallPart = Closed({
  type: Type.Literal('tool_call'),
  id: Type.String({ minLength: 1 }),
  name: Type.String({ minLength: 1 }),
  arguments: Type.String({ description: 'JSON text, digit for digit as the provider sent it.' }),
  replay,
})
const OpaquePart = Closed(
  { type: Type.Literal('opaque'), kind: Type.String(), replay },
  'A block that the provider ran itself, such as a web search.',
)

const InputPart = Tagged('type', [TextPart, ImagePart, FilePart])
export const Part = Tagged('type', [
  TextPart,
  ImagePart,
  FilePart,
  ReasoningPart,
  RefusalPart,
  ToolCallPart,
  OpaquePart,
])

function Content<T extends TSchema>(part: T) {
  return OneOfTypes(Type.String(), Type.Array(part))
}

export const Message = Tagged('role', [
  Closed({ role: Type.Literal('system'), content: Content(Tagged('type', [TextPart])) }),
  Closed({ role: Type.Literal('user'), content: Content(InputPart) }),
  Closed({ role: Type.Literal('assistant'), content: Content(Part) }),
  Closed({
    role: Type.Literal('tool'),
    content: Content(InputPart),
    tool_call_id: Type.String(),
    is_error: Nullish(Type.Boolean()),
  }),
])

export const Answer = Closed({ role: Type.Literal('assistant'), content: Type.Array(Part) })

export type Citation = Static<typeof Citation>
export type TextPart = Static<typeof TextPart>
export type MediaPart = Static<typeof ImagePart | typeof FilePart>
export type ToolCallPart = Static<typeof ToolCallPart>
export type InputPart = Static<typeof InputPart>
export type Part = Static<typeof Part>
export type Message = Static<typeof Message>
export type Answer = Static<typeof Answer>
