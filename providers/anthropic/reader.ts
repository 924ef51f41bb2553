import type { PromptRequest } from '../core/building/prompt-request.js'
import type { RequestReader, Translated } from '../core/reading/api.js'
import { refuseStored, untranslated } from '../core/reading/left-out.js'
import { withPortableNames } from '../core/reading/tool-names.js'
import { invalid } from '../core/rejection.js'
import { validator } from '../core/schema/validate.js'
import { messagesPassing } from './pass-request.js'
import { MessagesHistory } from './reader-history.js'
import { MessagesTools } from './reader-tools.js'
import { MESSAGES_PLACES, MessagesRequest, OutputConfig } from './request-schema.js'

const validate = validator(MessagesRequest, 'The body', invalid)

const CHOICES = { auto: 'auto', any: 'required', none: 'none' } as const
const STORED = ['thread', 'resumption']
const NAMES = {
  stop: 'stop_sequences',
  parallel_tool_calls: 'tool_choice.disable_parallel_tool_use',
  reasoning: 'thinking',
  'reasoning.effort': 'output_config.effort',
  'reasoning.budget_tokens': 'thinking.budget_tokens',
  output_schema: 'output_config.format',
}

export const messagesReader: RequestReader = {
  places: MESSAGES_PLACES,
  passing: messagesPassing,
  read: (body) => translate(body.parse(validate)),
}

function translate(body: MessagesRequest): Translated {
  const { tool_choice: choice, output_config: config } = body
  const leftOut = [...untranslated(body, MessagesRequest), ...untranslated(config, OutputConfig, 'output_config.')]
  refuseStored(leftOut, STORED)
  const tools = new MessagesTools(body.tools ?? [], leftOut)
  const history = new MessagesHistory(body, tools, leftOut)
  if (choice?.type === 'tool') tools.called(choice.name)
  const request: PromptRequest = {
    messages: history.transcript.messages,
    tools: tools.offer(),
    tool_choice: choice?.type === 'tool' ? { name: choice.name } : choice && CHOICES[choice.type],
    parallel_tool_calls: choice?.disable_parallel_tool_use ? false : undefined,
    max_tokens: body.max_tokens,
    temperature: body.temperature,
    top_p: body.top_p,
    top_k: body.top_k,
    stop: body.stop_sequences,
    reasoning: reasoningOf(body),
    hides_reasoning: !body.thinking || body.thinking.display === 'omitted',
    output_schema: (config?.format ?? body.output_format)?.schema,
    cache_control: body.cache_control,
    translation: { lenient: true, names: NAMES, locate: history.transcript.locate },
  }
  return withPortableNames({ request, leftOut, reply: {} })
}

function reasoningOf({ thinking, output_config: config, messages }: MessagesRequest): PromptRequest['reasoning'] {
  if (thinking?.type === 'disabled') return { effort: 'none' }
  // A system message may change the effort from its place on.
  const later = messages.findLast((message) => message.role === 'system' && message.output_config?.effort)
  const effort = (later?.role === 'system' ? later.output_config : config)?.effort
  return thinking || effort ? { effort, budget_tokens: thinking?.budget_tokens } : undefined
}
