import { type Static, Type } from '@sinclair/typebox'
import { Places } from '../core/reading/places.js'
import {
  Content,
  Name,
  OnlyTypes,
  OptionalBoolean,
  OptionalObject,
  OptionalString,
  Text,
  Url,
  Verbosity,
  When,
} from '../core/reading/schema.js'
import { AnyObject, Nullish, OneOfTypes, Tagged, Words } from '../core/schema/kit.js'
import { Effort, Request } from '../core/schema/request.js'
import { HOSTED_CALLS } from './client-calls.js'

const { Literal, Object: Open } = Type

const described = { name: Name, description: Nullish(Text), defer_loading: OptionalBoolean }
const FunctionTool = Open({
  type: Literal('function'),
  ...described,
  parameters: OptionalObject,
  strict: OptionalBoolean,
})
const CustomTool = Open({
  type: Literal('custom'),
  ...described,
  format: Nullish(Open({ syntax: OptionalString, definition: OptionalString })),
})
const ClientTool = Tagged('type', [
  FunctionTool,
  CustomTool,
  Open({ type: Literal('namespace'), ...described, tools: Type.Array(Tagged('type', [FunctionTool, CustomTool])) }),
  Open({
    type: Literal('tool_search'),
    execution: OptionalString,
    description: Nullish(Text),
    parameters: OptionalObject,
  }),
])
export const CLIENT_TOOL_TYPES = ['function', 'custom', 'namespace', 'tool_search']
const Tool = When(Open({ type: Words(CLIENT_TOOL_TYPES) }), ClientTool, Open({ type: Name }))

const ContentPart = Tagged('type', [
  Open({ type: Literal('input_text'), text: Text }),
  Open({ type: Literal('output_text'), text: Text }),
  Open({ type: Literal('refusal'), refusal: Type.String() }),
  Open({ type: Literal('input_image'), image_url: Nullish(Url), detail: OptionalString }),
  Open({
    type: Literal('input_file'),
    file_data: Nullish(Url),
    file_url: Nullish(Url),
    filename: OptionalString,
  }),
])

const message = {
  role: Words(['user', 'assistant', 'system', 'developer']),
  content: Content(ContentPart),
  phase: OptionalString,
}
const call = { call_id: Name, name: Name, namespace: OptionalString }
const result = { call_id: OptionalString, name: OptionalString, output: Nullish(Content(ContentPart)) }
const search = { call_id: OptionalString, execution: OptionalString }

/** What OpenAI ran itself. No other provider can read it, and the answer's text stands without it. */
const HOSTED_ITEMS = [...HOSTED_CALLS, 'mcp_list_tools', 'program', 'program_output'] as const

const AgentPart = Tagged('type', [
  Open({ type: Literal('input_text'), text: Text }),
  Open({ type: Literal('encrypted_content'), encrypted_content: Type.String() }),
])

const TypedItem = Tagged('type', [
  Open({ type: Literal('message'), ...message }),
  Open({
    type: Literal('reasoning'),
    summary: Nullish(Type.Array(Open({ text: Type.String() }))),
    encrypted_content: OptionalString,
  }),
  Open({ type: Literal('function_call'), ...call, arguments: Nullish(Text) }),
  Open({ type: Literal('function_call_output'), ...result }),
  Open({ type: Literal('custom_tool_call'), ...call, input: Type.String() }),
  Open({ type: Literal('custom_tool_call_output'), ...result }),
  Open({ type: Literal('tool_search_call'), ...search, arguments: Nullish(OneOfTypes(Text, AnyObject())) }),
  Open({ type: Literal('tool_search_output'), ...search, tools: Type.Array(Tool) }),
  Open({ type: Literal('additional_tools'), tools: Type.Array(Tool) }),
  Open({ type: Literal('agent_message'), content: Type.Array(AgentPart) }),
  Open({ type: Literal('configuration_update'), reasoning: Nullish(Open({ effort: Nullish(Effort) })) }),
  Open({ type: Literal('item_reference'), id: Name }),
  ...OnlyTypes(['compaction', 'compaction_trigger']),
  ...OnlyTypes(HOSTED_ITEMS),
])
const UntypedMessage = Type.Unsafe<Static<ReturnType<typeof Open<typeof message>>> & { type?: undefined }>(
  Open(message),
)
const Item = When(Open({ type: Type.Unknown() }), TypedItem, UntypedMessage)

const Chosen = Open({ type: Name, name: OptionalString, namespace: OptionalString })
const ToolChoice = OneOfTypes(
  Words(['auto', 'none', 'required']),
  Open({ ...Chosen.properties, mode: Nullish(Words(['auto', 'required'])), tools: Nullish(Type.Array(Chosen)) }),
)

const Format = Tagged('type', [
  Open({ type: Literal('text') }),
  Open({ type: Literal('json_object') }),
  Open({
    type: Literal('json_schema'),
    name: OptionalString,
    description: OptionalString,
    schema: AnyObject(),
    strict: OptionalBoolean,
  }),
])
export const TextConfig = Open({ format: Nullish(Format), verbosity: Verbosity })
export const ReasoningConfig = Open({ effort: Nullish(Effort), summary: OptionalString })

const { parallel_tool_calls, max_tokens, temperature, top_p } = Request.properties

/** The fields of a Responses request that are translated. */
export const ResponsesRequest = Open({
  model: Name,
  input: OneOfTypes(Text, Type.Array(Item, { minItems: 1 })),
  instructions: Nullish(Text),
  tools: Nullish(Type.Array(Tool)),
  tool_choice: Nullish(ToolChoice),
  parallel_tool_calls,
  max_output_tokens: max_tokens,
  temperature,
  top_p,
  reasoning: Nullish(ReasoningConfig),
  text: Nullish(TextConfig),
  include: Nullish(Type.Array(Type.String())),
  prompt_cache_key: OptionalString,
  safety_identifier: OptionalString,
  service_tier: OptionalString,
  store: OptionalBoolean,
  stream: OptionalBoolean,
})

export const RESPONSES_PLACES = Places.of({
  text: [
    'instructions',
    'input',
    'input[].arguments',
    'tools[].description',
    ...['input[].content', 'input[].output'].flatMap((content) => [
      content,
      `${content}[].text`,
      `${content}[].image_url`,
      `${content}[].file_data`,
    ]),
  ],
  exact: [
    'text.format.schema',
    ...['tools[]', 'input[].tools[]'].flatMap((tool) => [`${tool}.parameters`, `${tool}.tools[].parameters`]),
  ],
})

export type ClientTool = Static<typeof ClientTool>
export type ResponsesTool = Static<typeof Tool>
export type ContentPart = Static<typeof ContentPart>
export type Item = Static<typeof Item>
export type ResponsesRequest = Static<typeof ResponsesRequest>
