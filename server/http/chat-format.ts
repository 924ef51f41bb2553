import type { OutgoingHttpHeaders } from 'node:http'
import { quote } from '../../providers/core/json.js'
import type { Delta, Failure, Start, Usage, Verdict } from '../../providers/core/schema/events.js'
import type { Part } from '../../providers/core/schema/messages.js'
import { packDetails } from '../../providers/openai-chat/reasoning-details.js'
import { dataFrame } from '../../sse/writer.js'
import type { Format, JsonReply } from './relay.js'

type Unfinished = Extract<Verdict, { failure: Failure }>
type Finished = Exclude<Verdict, Unfinished>

const DELTA_FIELDS = { text: 'content', reasoning: 'reasoning_content', refusal: 'refusal' } as const

/** Spells one call as Chat Completions. It decides nothing: each verdict has one spelling. */
export class ChatFormat implements Format {
  readonly waitsForUpstream = true
  /** Each chunk's JSON up to its choices. */
  #opening = ''
  /** The parts that are tool calls, and their indexes among the calls. */
  #calls: Map<number, number> | undefined

  constructor(private readonly includeUsage: boolean) {}

  start(start: Start): string {
    this.#opening = JSON.stringify(identity(start, 'chat.completion.chunk')).slice(0, -1)
    return this.#chunk('{"role":"assistant","content":""}')
  }

  delta(delta: Delta): string {
    if (delta.type === 'tool_call') {
      this.#calls ??= new Map()
      const index = this.#calls.size
      this.#calls.set(delta.part, index)
      return this.#chunk(JSON.stringify({ tool_calls: [{ index, ...toolCall({ ...delta, arguments: '' }) }] }))
    }
    const text = quote(delta.text)
    if (delta.type !== 'tool_arguments') return this.#chunk(`{"${DELTA_FIELDS[delta.type]}":${text}}`)
    return this.#chunk(`{"tool_calls":[{"index":${this.#calls?.get(delta.part)},"function":{"arguments":${text}}}]}`)
  }

  heartbeat(): string {
    return this.#chunk('{}')
  }

  verdict(verdict: Verdict): string {
    if ('failure' in verdict) return dataFrame(JSON.stringify(errorBody(verdict)))
    const frame = (fields: object): string => dataFrame(`${this.#opening},${JSON.stringify(fields).slice(1)}`)
    const choice = { index: 0, delta: unstreamed(contentOf(verdict)), finish_reason: finishReason(verdict) }
    const usage = this.includeUsage && toUsage(verdict.usage)
    const finish = frame({ choices: [choice], lastword: summary(verdict) })
    return finish + (usage ? frame({ choices: [], usage }) : '') + dataFrame('[DONE]')
  }

  reply(verdict: Verdict, start: Start): JsonReply {
    if ('failure' in verdict) return errorReply(verdict)
    const choice = {
      index: 0,
      message: toMessage(contentOf(verdict)),
      logprobs: null,
      finish_reason: finishReason(verdict),
    }
    const rest = { choices: [choice], usage: toUsage(verdict.usage), lastword: summary(verdict) }
    return { status: 200, body: { ...identity(start, 'chat.completion'), ...rest } }
  }

  #chunk(delta: string): string {
    return dataFrame(`${this.#opening},"choices":[{"index":0,"delta":${delta},"finish_reason":null}]}`)
  }
}

function identity({ id, upstream, model }: Start, object: string): object {
  return { id: `chatcmpl-${id}`, object, created: Math.floor(Date.now() / 1000), model: `${upstream}/${model}` }
}

function contentOf(verdict: Finished): Part[] {
  return (verdict.type === 'completed' ? verdict.message : verdict.partial).content
}

function finishReason({ type, reason }: Finished): string {
  if (type === 'completed') return reason
  return reason === 'content_filter' || reason === 'refusal' ? 'content_filter' : 'length'
}

function summary({ type, reason, evidence }: Verdict): object {
  return { type, reason, evidence }
}

function toolCall(call: { id: string; name: string; arguments: string }): object {
  return { id: call.id, type: 'function', function: { name: call.name, arguments: call.arguments } }
}

function toMessage(content: Part[]): object {
  const joined = (type: keyof typeof DELTA_FIELDS): string =>
    content.map((part) => (part.type === type ? part.text : '')).join('')
  const calls = unlessEmpty(content.filter((part) => part.type === 'tool_call').map(toolCall))
  return {
    role: 'assistant',
    content: joined('text') || (calls ? null : ''),
    refusal: joined('refusal') || null,
    reasoning_content: joined('reasoning') || undefined,
    tool_calls: calls,
    ...unstreamed(content),
  }
}

/** What has no deltas, in OpenRouter's spelling. */
function unstreamed(content: Part[]): object {
  const citations = content.flatMap((part) => (part.type === 'text' && part.citations) || [])
  const urls = content.flatMap((part) => (part.type === 'image' ? part.url : []))
  return {
    reasoning_details: packDetails(content),
    annotations: unlessEmpty(citations.map((url_citation) => ({ type: 'url_citation', url_citation }))),
    images: unlessEmpty(urls.map((url) => ({ type: 'image_url', image_url: { url } }))),
  }
}

function unlessEmpty<T>(list: T[]): T[] | undefined {
  return list.length > 0 ? list : undefined
}

/** A count that is unknown is left out, and never given as zero. */
function toUsage(usage: Usage): object | undefined {
  const { input_tokens: input, output_tokens: output, cache_read_tokens: read, cache_write_tokens: written } = usage
  if (input === null && output === null) return undefined
  const cache = { cached_tokens: read ?? undefined, cache_write_tokens: written ?? undefined }
  return {
    prompt_tokens: input ?? undefined,
    completion_tokens: output ?? undefined,
    total_tokens: input === null || output === null ? undefined : input + output,
    prompt_tokens_details: read === null && written === null ? undefined : cache,
    completion_tokens_details:
      usage.reasoning_tokens === null ? undefined : { reasoning_tokens: usage.reasoning_tokens },
  }
}

function errorBody(verdict: Unfinished): object {
  const { type, reason, failure } = verdict
  return {
    error: { type, code: failure.provider_code ?? reason, message: failure.detail, param: null },
    lastword: summary(verdict),
  }
}

function errorReply(verdict: Unfinished): JsonReply {
  const { reason, failure } = verdict
  const headers: OutgoingHttpHeaders = {}
  if (failure.retry_after_ms !== null) {
    headers['retry-after'] = String(Math.ceil(failure.retry_after_ms / 1000))
    headers['retry-after-ms'] = failure.retry_after_ms
  }
  // SDKs repeat a 502 by default, and this call may have been billed.
  if (reason !== 'http' && reason !== 'unreachable') headers['x-should-retry'] = 'false'
  const status = reason === 'http' ? (failure.http_status ?? 0) : 0
  return { status: status >= 400 ? status : 502, headers, body: errorBody(verdict) }
}
