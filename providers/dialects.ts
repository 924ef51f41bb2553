import type { ProtocolName } from './core/schema/events.js'
import type { Quirks } from './core/schema/quirks.js'

export interface Dialect {
  protocol: ProtocolName
  url: string
  /** The variable that holds the address, where every customer has their own. `url` then only shows the path. */
  urlVariable?: string
  keyVariable?: string
  /** Runs on the user's machine: the key is optional, and it is dialled only when asked for. */
  local?: boolean
  quirks?: Partial<Quirks>
}

const protocol = 'openai-chat'
const limit_field = 'max_completion_tokens'

/** The servers that lastword knows by name. The first row of each protocol supplies that protocol's default URL. */
export const DIALECTS: Record<string, Dialect> = {
  openai: { protocol: 'openai-responses', url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY' },
  'openai-chat': { protocol, url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', quirks: { limit_field } },
  codex: { protocol: 'codex', url: 'https://chatgpt.com/backend-api/codex' },
  anthropic: { protocol: 'anthropic', url: 'https://api.anthropic.com/v1', keyVariable: 'ANTHROPIC_API_KEY' },
  gemini: {
    protocol: 'gemini',
    url: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariable: 'GEMINI_API_KEY',
  },
  azure: {
    protocol,
    url: 'https://resource.openai.azure.com/openai/v1',
    urlVariable: 'AZURE_OPENAI_ENDPOINT',
    keyVariable: 'AZURE_OPENAI_API_KEY',
    quirks: { limit_field, auth_header: 'api-key' },
  },
  openrouter: {
    protocol,
    url: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    quirks: { reasoning_style: 'object', cache_marks: true },
  },
  deepseek: {
    protocol,
    url: 'https://api.deepseek.com',
    keyVariable: 'DEEPSEEK_API_KEY',
    quirks: { reasoning_style: 'thinking', reasoning_echo: 'always' },
  },
  groq: {
    protocol,
    url: 'https://api.groq.com/openai/v1',
    keyVariable: 'GROQ_API_KEY',
    // Groq's models without reasoning answer 400 to a message that has some.
    quirks: { limit_field, reasoning_echo: 'never' },
  },
  mistral: {
    protocol,
    url: 'https://api.mistral.ai/v1',
    keyVariable: 'MISTRAL_API_KEY',
    // Mistral answers 422 to fields that it does not know, and sends usage unasked on the finish frame.
    quirks: {
      include_usage: false,
      call_ids: 'nine',
      user_after_tool: false,
      rejected_fields: ['store', 'user', 'seed', 'safety_identifier', 'service_tier', 'prompt_cache_retention'],
    },
  },
  xai: { protocol, url: 'https://api.x.ai/v1', keyVariable: 'XAI_API_KEY', quirks: { limit_field } },
  together: {
    protocol,
    url: 'https://api.together.ai/v1',
    keyVariable: 'TOGETHER_API_KEY',
    quirks: { finish_synonyms: ['eos'], reasoning_style: 'toggle' },
  },
  cerebras: {
    protocol,
    url: 'https://api.cerebras.ai/v1',
    keyVariable: 'CEREBRAS_API_KEY',
    quirks: { limit_field, rejected_fields: ['store'] },
  },
  ollama: { protocol, url: 'http://localhost:11434/v1', keyVariable: 'OLLAMA_API_KEY', local: true },
  vllm: { protocol, url: 'http://localhost:8000/v1', keyVariable: 'VLLM_API_KEY', local: true },
  llamacpp: { protocol, url: 'http://localhost:9931/v1', keyVariable: 'LLAMA_API_KEY', local: true },
  lmstudio: { protocol, url: 'http://localhost:1234/v1', keyVariable: 'LM_API_TOKEN', local: true },
}
