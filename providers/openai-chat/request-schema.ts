import { type Static, Type } from '@sinclair/typebox'
import { Places } from '../core/reading/places.js'
import {
  CacheControl,
  Content,
  Name,
  OptionalBoolean,
  OptionalObject,
  OptionalString,
  Penalty,
  Seed,
  Text,
  Url,
  Verbosity,
  When,
} from '../core/reading/schema.js'
import { AnyObject, Nullish, OneOfTypes, Tagged, Words } from '../core/schema/kit.js'
import { MediaUrl } from '../core/schema/messages.js'
import { Effort, Request, Tool } from '../core/schema/request.js'

const { Literal, Object: Open } = Type
const cache_control = CacheControl

const TextPart = Open({ type: Literal('text'), text: Text, cache_control })
const RefusalPart = Open({ type: Literal('refusal'), refusal: Type.String() })
const InputPart = Tagged('type', [
  TextPart,
  Open({
    type: Literal('image_url'),
    image_url: OneOfTypes(MediaUrl, Open({ url: Url, detail: OptionalString })),
    cache_control,
  }),
  Open({
    type: Literal('input_audio'),
    input_audio: Open({ data: Text, format: Words(['wav', 'mp3']) }),
    cache_control,
  }),
  Open({ type: Literal('file'), file: Open({ file_data: Url, filename: OptionalString }), cache_control }),
])

const ToolCall = Open({
  id: Name,
  function: Open({ name: Name, arguments: Nullish(Text) }),
  extra_content: OptionalObject,
  cache_control,
})

const common = { name: OptionalString, cache_control }

const AssistantMessage = Open({
  role: Literal('assistant'),
  content: Nullish(Content(Tagged('type', [TextPart, RefusalPart]))),
  refusal: OptionalString,
  tool_calls: Nullish(Type.Array(ToolCall)),
  reasoning_content: OptionalString,
  reasoning_details: Nullish(Type.Array(AnyObject())),
  extra_content: OptionalObject,
  ...common,
})

const ChatMessage = Tagged('role', [
  Open({ role: Literal('system'), content: Content(Tagged('type', [TextPart])), ...common }),
  Open({ role: Literal('developer'), content: Content(Tagged('type', [TextPart])), ...common }),
  Open({ role: Literal('user'), content: Content(InputPart), ...common }),
  AssistantMessage,
  Open({ role: Literal('tool'), content: Nullish(Content(InputPart)), tool_call_id: Type.String(), cache_control }),
])

const ChatTool = Tagged('type', [
  Open({
    type: Literal('function'),
    function: Open({ ...Tool.properties, description: Nullish(Text), parameters: OptionalObject, cache_control }),
    cache_control,
  }),
])

const Chosen = Open({ function: Open({ name: Name }) })
const AllowedTools = Open({ allowed_tools: Open({ mode: Words(['auto', 'required']), tools: Type.Array(Chosen) }) })
const ToolChoice = OneOfTypes(
  Words(['auto', 'none', 'required']),
  When(Open({ allowed_tools: Type.Unknown() }), AllowedTools, Chosen),
)

const ResponseFormat = Tagged('type', [
  Open({ type: Literal('text') }),
  Open({ type: Literal('json_object') }),
  Open({
    type: Literal('json_schema'),
    json_schema: Open({
      schema: AnyObject(),
      name: OptionalString,
      description: OptionalString,
      strict: OptionalBoolean,
    }),
  }),
])

const { parallel_tool_calls, max_tokens, temperature, top_p, stop } = Request.properties

/** The fields of a Chat request that are translated. `extra-fields.ts` says what becomes of the others. */
export const ChatRequest = Open({
  model: Name,
  messages: Type.Array(ChatMessage, { minItems: 1 }),
  tools: Nullish(Type.Array(ChatTool)),
  tool_choice: Nullish(ToolChoice),
  parallel_tool_calls,
  response_format: Nullish(ResponseFormat),
  reasoning_effort: Nullish(Effort),
  max_tokens,
  max_completion_tokens: max_tokens,
  temperature,
  top_p,
  frequency_penalty: Penalty,
  presence_penalty: Penalty,
  verbosity: Verbosity,
  seed: Seed,
  stop,
  cache_control,
  prompt_cache_key: OptionalString,
  safety_identifier: OptionalString,
  service_tier: OptionalString,
  stream: OptionalBoolean,
  stream_options: Nullish(Open({ include_usage: OptionalBoolean })),
})

export const CHAT_PLACES = Places.of({
  text: [
    'messages[].content',
    'messages[].content[].text',
    'messages[].content[].image_url.url',
    'messages[].content[].file.file_data',
    'messages[].content[].input_audio.data',
    'messages[].tool_calls[].function.arguments',
    'tools[].function.description',
  ],
  exact: ['seed', 'tools[].function.parameters', 'response_format.json_schema.schema'],
})

export type InputPart = Static<typeof InputPart>
export type AssistantMessage = Static<typeof AssistantMessage>
export type ChatMessage = Static<typeof ChatMessage>
export type ChatRequest = Static<typeof ChatRequest>
