import { RawJson } from '../core/building/json-bytes.js'
import type { Cacheable, RequestInput, RequestText } from '../core/building/prompt-request.js'
import { headOf, joinTexts, type Text } from '../core/building/text.js'
import { dataUrl } from '../core/data-url.js'
import { mapDefined } from '../core/lists.js'
import { type EchoedPart, restoreTurn } from '../core/reading/restore-turn.js'
import { portableName } from '../core/reading/tool-names.js'
import { located, Transcript } from '../core/reading/transcript.js'
import type { MessagesTools } from './reader-tools.js'
import type { InputBlock, MessagesMessage, MessagesRequest, OutputBlock, SystemBlock } from './request-schema.js'

/** Claude Code opens `system` with this line. It is for Anthropic alone, and would defeat another provider's cache. */
const BILLING_LINE = 'x-anthropic-billing-header'

type UserContent = (MessagesMessage & { role: 'user' })['content']
type SystemMessage = MessagesMessage & { role: 'system' }
type MediaBlock = InputBlock & { type: 'image' | 'document' }

/** The system prompt and the messages of a Messages request. */
export class MessagesHistory {
  readonly transcript = new Transcript('messages')

  constructor(
    { system, messages }: MessagesRequest,
    private readonly tools: MessagesTools,
    private readonly leftOut: string[],
  ) {
    const instructions = Array.isArray(system) ? system.filter((block) => !this.#dropsAsBilling(block)) : system
    if (instructions) this.#addSystem(instructions, 'system')
    const lastUser = messages.findLastIndex(({ role }) => role === 'user')
    for (const [at, message] of messages.entries()) {
      if (message.role === 'system') this.#addSystemMessage(message, at, at < lastUser)
      else if (message.role === 'user') this.#addUser(message.content, at)
      else this.#addAssistant(message.content, at)
    }
  }

  #dropsAsBilling({ text }: RequestText): boolean {
    const isBilling = headOf(text).startsWith(`${BILLING_LINE}:`) && !String(text).trim().includes('\n')
    if (isBilling) this.leftOut.push(BILLING_LINE)
    return isBilling
  }

  #addSystem(content: Text | RequestText[], source: number | string): void {
    if (!Array.isArray(content) || content.length > 0) this.transcript.add({ role: 'system', content }, source)
  }

  #addSystemMessage({ content, clear_at }: SystemMessage, at: number, precedesUser: boolean): void {
    const shown = Array.isArray(content)
      ? mapDefined(content, (block, index) => this.#instruction(block, `messages[${at}].content[${index}]`))
      : content
    if (shown && !(precedesUser && clear_at === 'next_user_message')) this.#addSystem(shown, at)
  }

  #instruction(block: SystemBlock, field: string): RequestText | undefined {
    if (block.type === 'text') return block
    const { type, name: named, definition } = block.tool
    if (definition) this.tools.declare(definition, `${field}.tool.definition`)
    const name = type === 'tool_reference' ? named : definition?.input_schema && definition.name
    return name ? this.#changeTool(name, block.type === 'tool_addition', block) : undefined
  }

  #changeTool(name: string, isOffered: boolean, { cache_control }: Cacheable): RequestText {
    this.tools.setOffered(name, isOffered)
    const text = `The tool ${portableName(name)} can ${isOffered ? 'now' : 'no longer'} be called.`
    return { type: 'text', text, cache_control }
  }

  /** The results in a user message become messages of their own, before the rest of it. */
  #addUser(content: UserContent, at: number): void {
    if (!Array.isArray(content)) {
      this.transcript.add({ role: 'user', content }, at)
      return
    }
    const parts: RequestInput[] = []
    for (const [index, block] of content.entries()) {
      if (block.type === 'text') {
        parts.push(block)
        continue
      }
      const field = `messages[${at}].content[${index}]`
      if (block.type === 'tool_result') {
        const { tool_use_id: tool_call_id, cache_control } = block
        const is_error = block.is_error || block.status === 'failed'
        const result = this.#inputs(block.content ?? '', `${field}.content`)
        this.transcript.add({ role: 'tool', tool_call_id, content: result, is_error, cache_control }, field)
      } else {
        for (const part of this.#input(block, field)) parts.push(part)
      }
    }
    if (parts.length > 0 || content.length === 0) this.transcript.add({ role: 'user', content: parts }, at)
  }

  #inputs(content: Text | InputBlock[], field: string): RequestInput[] {
    if (!Array.isArray(content)) return [{ type: 'text', text: content }]
    return content.flatMap((block, index) => this.#input(block, `${field}[${index}]`))
  }

  #input(block: InputBlock, field: string): RequestInput[] {
    const text = (text: Text): RequestText => ({ type: 'text', text, cache_control: block.cache_control })
    switch (block.type) {
      case 'text':
        return [text(block.text)]
      case 'tool_reference':
        return [this.#changeTool(block.tool_name, true, block)]
      case 'search_result':
        return [text(joinTexts([`${block.title} (${block.source})`, ...block.content.map((part) => part.text)], '\n'))]
      case 'image':
      case 'document':
        return this.#media(block, field)
    }
  }

  #media(block: MediaBlock, field: string): RequestInput[] {
    const { source, cache_control } = block
    const { title, context, citations } = block.type === 'document' ? block : {}
    if (citations?.enabled) this.leftOut.push('citations')
    const isFile = source.type === 'base64' || source.type === 'url'
    const about = [isFile ? undefined : title, context].filter(Boolean).join('\n')
    const parts: RequestInput[] = about ? [{ type: 'text', text: about }] : []
    if (source.type === 'text') return [...parts, { type: 'text', text: source.data, cache_control }]
    if (source.type === 'content') return [...parts, ...this.#inputs(source.content, `${field}.source.content`)]
    const url = source.type === 'url' ? source.url : joinTexts([dataUrl(source.media_type, ''), source.data])
    const kind =
      block.type === 'image' ? ({ type: 'image' } as const) : ({ type: 'file', mime: 'application/pdf' } as const)
    return [...parts, located({ ...kind, url, name: title, cache_control }, field)]
  }

  #addAssistant(content: Text | OutputBlock[], at: number): void {
    const parts = Array.isArray(content)
      ? restoreTurn(mapDefined(content, (block, index) => this.#output(block, at, index)))
      : content
    this.transcript.add({ role: 'assistant', content: parts }, at)
  }

  #output(block: OutputBlock, at: number, index: number): EchoedPart | undefined {
    switch (block.type) {
      case 'text':
        return { part: { type: 'text', text: block.text, cache_control: block.cache_control } }
      case 'thinking':
        return { part: { type: 'reasoning', text: block.thinking ?? '' }, carrier: block.signature }
      case 'redacted_thinking':
        return { part: { type: 'reasoning', text: '' }, carrier: block.data }
      case 'tool_use': {
        const { id, name, cache_control } = block
        this.tools.called(name)
        const call = {
          type: 'tool_call',
          id,
          name,
          arguments: new RawJson(String(block.input ?? '{}')),
          cache_control,
        } as const
        return { part: located(call, `messages[${at}].content[${index}]`) }
      }
      default:
        return undefined
    }
  }
}
