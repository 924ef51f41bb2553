import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions'
import { fileName } from '../core/building/media.js'
import { inexpressible, type Prompt } from '../core/building/prompt.js'
import { suitsStrictMode } from '../core/building/strict-schema.js'
import { flaggedParts, type Input, mediaOf, type Output, type Turn, textOf } from '../core/building/turns.js'
import { dig, type JsonObject } from '../core/json.js'

const REASONING_FIELDS = ['reasoning_content', 'reasoning', 'reasoning_text']

export function buildChat(prompt: Prompt): ChatCompletionCreateParamsStreaming {
  const { quirks } = prompt.target
  const { toolChoice: choice, outputSchema: schema, maxTokens } = prompt
  return {
    model: prompt.model,
    stream: true,
    stream_options: quirks.include_usage ? { include_usage: true } : undefined,
    messages: messagesOf(prompt),
    tools: prompt.tools?.map(({ name, description, parameters, strict }) => ({
      type: 'function',
      function: { name, description: description ?? undefined, parameters, strict: strict ?? undefined },
    })),
    tool_choice: typeof choice === 'object' ? { type: 'function', function: choice } : choice,
    parallel_tool_calls: prompt.parallelCalls,
    max_tokens: quirks.limit_field === 'max_tokens' ? maxTokens : undefined,
    max_completion_tokens: quirks.limit_field === 'max_completion_tokens' ? maxTokens : undefined,
    temperature: prompt.temperature,
    top_p: prompt.topP,
    stop: prompt.stop,
    response_format: schema && {
      type: 'json_schema',
      json_schema: { name: 'output', schema, strict: suitsStrictMode(schema) },
    },
    ...reasoning(prompt),
    ...(prompt.cache && quirks.cache_marks && { cache_control: { type: 'ephemeral' } }),
  }
}

function reasoning(prompt: Prompt): JsonObject | undefined {
  if (!prompt.reasoning) return undefined
  const { effort, budget } = prompt.reasoning
  const style = prompt.target.quirks.reasoning_style
  if (budget !== undefined && (style !== 'object' || effort)) {
    const reason = style === 'object' ? 'it takes a budget or an effort, not both' : 'use reasoning.effort'
    throw inexpressible(prompt, 'reasoning.budget_tokens', reason)
  }
  const enabled = effort !== 'none'
  const reasoning_effort = enabled ? effort : undefined
  switch (style) {
    case 'effort':
      return { reasoning_effort: effort }
    case 'object':
      return { reasoning: effort || budget !== undefined ? { effort, max_tokens: budget } : { enabled } }
    case 'toggle':
      return { reasoning: { enabled }, reasoning_effort }
    case 'thinking':
      return { thinking: { type: enabled ? 'enabled' : 'disabled' }, reasoning_effort }
  }
}

function messagesOf(prompt: Prompt): ChatCompletionMessageParam[] {
  const all = prompt.turns.flatMap((turn) => messages(turn, prompt))
  if (prompt.target.quirks.user_after_tool) return all
  const bridge: ChatCompletionMessageParam = { role: 'assistant', content: 'I have the results.' }
  return all.flatMap((next, at) => (next.role === 'user' && all[at - 1]?.role === 'tool' ? [bridge, next] : [next]))
}

function messages(turn: Turn, prompt: Prompt): ChatCompletionMessageParam | ChatCompletionMessageParam[] {
  switch (turn.role) {
    case 'system':
      return { role: 'system', content: textOf(turn.parts) }
    case 'user':
      return user(turn.parts, prompt)
    case 'assistant':
      return assistant(turn.parts, prompt)
    case 'tool': {
      const results = turn.results.map(
        (result) => ({ role: 'tool', tool_call_id: result.call.id, content: textOf(flaggedParts(result)) }) as const,
      )
      // A tool message holds text alone, and nothing may stand between the results.
      const attached = turn.results.flatMap(({ call, parts }): Input[] => {
        const media = mediaOf(parts)
        return media.length > 0 ? [{ type: 'text', text: `Attached to the result of ${call.id}:` }, ...media] : []
      })
      return attached.length > 0 ? [...results, user(attached, prompt)] : results
    }
  }
}

function user(parts: Input[], prompt: Prompt): ChatCompletionMessageParam {
  const plain = parts.length <= 1 && parts.every((part) => part.type === 'text')
  return { role: 'user', content: plain ? textOf(parts) : parts.map((part) => contentPart(part, prompt)) }
}

function contentPart(part: Input, prompt: Prompt): ChatCompletionContentPart {
  if (part.type === 'text') return { type: 'text', text: part.text }
  if (part.type === 'image') return { type: 'image_url', image_url: { url: part.url } }
  if (!part.inline) throw inexpressible(prompt, `${part.field()}.url`, 'a file must be a data: URL')
  return { type: 'file', file: { filename: fileName(part), file_data: part.url } }
}

function assistant(parts: Output[], prompt: Prompt): ChatCompletionAssistantMessageParam {
  const text = textOf(parts, '')
  const calls = parts
    .filter((part) => part.type === 'tool_call')
    .map((call) => ({
      id: call.id,
      type: 'function' as const,
      function: { name: call.name, arguments: call.arguments },
      extra_content: call.replay?.extra_content,
    }))
  return {
    role: 'assistant',
    content: text === '' && calls.length > 0 ? null : text,
    tool_calls: calls.length > 0 ? calls : undefined,
    ...echo(parts, text, prompt),
  }
}

/** Earlier reasoning goes back in the form in which this server sent it. */
function echo(parts: Output[], answer: string, prompt: Prompt): JsonObject | undefined {
  const mode = prompt.target.quirks.reasoning_echo
  if (mode === 'never') return undefined
  const thoughts = parts.filter((part) => part.type === 'reasoning')
  const text = thoughts.map((part) => part.text).join('')
  if (mode === 'always') return text || prompt.tools ? { reasoning_content: text } : undefined
  const details = thoughts.flatMap((part) => part.replay.reasoning_details ?? []).filter(isWholeDetail)
  const source = thoughts.find((part) => part.replay.field)?.replay.field
  if (source === 'thinking') {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text }] }
    return { content: answer ? [thinking, { type: 'text', text: answer }] : [thinking] }
  }
  const field = REASONING_FIELDS.find((name) => name === source)
  return { ...(field && { [field]: text }), reasoning_details: details.length > 0 ? details : undefined }
}

/** A cut leaves Claude's reasoning without the signature that it needs. */
function isWholeDetail(detail: unknown): boolean {
  const isClaudes = dig(detail, 'type') === 'reasoning.text' && dig(detail, 'format') === 'anthropic-claude-v1'
  return !isClaudes || Boolean(dig(detail, 'signature'))
}
