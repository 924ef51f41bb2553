import { type Static, type TSchema, Type } from '@sinclair/typebox'
import { AnyObject, Nullish, OneOfTypes, Tagged, Words } from '../core/schema/kit.js'
import { MediaUrl } from '../core/schema/messages.js'
import { Effort, Request, Tool } from '../core/schema/request.js'

// Objects here are open, because clients send back whatever their SDK added to a message.
const { Literal, Object: Open } = Type
const name = Type.String({ minLength: 1 })

const TextPart = Open({ type: Literal('text'), text: Type.String() })
const RefusalPart = Open({ type: Literal('refusal'), refusal: Type.String() })
const InputPart = Tagged('type', [
  TextPart,
  Open({ type: Literal('image_url'), image_url: OneOfTypes(MediaUrl, Open({ url: MediaUrl })) }),
  Open({ type: Literal('file'), file: Open({ file_data: MediaUrl, filename: Nullish(Type.String()) }) }),
])

function Content<T extends TSchema>(part: T) {
  return OneOfTypes(Type.String(), Type.Array(part))
}

const AssistantMessage = Open({
  role: Literal('assistant'),
  content: Nullish(Content(Tagged('type', [TextPart, RefusalPart]))),
  refusal: Nullish(Type.String()),
  tool_calls: Nullish(Type.Array(Open({ id: name, function: Open({ name, arguments: Nullish(Type.String()) }) }))),
  reasoning_content: Nullish(Type.String()),
  reasoning_details: Nullish(Type.Array(AnyObject())),
})

const ChatMessage = Tagged('role', [
  Open({ role: Literal('system'), content: Content(Tagged('type', [TextPart])) }),
  Open({ role: Literal('developer'), content: Content(Tagged('type', [TextPart])) }),
  Open({ role: Literal('user'), content: Content(InputPart) }),
  AssistantMessage,
  Open({ role: Literal('tool'), content: Nullish(Content(InputPart)), tool_call_id: Type.String() }),
])

const ChatTool = Tagged('type', [
  Open({ type: Literal('function'), function: Open({ ...Tool.properties, parameters: Nullish(AnyObject()) }) }),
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
  tools: Nullish(Type.Array(ChatTool)),
  tool_choice: Nullish(OneOfTypes(Words(['auto', 'none', 'required']), Open({ function: Open({ name }) }))),
  parallel_tool_calls,
  response_format: Nullish(ResponseFormat),
  reasoning_effort: Nullish(Effort),
  max_tokens,
  max_completion_tokens: max_tokens,
  temperature,
  top_p,
  stop,
  stream: Nullish(Type.Boolean()),
  stream_options: Nullish(Open({ include_usage: Nullish(Type.Boolean()) })),
})

export type InputPart = Static<typeof InputPart>
export type AssistantMessage = Static<typeof AssistantMessage>
export type ChatMessage = Static<typeof ChatMessage>
export type ChatRequest = Static<typeof ChatRequest>
