import { type Static, Type } from '@sinclair/typebox'
import { invalid } from '../rejection.js'
import { AnyObject, Closed, Either, Maybe, Words } from './kit.js'
import { Message } from './messages.js'
import { validator } from './validate.js'

export const Effort = Words(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])

export const Tool = Closed({
  name: Type.String({ minLength: 1 }),
  description: Maybe(Type.String()),
  parameters: AnyObject('JSON Schema of the arguments.'),
  strict: Maybe(Type.Boolean()),
})

export const Request = Closed({
  model: Type.String({
    pattern: '^[^/\\p{C}]{1,64}/[^\\p{C}]{1,512}$',
    description: '<upstream>/<model>, such as demo/hello',
  }),
  messages: Type.Array(Message, { minItems: 1 }),
  tools: Maybe(Type.Array(Tool)),
  tool_choice: Maybe(Either(Words(['auto', 'none', 'required']), Closed({ name: Type.String() }))),
  parallel_tool_calls: Maybe(Type.Boolean({ description: '`false` allows one tool call per answer.' })),
  max_tokens: Maybe(Type.Integer({ minimum: 1, description: 'The output limit, reasoning included.' })),
  temperature: Maybe(Type.Number({ minimum: 0 })),
  top_p: Maybe(Type.Number({ minimum: 0, maximum: 1 })),
  stop: Maybe(Either(Type.String(), Type.Array(Type.String()))),
  reasoning: Maybe(Closed({ effort: Maybe(Effort), budget_tokens: Maybe(Type.Integer({ minimum: 0 })) })),
  output_schema: Maybe(AnyObject('JSON Schema that the answer must follow.')),
  cache: Maybe(Type.Boolean({ description: 'Marks the prompt for caching where the provider needs marks.' })),
  extra: Maybe(AnyObject("Deep-merged last into the provider's body. Lists are appended.")),
  stream: Maybe(Type.Boolean({ description: '`false` returns the verdict alone, as JSON.' })),
})

/** Returns a valid request with its type, and throws a `Rejection` for anything else. */
export const readRequest = validator(Request, 'The body', invalid)

export type Effort = Static<typeof Effort>
export type Tool = Static<typeof Tool>
export type Request = Static<typeof Request>
