import type { PromptRequest } from '../core/building/prompt-request.js'
import type { RequestReader, Translated } from '../core/reading/api.js'
import { refuseStored, untranslated } from '../core/reading/left-out.js'
import { invalid } from '../core/rejection.js'
import { validator } from '../core/schema/validate.js'
import { itemReferences } from './item-references.js'
import { responsesPassing } from './pass-request.js'
import { ResponsesHistory } from './reader-history.js'
import { Toolbox } from './reader-tools.js'
import { RESPONSES_PLACES, ReasoningConfig, ResponsesRequest, TextConfig } from './request-schema.js'

const validate = validator(ResponsesRequest, 'The body', invalid)

const STORED = ['previous_response_id', 'conversation', 'prompt']
const NAMES = {
  messages: 'input',
  max_tokens: 'max_output_tokens',
  output_schema: 'text.format',
  json_mode: 'text.format',
  verbosity: 'text.verbosity',
}

export const responsesReader: RequestReader = {
  places: RESPONSES_PLACES,
  passing: responsesPassing,
  references: itemReferences,
  read: (body) => translate(body.parse(validate)),
}

function translate(body: ResponsesRequest): Translated {
  const { reasoning, text } = body
  const leftOut = [
    ...untranslated(body, ResponsesRequest),
    ...untranslated(reasoning, ReasoningConfig, 'reasoning.'),
    ...untranslated(text, TextConfig, 'text.'),
    ...(body.include ?? []).filter((what) => what !== 'reasoning.encrypted_content').map((what) => `include.${what}`),
  ]
  refuseStored(leftOut, STORED)
  if (leftOut.includes('background')) {
    throw invalid(
      'background cannot be translated: lastword has no reply to fetch later. Send an Idempotency-Key instead',
    )
  }
  const toolbox = new Toolbox(body, leftOut)
  const { transcript } = new ResponsesHistory(body, toolbox)
  const schema = text?.format?.type === 'json_schema' ? text.format : undefined
  const request: PromptRequest = {
    messages: transcript.messages,
    ...toolbox.offer(body.tool_choice),
    parallel_tool_calls: body.parallel_tool_calls,
    max_tokens: body.max_output_tokens,
    temperature: body.temperature,
    top_p: body.top_p,
    reasoning: reasoningOf(body),
    hides_reasoning: !reasoning?.summary,
    output_schema: schema?.schema,
    output_format: schema && { name: schema.name, description: schema.description, strict: schema.strict },
    json_mode: text?.format?.type === 'json_object',
    verbosity: text?.verbosity,
    prompt_cache_key: body.prompt_cache_key,
    safety_identifier: body.safety_identifier,
    service_tier: body.service_tier,
    translation: { lenient: true, names: NAMES, locate: transcript.locate },
  }
  return { request, leftOut, reply: { store: body.store !== false, aliases: toolbox.aliases() } }
}

/** A `configuration_update` changes the effort from its place on. */
function reasoningOf({ reasoning, input }: ResponsesRequest): PromptRequest['reasoning'] {
  let effort = reasoning?.effort
  for (const item of Array.isArray(input) ? input : []) {
    if (item.type === 'configuration_update') effort = item.reasoning?.effort ?? effort
  }
  return effort || reasoning?.summary ? { effort } : undefined
}
