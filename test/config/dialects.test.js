import t from 'tap'
import { resolveUpstream } from '#built/config/upstreams'
import { readPrompt } from '#built/providers/core/building/prompt'
import { DIALECTS } from '#built/providers/dialects'
import { PROTOCOLS } from '#built/providers/protocols'
import { buildBody } from '#built/providers/request-body'
import { credentialsFor } from '#built/server/upstream/auth/credentials'
import { assertHas } from '../support/reading.js'

const request = {
  messages: [
    { role: 'user', content: 'Hi' },
    { role: 'assistant', content: [{ type: 'tool_call', id: 'call_1', name: 'f', arguments: '{}' }] },
    { role: 'tool', tool_call_id: 'call_1', content: 'ok' },
  ],
  tools: [{ name: 'f', parameters: {} }],
  max_tokens: 99,
  reasoning: { effort: 'low' },
  cache: true,
}
const MCT = { max_completion_tokens: 99, max_tokens: undefined }
const MT = { max_tokens: 99, reasoning_effort: 'low', stream_options: { include_usage: true } }

// Each row is `[key variable, URL, expected body, expected headers]`.
const ROWS = {
  openai: ['OPENAI_API_KEY', 'https://api.openai.com/v1/responses', { max_output_tokens: 99 }],
  'openai-chat': ['OPENAI_API_KEY', 'https://api.openai.com/v1/chat/completions', MCT],
  anthropic: [
    'ANTHROPIC_API_KEY',
    'https://api.anthropic.com/v1/messages',
    {},
    { 'x-api-key': 'k', 'anthropic-version': '2023-06-01' },
  ],
  gemini: [
    'GEMINI_API_KEY',
    'https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse',
    {},
    { 'x-goog-api-key': 'k' },
  ],
  azure: [
    'AZURE_OPENAI_API_KEY',
    'https://mine.openai.azure.com/openai/v1/chat/completions',
    MCT,
    { 'api-key': 'k', authorization: undefined },
  ],
  openrouter: [
    'OPENROUTER_API_KEY',
    'https://openrouter.ai/api/v1/chat/completions',
    { reasoning: { effort: 'low' }, cache_control: {} },
  ],
  deepseek: [
    'DEEPSEEK_API_KEY',
    'https://api.deepseek.com/chat/completions',
    { thinking: { type: 'enabled' }, messages: [{}, { reasoning_content: '' }, {}] },
  ],
  groq: ['GROQ_API_KEY', 'https://api.groq.com/openai/v1/chat/completions', MCT],
  mistral: [
    'MISTRAL_API_KEY',
    'https://api.mistral.ai/v1/chat/completions',
    { stream_options: undefined, messages: [{}, {}, { tool_call_id: /^[a-z0-9]{9}$/ }] },
  ],
  xai: ['XAI_API_KEY', 'https://api.x.ai/v1/chat/completions', MCT],
  together: ['TOGETHER_API_KEY', 'https://api.together.ai/v1/chat/completions', { reasoning: { enabled: true } }],
  cerebras: ['CEREBRAS_API_KEY', 'https://api.cerebras.ai/v1/chat/completions', MCT],
  ollama: ['OLLAMA_API_KEY', 'http://localhost:11434/v1/chat/completions', MT],
  vllm: ['VLLM_API_KEY', 'http://localhost:8000/v1/chat/completions', MT],
  llamacpp: ['LLAMA_API_KEY', 'http://localhost:9931/v1/chat/completions', MT],
  lmstudio: ['LM_API_TOKEN', 'http://localhost:1234/v1/chat/completions', MT],
}

t.strictSame([...Object.keys(ROWS), 'codex'].sort(), Object.keys(DIALECTS).sort(), 'each dialect has a row')

for (const [name, [variable, url, body, headers = { authorization: 'Bearer k' }]] of Object.entries(ROWS)) {
  const env = { [variable]: 'k', AZURE_OPENAI_ENDPOINT: 'https://mine.openai.azure.com/' }
  const upstream = resolveUpstream(name, {}, { env, folder: '.' })
  const sent = {
    url: upstream.url.origin + upstream.url.path + PROTOCOLS[upstream.protocol].path('m'),
    body: JSON.parse(buildBody(readPrompt(request, upstream, 'm'), {})),
    headers: credentialsFor(upstream).headers,
  }
  t.doesNotThrow(() => assertHas(sent, { url, body, headers }), name)
}
