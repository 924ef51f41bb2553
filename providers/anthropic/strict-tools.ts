import { isLenient, type Prompt, withoutStrict } from '../core/building/prompt.js'
import { countUnions } from '../core/building/schemas.js'

const MAX_STRICT_TOOLS = 20
const MAX_UNIONS = 16

/** Agents made for OpenAI mark every tool strict, and make each optional value a union. Claude takes few of both. */
export function fitStrictTools(prompt: Prompt): Prompt {
  const strict = isLenient(prompt) ? prompt.tools?.filter((tool) => tool.strict) : undefined
  if (!strict?.length) return prompt
  if (strict.length > MAX_STRICT_TOOLS) return withoutStrict(prompt)
  const unions = strict.reduce((sum, tool) => sum + countUnions(tool.parameters), 0)
  return unions > MAX_UNIONS ? withoutStrict(prompt) : prompt
}
