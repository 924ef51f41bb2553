import t from 'tap'
import { resolveUpstream } from '#built/config/upstreams'
import { DIALECTS } from '#built/providers/dialects'
import { endpointFor, PLATFORMS } from '#built/providers/platforms'
import { buildRequest } from '#built/providers/request-body'
import { authorize, keyCredentials } from '#built/server/upstream/auth/credentials'
import { assertHas } from '../support/decoding.js'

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

const ROWS = {
  openai: { variable: 'OPENAI_API_KEY', url: 'https://api.openai.com/v1/responses', body: { max_output_tokens: 99 } },
  'openai-chat': { variable: 'OPENAI_API_KEY', url: 'https://api.openai.com/v1/chat/completions', body: MCT },
  anthropic: {
    variable: 'ANTHROPIC_API_KEY',
    url: 'https://api.anthropic.com/v1/messages',
    headers: { 'x-api-key': 'k', 'anthropic-version': '2023-06-01' },
  },
  gemini: {
    variable: 'GEMINI_API_KEY',
    url: 'https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse',
    headers: { 'x-goog-api-key': 'k' },
  },
  azure: {
    variable: 'AZURE_OPENAI_API_KEY',
    url: 'https://mine.openai.azure.com/openai/v1/chat/completions',
    body: MCT,
    headers: { 'api-key': 'k', authorization: undefined },
  },
  openrouter: {
    variable: 'OPENROUTER_API_KEY',
    url: 'https://openrouter.ai/api/v1/chat/completions',
    body: { reasoning: { effort: 'low' }, cache_control: {} },
  },
  deepseek: {
    variable: 'DEEPSEEK_API_KEY',
    url: 'https://api.deepseek.com/chat/completions',
    body: { thinking: { type: 'enabled' }, messages: [{}, { reasoning_content: '' }, {}] },
  },
  groq: { variable: 'GROQ_API_KEY', url: 'https://api.groq.com/openai/v1/chat/completions', body: MCT },
  mistral: {
    variable: 'MISTRAL_API_KEY',
    url: 'https://api.mistral.ai/v1/chat/completions',
    body: { stream_options: undefined, messages: [{}, {}, { tool_call_id: /^[a-z0-9]{9}$/ }] },
  },
  xai: { variable: 'XAI_API_KEY', url: 'https://api.x.ai/v1/chat/completions', body: MCT },
  together: {
    variable: 'TOGETHER_API_KEY',
    url: 'https://api.together.ai/v1/chat/completions',
    body: { reasoning: { enabled: true } },
  },
  cerebras: { variable: 'CEREBRAS_API_KEY', url: 'https://api.cerebras.ai/v1/chat/completions', body: MCT },
  ollama: { variable: 'OLLAMA_API_KEY', url: 'http://localhost:11434/v1/chat/completions', body: MT },
  vllm: { variable: 'VLLM_API_KEY', url: 'http://localhost:8000/v1/chat/completions', body: MT },
  llamacpp: { variable: 'LLAMA_API_KEY', url: 'http://localhost:9931/v1/chat/completions', body: MT },
  lmstudio: { variable: 'LM_API_TOKEN', url: 'http://localhost:1234/v1/chat/completions', body: MT },
}

t.strictSame(
  [...Object.keys(ROWS), 'codex', ...Object.keys(PLATFORMS)].sort(),
  Object.keys(DIALECTS).sort(),
  'each dialect has a row',
)

for (const [name, { variable, url, body = {}, headers = { authorization: 'Bearer k' } }] of Object.entries(ROWS)) {
  const env = { [variable]: 'k', AZURE_OPENAI_ENDPOINT: 'https://mine.openai.azure.com/' }
  const upstream = resolveUpstream(name, {}, { env, folder: '.' })
  const sent = {
    url: upstream.url.origin + upstream.url.path + endpointFor(upstream, 'm'),
    body: JSON.parse(buildRequest(request, { target: upstream, model: 'm' }, {}).body),
    headers: authorize(upstream, keyCredentials(upstream, upstream.auth.key.value), {}).headers,
  }
  t.doesNotThrow(() => assertHas(sent, { url, body, headers }), name)
}
