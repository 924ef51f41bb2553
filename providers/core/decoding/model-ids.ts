import { dig } from '../json.js'

/** The ids in a model list of OpenAI's form, which Anthropic shares. Together answers with a bare list. */
export function modelIds(body: unknown): string[] {
  const ids = [dig(body, 'data') ?? body].flat().map((model) => dig(model, 'id'))
  return ids.filter((id) => typeof id === 'string')
}
