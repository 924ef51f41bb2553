import { dig } from '../../providers/core/json.js'
import { MODELS } from './models.js'
import { INPUT_TOKENS } from './script.js'

const OUTPUT_LIMIT = 4096
const VECTOR = [0.5, -0.5, 0.5, -0.5]

/** The endpoints that generate nothing. Each reply has the fields that the clients of every protocol read. */
export const LOOKUPS: { method: string; path: RegExp; reply(request: unknown): object }[] = [
  { method: 'GET', path: /\/models$/, reply: catalogue },
  { method: 'GET', path: /\/models\//, reply: () => ({ max_tokens: OUTPUT_LIMIT, outputTokenLimit: OUTPUT_LIMIT }) },
  {
    method: 'POST',
    path: /(\/count_tokens|:countTokens)$/,
    reply: () => ({ input_tokens: INPUT_TOKENS, totalTokens: INPUT_TOKENS }),
  },
  { method: 'POST', path: /\/embeddings$/, reply: embeddings },
]

function catalogue(): object {
  const ids = Object.keys(MODELS)
  return {
    object: 'list',
    data: ids.map((id) => ({ id, object: 'model', type: 'model' })),
    models: ids.map((id) => ({ name: `models/${id}` })),
  }
}

/** OpenAI takes up to 2048 inputs, and a list of numbers is one input, as tokens. Its SDKs ask for base64. */
function embeddings(request: unknown): object {
  const input = dig(request, 'input')
  const inputs = Array.isArray(input) && typeof input[0] !== 'number' ? input.slice(0, 2048) : [input]
  const base64 = Buffer.from(new Float32Array(VECTOR).buffer).toString('base64')
  const embedding = dig(request, 'encoding_format') === 'base64' ? base64 : VECTOR
  return {
    object: 'list',
    model: dig(request, 'model'),
    data: inputs.map((_, index) => ({ object: 'embedding', index, embedding })),
    usage: { prompt_tokens: INPUT_TOKENS, total_tokens: INPUT_TOKENS },
  }
}
