import { type Static, Type } from '@sinclair/typebox'
import { invalid } from '../rejection.js'
import { AnyObject, Closed, Nullish, OneOfTypes, Words } from './kit.js'
import { Message } from './messages.js'
import { validator } from './validate.js'

export const Effort = Words(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'])

export const Tool = Closed({
  name: Type.String({ minLength: 1 }),
  description: Nullish(Type.String()),
  parameters: AnyObject('JSON Schema of the arguments.'),
  strict: Nullish(Type.Boolean()),
})

export const Request = Closed({
  model: Type.String({
    pattern: '^[^\\p{C}]{1,577}$',
    description: '<upstream>/<model>, such as demo/hello, or a name from the config file',
  }),
  messages: Type.Array(Message, { minItems: 1 }),
  tools: Nullish(Type.Array(Tool)),
  tool_choice: Nullish(OneOfTypes(Words(['auto', 'none', 'required']), Closed({ name: Type.String() }))),
  parallel_tool_calls: Nullish(Type.Boolean({ description: '`false` allows one tool call per answer.' })),
  max_tokens: Nullish(Type.Integer({ minimum: 1, description: 'The output limit, reasoning included.' })),
  temperature: Nullish(Type.Number({ minimum: 0 })),
  top_p: Nullish(Type.Number({ minimum: 0, maximum: 1 })),
  stop: Nullish(OneOfTypes(Type.String(), Type.Array(Type.String()))),
  reasoning: Nullish(Closed({ effort: Nullish(Effort), budget_tokens: Nullish(Type.Integer({ minimum: 0 })) })),
  output_schema: Nullish(AnyObject('JSON Schema that the answer must follow.')),
  cache: Nullish(Type.Boolean({ description: 'Marks the prompt for caching where the provider needs marks.' })),
  extra: Nullish(AnyObject("Deep-merged last into the provider's body. Lists are appended.")),
  stream: Nullish(Type.Boolean({ description: '`false` returns the verdict alone, as JSON.' })),
})

/** Returns a valid request with its type, and throws a `Rejection` for anything else. */
export const readRequest = validator(Request, 'The body', invalid)

export type Effort = Static<typeof Effort>
export type Tool = Static<typeof Tool>
export type Request = Static<typeof Request>
