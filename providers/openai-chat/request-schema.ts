import { type Static, type TSchema, Type } from '@sinclair/typebox'
import { AnyObject, Either, Maybe, Tagged, Words } from '../core/schema/kit.js'
import { MediaUrl } from '../core/schema/messages.js'
import { Effort, Request, Tool } from '../core/schema/request.js'

// Objects here are open, because clients send back whatever their SDK added to a message.
const { Literal, Object: Open } = Type
const name = Type.String({ minLength: 1 })

const TextPart = Open({ type: Literal('text'), text: Type.String() })
const RefusalPart = Open({ type: Literal('refusal'), refusal: Type.String() })
const InputPart = Tagged('type', [
  TextPart,
  Open({ type: Literal('image_url'), image_url: Either(MediaUrl, Open({ url: MediaUrl })) }),
  Open({ type: Literal('file'), file: Open({ file_data: MediaUrl, filename: Maybe(Type.String()) }) }),
])

function Content<T extends TSchema>(part: T) {
  return Either(Type.String(), Type.Array(part))
}

const AssistantMessage = Open({
  role: Literal('assistant'),
  content: Maybe(Content(Tagged('type', [TextPart, RefusalPart]))),
  refusal: Maybe(Type.String()),
  tool_calls: Maybe(Type.Array(Open({ id: name, function: Open({ name, arguments: Maybe(Type.String()) }) }))),
  reasoning_content: Maybe(Type.String()),
  reasoning_details: Maybe(Type.Array(AnyObject())),
})

const ChatMessage = Tagged('role', [
  Open({ role: Literal('system'), content: Content(Tagged('type', [TextPart])) }),
  Open({ role: Literal('developer'), content: Content(Tagged('type', [TextPart])) }),
  Open({ role: Literal('user'), content: Content(InputPart) }),
  AssistantMessage,
  Open({ role: Literal('tool'), content: Maybe(Content(InputPart)), tool_call_id: Type.String() }),
])

const ChatTool = Tagged('type', [
  Open({ type: Literal('function'), function: Open({ ...Tool.properties, parameters: Maybe(AnyObject()) }) }),
])

const ResponseFormat = Tagged('type', [
  Open({ type: Literal('text') }),
  Open({ type: Literal('json_object') }),
  Open({ type: Literal('json_schema'), json_schema: Open({ schema: AnyObject() }) }),
])

const { model, parallel_tool_calls, max_tokens, temperature, top_p, stop } = Request.properties

/** The fields that are mapped. `fields.ts` says what becomes of the others. */
export const ChatRequest = Open({
  model,
  messages: Type.Array(ChatMessage, { minItems: 1 }),
  tools: Maybe(Type.Array(ChatTool)),
  tool_choice: Maybe(Either(Words(['auto', 'none', 'required']), Open({ function: Open({ name }) }))),
  parallel_tool_calls,
  response_format: Maybe(ResponseFormat),
  reasoning_effort: Maybe(Effort),
  max_tokens,
  max_completion_tokens: max_tokens,
  temperature,
  top_p,
  stop,
  stream: Maybe(Type.Boolean()),
  stream_options: Maybe(Open({ include_usage: Maybe(Type.Boolean()) })),
})

export type InputPart = Static<typeof InputPart>
export type AssistantMessage = Static<typeof AssistantMessage>
export type ChatMessage = Static<typeof ChatMessage>
export type ChatRequest = Static<typeof ChatRequest>
