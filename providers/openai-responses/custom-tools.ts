import { dig, tryParse } from '../core/json.js'

/** A custom tool goes upstream as a function, whose one string parameter has this name. */
export const CUSTOM_TOOL_INPUT = 'input'

export const CUSTOM_PARAMETERS = {
  type: 'object',
  properties: { [CUSTOM_TOOL_INPUT]: { type: 'string', description: "The tool's whole input, as plain text." } },
  required: [CUSTOM_TOOL_INPUT],
  additionalProperties: false,
}

/** If the model ignored the function's schema, the tool gets what it wrote, and can say what is wrong with that. */
export function customInput(json: string): string {
  const input = dig(tryParse(json), CUSTOM_TOOL_INPUT)
  return typeof input === 'string' ? input : json
}
