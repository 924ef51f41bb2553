import type { Dialect } from './core/protocol.js'
import type { Quirks } from './core/schema/quirks.js'
import { PLATFORMS } from './platforms.js'

const protocol = 'openai-chat'
const limit_field = 'max_completion_tokens'
const OPENAI: Partial<Quirks> = { limit_field, system_role: 'developer', max_stops: 4 }
/** These servers fill in the model's own chat template, which reads arguments as objects and may take one system message. */
const TEMPLATED: Partial<Quirks> = { parses_arguments: true, system_messages: 'first' }

/** The servers that lastword knows by name. The first row of each protocol supplies that protocol's default URL. */
export const DIALECTS: Record<string, Dialect> = {
  openai: {
    protocol: 'openai-responses',
    url: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
    quirks: OPENAI,
  },
  'openai-chat': { protocol, url: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY', quirks: OPENAI },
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
    quirks: { ...OPENAI, auth_header: 'api-key' },
  },
  openrouter: {
    protocol,
    url: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    quirks: { reasoning_style: 'object', cache_marks: true, parses_arguments: true },
  },
  deepseek: {
    protocol,
    url: 'https://api.deepseek.com',
    keyVariable: 'DEEPSEEK_API_KEY',
    quirks: { reasoning_style: 'thinking', reasoning_echo: 'always', efforts: ['none', 'low', 'high', 'max'] },
  },
  groq: {
    protocol,
    url: 'https://api.groq.com/openai/v1',
    keyVariable: 'GROQ_API_KEY',
    // Groq's models without reasoning answer 400 to a message that has some.
    quirks: {
      limit_field,
      reasoning_echo: 'never',
      max_stops: 4,
      rejected_fields: ['prompt_cache_key', 'safety_identifier', 'extra_content'],
    },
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
      system_messages: 'first',
      file_part: 'document_url',
      rejected_fields: [
        'store',
        'user',
        'seed',
        'safety_identifier',
        'service_tier',
        'prompt_cache_retention',
        'reasoning_content',
        'reasoning_details',
        'extra_content',
        'name',
      ],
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
    quirks: { limit_field, rejected_fields: ['store', 'reasoning_content', 'reasoning_details', 'extra_content'] },
  },
  ollama: {
    protocol,
    url: 'http://localhost:11434/v1',
    keyVariable: 'OLLAMA_API_KEY',
    local: true,
    quirks: {
      parses_arguments: true,
      tool_choice: 'ignored',
      efforts: ['none', 'low', 'medium', 'high'],
      schema_skips_reasoning: true,
      thinks_unasked: true,
      rejected_fields: ['parallel_tool_calls'],
    },
    quirksOn: { anthropic: { rejected_fields: ['parallel_tool_calls', 'output_schema'] } },
  },
  vllm: {
    protocol,
    url: 'http://localhost:8000/v1',
    keyVariable: 'VLLM_API_KEY',
    local: true,
    quirks: { ...TEMPLATED, reasoning_style: 'template' },
    quirksOn: { 'openai-chat': { limit_needs_room: true } },
  },
  llamacpp: {
    protocol,
    url: 'http://localhost:9931/v1',
    keyVariable: 'LLAMA_API_KEY',
    local: true,
    quirks: { ...TEMPLATED, reasoning_style: 'template', tool_choice: 'unnamed' },
    quirksOn: {
      'openai-responses': { rejected_fields: ['output_schema', 'json_mode'], efforts: ['low', 'medium', 'high'] },
      anthropic: { rejected_fields: ['output_schema'], tool_choice: 'ignored', efforts: ['low', 'medium', 'high'] },
    },
  },
  lmstudio: {
    protocol,
    url: 'http://localhost:1234/v1',
    keyVariable: 'LM_API_TOKEN',
    local: true,
    quirks: { ...TEMPLATED, tool_choice: 'unnamed' },
  },
  ...PLATFORMS,
}
