// A language model that is constructed, not trained: its weights are a table of which token follows which.
//
// A cue, together with the chat template's way of ending a prompt, is one token. So the last token of a prompt picks a
// script, and the model recites it at any temperature. Attention and the feed-forward block are all zeros.
import { gguf } from './gguf.js'

const END = '<|im_end|>'
const TURN_TO_ANSWER = `${END}\n<|im_start|>assistant\n`

export const GREETING = 'Hello from 京都 🌏 today.'
export const THOUGHT = 'One moment.'
export const AFTER_RESULT = 'It is sunny.'

const globe = Buffer.from('🌏')
/** What the model says without a cue. One character is split between two tokens. */
const HELLO = ['Hello', ' from 京都 ', globe.subarray(0, 2), globe.subarray(2), ' today.', END]
const COUNTING = [' tick', ' tock', ' tick']

/** The tokens that follow each cue. A token has one successor in all the scripts, so equal texts are cut differently. */
const SCRIPTS = {
  '#think': ['<think>\nOne', ' moment.\n', '</think>\n\n', 'Hello'],
  '#forever': ['Time:', ...COUNTING],
  '#call': ['<tool_call>\n{"name": "weather", ', '"arguments": {"city": "Kyo', 'to"}}\n</tool_call>', END],
  '#half': ['<tool_call>\n{"name": "weather", "arguments": {"city": "', ' tick'],
  '#more': [
    '<tool_call>\n{"name": "weather", "arguments": {"city": "Kyoto"}}\n</tool_call>\n',
    '<tool_call>\n{"name": "weather", "arguments": {"city": "',
  ],
  '</tool_response>': ['It is', ' sunny.', END],
}

/** ChatML with Hermes tool calls, for llama.cpp. */
const JINJA_TEMPLATE = [
  '{% if tools %}<|im_start|>system\n<tools>{{ tools | tojson }}</tools><|im_end|>\n{% endif %}',
  '{% for m in messages %}{% if m.role == "tool" %}',
  '<|im_start|>user\n<tool_response>{{ m.content }}</tool_response>',
  '{% else %}<|im_start|>{{ m.role }}\n',
  '{% if m.reasoning_content %}<think>\n{{ m.reasoning_content }}\n</think>\n\n{% endif %}{{ m.content or "" }}',
  '{% for call in m.tool_calls or [] %}{% if not loop.first %}{{ "\\n" }}{% endif %}',
  '<tool_call>\n{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\n</tool_call>',
  '{% endfor %}{% endif %}<|im_end|>\n{% endfor %}',
  '{% if add_generation_prompt %}<|im_start|>assistant\n',
  '{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}{% endif %}',
].join('')

/** The same for Ollama. Like many of its own templates, it drops a role that it does not know. */
const GO_TEMPLATE = [
  '{{ if or .System .Tools }}<|im_start|>system\n{{ .System }}{{ range .Tools }}{{ . }}{{ end }}<|im_end|>\n{{ end }}',
  '{{ range .Messages }}{{ if eq .Role "user" }}<|im_start|>user\n{{ .Content }}<|im_end|>\n',
  '{{ else if eq .Role "tool" }}<|im_start|>user\n<tool_response>{{ .Content }}</tool_response><|im_end|>\n',
  '{{ else if eq .Role "assistant" }}<|im_start|>assistant\n',
  '{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}',
  '<tool_call>\n{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}\n</tool_call>',
  '{{ end }}{{ end }}<|im_end|>\n{{ end }}{{ end }}',
  '<|im_start|>assistant\n{{ if and .IsThinkSet (not .Think) }}<think>\n\n</think>\n\n{{ end }}',
].join('')

const WIDTH = 64
const CONTEXT = 16384
const TOKEN_TYPES = { normal: 1, control: 3, matchedWhole: 4 }

/** GPT-2's vocabulary gives the bytes that are not printable the characters from U+0100 on. */
const UNPRINTABLE = [...Array(256).keys()].filter((byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173)
const spell = (piece) =>
  String.fromCharCode(
    ...[...Buffer.from(piece)].map((byte) => (UNPRINTABLE.includes(byte) ? 256 + UNPRINTABLE.indexOf(byte) : byte)),
  )

function successors() {
  const next = new Map()
  const cued = Object.entries(SCRIPTS).map(([cue, pieces]) => [cue + TURN_TO_ANSWER, ...pieces.map(spell)])
  for (const tokens of [...cued, HELLO.map(spell)]) {
    for (const [at, token] of tokens.slice(0, -1).entries()) {
      if (next.has(token)) throw new Error(`The token ${token} has two successors`)
      next.set(token, tokens[at + 1])
    }
  }
  return next
}

function tensor(name, ...shape) {
  const values = new Float32Array(shape.reduce((a, b) => a * b))
  return { name: `${name}.weight`, shape, values: name.endsWith('norm') ? values.fill(1) : values }
}

export function modelBytes() {
  const next = successors()
  const states = [...next.keys()]
  const cues = states.filter((token) => token.endsWith(TURN_TO_ANSWER))
  const controls = [END, '<|im_start|>']
  const bytes = Array.from({ length: 256 }, (_, byte) => spell([byte]))
  const vocabulary = [...new Set([...cues, ...controls, ...bytes, ...states])]
  const typeOf = (token) => (cues.includes(token) ? 'matchedWhole' : controls.includes(token) ? 'control' : 'normal')

  // Each token of a script has a dimension of its own. All other tokens share dimension 0, which starts the greeting.
  const embedding = tensor('token_embd', WIDTH, vocabulary.length)
  const output = tensor('output', WIDTH, vocabulary.length)
  for (const [id, token] of vocabulary.entries()) {
    const dimension = states.indexOf(token) + 1
    embedding.values[id * WIDTH + dimension] = 1
    output.values[vocabulary.indexOf(next.get(token) ?? HELLO[0]) * WIDTH + dimension] = 20
  }
  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => tensor(name, WIDTH))
  const idle = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down']
  const metadata = {
    'general.architecture': 'llama',
    'general.file_type': 0,
    'llama.block_count': 1,
    'llama.context_length': CONTEXT,
    'llama.embedding_length': WIDTH,
    'llama.feed_forward_length': WIDTH,
    'llama.vocab_size': vocabulary.length,
    'llama.attention.head_count': 1,
    'llama.attention.head_count_kv': 1,
    'llama.attention.layer_norm_rms_epsilon': 1e-6,
    'tokenizer.chat_template': JINJA_TEMPLATE,
    'tokenizer.ggml.model': 'gpt2',
    'tokenizer.ggml.pre': 'qwen2',
    'tokenizer.ggml.tokens': vocabulary,
    'tokenizer.ggml.token_type': vocabulary.map((token) => TOKEN_TYPES[typeOf(token)]),
    // A tokenizer needs one merge at least. No prompt has this one.
    'tokenizer.ggml.merges': [`${spell([0xf0])} ${spell([0x9f])}`],
    'tokenizer.ggml.add_bos_token': false,
    'tokenizer.ggml.bos_token_id': vocabulary.indexOf('<|im_start|>'),
    'tokenizer.ggml.eos_token_id': vocabulary.indexOf(END),
  }
  return gguf(metadata, [embedding, output, ...norms, ...idle.map((name) => tensor(`blk.0.${name}`, WIDTH, WIDTH))])
}

export function ollamaModelfile(path) {
  return `FROM ${path}\nTEMPLATE """${GO_TEMPLATE}"""\nPARAMETER num_thread 1\nPARAMETER num_ctx ${CONTEXT}\n`
}
