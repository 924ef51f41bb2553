import { type Static, Type } from '@sinclair/typebox'
import { Places } from '../core/reading/places.js'
import {
  CacheControl,
  Content,
  Name,
  OnlyTypes,
  OptionalBoolean,
  OptionalObject,
  OptionalString,
  RawObject,
  Text,
} from '../core/reading/schema.js'
import { AnyObject, Nullish, Tagged, Words } from '../core/schema/kit.js'
import { MediaUrl } from '../core/schema/messages.js'
import { Effort, Request } from '../core/schema/request.js'

const { Literal, Object: Open } = Type
const cache_control = CacheControl

const TextBlock = Open({ type: Literal('text'), text: Text, cache_control })
const Base64Source = Open({ type: Literal('base64'), media_type: Name, data: Text })
const UrlSource = Open({ type: Literal('url'), url: MediaUrl })
const ImageBlock = Open({ type: Literal('image'), source: Tagged('type', [Base64Source, UrlSource]), cache_control })
const DocumentBlock = Open({
  type: Literal('document'),
  source: Tagged('type', [
    Base64Source,
    UrlSource,
    Open({ type: Literal('text'), data: Text }),
    Open({ type: Literal('content'), content: Content(Tagged('type', [TextBlock, ImageBlock])) }),
  ]),
  title: OptionalString,
  context: OptionalString,
  citations: Nullish(Open({ enabled: OptionalBoolean })),
  cache_control,
})
const SearchResultBlock = Open({
  type: Literal('search_result'),
  title: Type.String(),
  source: Type.String(),
  content: Type.Array(Tagged('type', [TextBlock])),
  cache_control,
})
const INPUT_BLOCKS = [TextBlock, ImageBlock, DocumentBlock, SearchResultBlock] as const

const InputBlock = Tagged('type', [
  ...INPUT_BLOCKS,
  Open({ type: Literal('tool_reference'), tool_name: Name, cache_control }),
])

const ToolResultBlock = Open({
  type: Literal('tool_result'),
  tool_use_id: Type.String(),
  content: Nullish(Content(InputBlock)),
  is_error: OptionalBoolean,
  status: Nullish(Words(['running', 'completed', 'failed'])),
  cache_control,
})

/** What Anthropic ran itself. No other provider can read it, and the answer's text stands without it. */
const SERVER_BLOCKS = [
  'server_tool_use',
  'web_search_tool_result',
  'web_fetch_tool_result',
  'advisor_tool_result',
  'code_execution_tool_result',
  'bash_code_execution_tool_result',
  'text_editor_code_execution_tool_result',
  'tool_search_tool_result',
  'mcp_tool_use',
  'mcp_tool_result',
  'mcp_tool_listing',
  'fallback',
] as const

const OutputBlock = Tagged('type', [
  TextBlock,
  Open({ type: Literal('thinking'), thinking: OptionalString, signature: OptionalString }),
  Open({ type: Literal('redacted_thinking'), data: Type.String() }),
  Open({ type: Literal('tool_use'), id: Name, name: Name, input: Nullish(RawObject), cache_control }),
  ...OnlyTypes(SERVER_BLOCKS),
])

const OutputFormat = Tagged('type', [Open({ type: Literal('json_schema'), schema: AnyObject() })])
export const OutputConfig = Open({ effort: Nullish(Effort), format: Nullish(OutputFormat) })

export const MessagesTool = Open({
  type: Nullish(Type.String({ description: "Any type but `custom` is one of Anthropic's own tools." })),
  name: Nullish(Name),
  description: Nullish(Text),
  input_schema: OptionalObject,
  strict: OptionalBoolean,
  defer_loading: OptionalBoolean,
  cache_control,
})

/** The other types name the tools of MCP servers that Anthropic calls itself. */
const ChangedTool = Open({ type: Name, name: OptionalString, definition: Nullish(MessagesTool) })
const SystemBlock = Tagged('type', [
  TextBlock,
  Open({ type: Literal('tool_addition'), tool: ChangedTool, cache_control }),
  Open({ type: Literal('tool_removal'), tool: ChangedTool, cache_control }),
])

const Message = Tagged('role', [
  Open({ role: Literal('user'), content: Content(Tagged('type', [...INPUT_BLOCKS, ToolResultBlock])) }),
  Open({ role: Literal('assistant'), content: Content(OutputBlock) }),
  Open({
    role: Literal('system'),
    content: Nullish(Content(SystemBlock)),
    clear_at: Nullish(Words(['never', 'next_user_message'])),
    output_config: Nullish(OutputConfig),
  }),
])

const disable_parallel_tool_use = OptionalBoolean
const ToolChoice = Tagged('type', [
  Open({ type: Literal('auto'), disable_parallel_tool_use }),
  Open({ type: Literal('any'), disable_parallel_tool_use }),
  Open({ type: Literal('none'), disable_parallel_tool_use }),
  Open({ type: Literal('tool'), name: Name, disable_parallel_tool_use }),
])

const { max_tokens, temperature, top_p } = Request.properties

/** The fields of a Messages request that are translated. */
export const MessagesRequest = Open({
  model: Name,
  messages: Type.Array(Message, { minItems: 1 }),
  system: Nullish(Content(Tagged('type', [TextBlock]))),
  tools: Nullish(Type.Array(MessagesTool)),
  tool_choice: Nullish(ToolChoice),
  max_tokens,
  temperature,
  top_p,
  top_k: Nullish(Type.Integer({ minimum: 0 })),
  stop_sequences: Nullish(Type.Array(Type.String())),
  thinking: Nullish(
    Open({ type: Name, display: OptionalString, budget_tokens: Nullish(Type.Integer({ minimum: 0 })) }),
  ),
  output_config: Nullish(OutputConfig),
  output_format: Nullish(OutputFormat),
  cache_control,
  stream: OptionalBoolean,
})

export const MESSAGES_PLACES = Places.of({
  text: [
    'system',
    'system[].text',
    'messages[].content',
    'messages[].content[].text',
    'messages[].content[].content',
    'messages[].content[].content[].text',
    'messages[].content[].source.data',
    'messages[].content[].content[].source.data',
    'tools[].description',
  ],
  raw: ['messages[].content[].input'],
  exact: ['tools[].input_schema', 'messages[].content[].tool.definition.input_schema', 'output_config.format.schema'],
})

export type InputBlock = Static<typeof InputBlock>
export type OutputBlock = Static<typeof OutputBlock>
export type SystemBlock = Static<typeof SystemBlock>
export type MessagesTool = Static<typeof MessagesTool>
export type MessagesMessage = Static<typeof Message>
export type MessagesRequest = Static<typeof MessagesRequest>
