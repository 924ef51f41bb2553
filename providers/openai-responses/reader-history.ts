import { isPlainObject } from '../core/building/json-bytes.js'
import { anyOrigin, type RequestCall, type RequestInput, type RequestText } from '../core/building/prompt-request.js'
import type { Text } from '../core/building/text.js'
import { type EchoedPart, restoreTurn } from '../core/reading/restore-turn.js'
import { located, Transcript } from '../core/reading/transcript.js'
import { invalid } from '../core/rejection.js'
import { CUSTOM_TOOL_INPUT } from './custom-tools.js'
import { missingItem } from './item-references.js'
import type { Toolbox } from './reader-tools.js'
import type { ContentPart, Item, ResponsesRequest } from './request-schema.js'

const CODEX_ADVICE = 'Codex compacts with an ordinary call if its provider has another name than "OpenAI"'
/** How OpenAI's ciphertexts begin. */
const CIPHERTEXT = 'gAAAAA'

type MessageItem = Extract<Item, { role: string }>
type OutputItem = Item & { type: 'function_call_output' | 'custom_tool_call_output' }

/** The instructions and the items of a Responses request. */
export class ResponsesHistory {
  readonly transcript = new Transcript('input')
  /** One answer is several items, and is one message elsewhere. */
  #answer: EchoedPart[] = []
  #answerAt = 0

  constructor(
    { instructions, input }: ResponsesRequest,
    private readonly toolbox: Toolbox,
  ) {
    if (instructions) this.transcript.add({ role: 'system', content: instructions }, 'instructions')
    if (Array.isArray(input)) for (const [at, item] of input.entries()) this.#add(item, at)
    else this.transcript.add({ role: 'user', content: input }, 'input')
    this.#closeAnswer()
  }

  #add(item: Item, at: number): void {
    if (this.#answer.length === 0) this.#answerAt = at
    switch (item.type) {
      case undefined:
      case 'message':
        this.#addMessage(item, at)
        break
      case 'reasoning':
        this.#answer.push({ part: { type: 'reasoning', text: summaryOf(item) }, carrier: item.encrypted_content })
        break
      case 'function_call':
        this.#addCall(item.call_id, this.toolbox.called(item.name, item.namespace), item.arguments ?? '', at)
        break
      case 'custom_tool_call':
        this.#addCall(
          item.call_id,
          this.toolbox.called(item.name, item.namespace),
          JSON.stringify({ [CUSTOM_TOOL_INPUT]: item.input }),
          at,
        )
        break
      case 'function_call_output':
      case 'custom_tool_call_output':
        this.#addOutput(item, at)
        break
      case 'agent_message':
        this.#addUser(agentsWords(item, at), at)
        break
      case 'tool_search_call':
      case 'tool_search_output':
        this.#addSearch(item, at)
        break
      case 'item_reference':
        throw missingItem(item.id)
      case 'compaction':
        throw invalid(`input[${at}] is a compaction, which only OpenAI can read: start a new conversation`)
      case 'compaction_trigger':
        throw invalid(`input[${at}] is a compaction_trigger, which only OpenAI can answer. ${CODEX_ADVICE}`)
      default:
      // `additional_tools` and `configuration_update` are read elsewhere, and the rest is the work of hosted tools.
    }
  }

  #addMessage({ role, content: given, phase }: MessageItem, at: number): void {
    const content = this.#inputs(given, at, 'content')
    if (role === 'assistant') {
      // Codex is the one target with phases that this route does not pass through to.
      const replay = phase ? { origin: anyOrigin('codex'), data: { phase } } : undefined
      for (const part of asParts(content)) {
        this.#answer.push({ part: replay && part.type === 'text' ? { ...part, replay } : part })
      }
      return
    }
    if (role === 'user') {
      this.#addUser(content, at)
      return
    }
    this.#closeAnswer()
    if (Array.isArray(content) && content.some((part) => part.type !== 'text')) {
      throw invalid(`input[${at}].content cannot be translated: a ${role} message may hold only text`)
    }
    this.transcript.add({ role: 'system', content: content as Text | RequestText[] }, at)
  }

  #addUser(content: Text | RequestInput[], at: number): void {
    this.#closeAnswer()
    this.transcript.add({ role: 'user', content }, at)
  }

  /** Codex reports events, such as a timer's, as the named output of no call. Other protocols have no such thing. */
  #addOutput({ call_id, name, output }: OutputItem, at: number): void {
    const content = this.#inputs(output ?? '', at, 'output')
    if (call_id) this.#addResult(call_id, content, at)
    else if (name) this.#addUser([{ type: 'text', text: `The output of ${name}:` }, ...asParts(content)], at)
    else throw invalid(`input[${at}].call_id is required`)
  }

  /** Only a search that the client ran is a call with a result. */
  #addSearch(item: Item & { type: 'tool_search_call' | 'tool_search_output' }, at: number): void {
    if (item.execution === 'server' || !item.call_id) return
    if (item.type === 'tool_search_call') {
      const args = isPlainObject(item.arguments) ? JSON.stringify(item.arguments) : (item.arguments ?? '')
      this.#addCall(item.call_id, this.toolbox.called('tool_search'), args, at)
      return
    }
    const names = this.toolbox.namesIn(item.tools).join(', ')
    this.#addResult(item.call_id, names ? `These tools can now be called: ${names}` : 'No tool was found.', at)
  }

  #addCall(id: string, name: string, args: Text, at: number): void {
    const call: RequestCall = { type: 'tool_call', id, name, arguments: args }
    this.#answer.push({ part: located(call, `input[${at}]`) })
  }

  #addResult(tool_call_id: string, content: Text | RequestInput[], at: number): void {
    this.#closeAnswer()
    this.transcript.add({ role: 'tool', tool_call_id, content }, at)
  }

  #closeAnswer(): void {
    if (this.#answer.length === 0) return
    this.transcript.add({ role: 'assistant', content: restoreTurn(this.#answer) }, this.#answerAt)
    this.#answer = []
  }

  #inputs(content: Text | ContentPart[], at: number, key: string): Text | RequestInput[] {
    if (!Array.isArray(content)) return content
    return content.map((part, index): RequestInput => {
      if (part.type === 'refusal') return { type: 'text', text: part.refusal }
      if (part.type !== 'input_image' && part.type !== 'input_file') return { type: 'text', text: part.text }
      const field = `input[${at}].${key}[${index}]`
      const isImage = part.type === 'input_image'
      const url = isImage ? part.image_url : (part.file_data ?? part.file_url)
      if (!url) {
        const needed = isImage ? 'image_url' : 'file_data or file_url'
        throw invalid(`${field} needs ${needed}: a file_id names what only OpenAI keeps, and cannot be translated`)
      }
      return located(
        isImage ? { type: 'image', url, detail: part.detail } : { type: 'file', url, name: part.filename },
        field,
      )
    })
  }
}

function asParts(content: Text | RequestInput[]): RequestInput[] {
  return Array.isArray(content) ? content : [{ type: 'text', text: content }]
}

/** Codex labels what one of its agents tells another as encrypted, even where the model wrote it in the clear. */
function agentsWords({ content }: Item & { type: 'agent_message' }, at: number): RequestText[] {
  return content.map((part, index) => {
    if (part.type === 'input_text') return { type: 'text', text: part.text }
    if (!part.encrypted_content.startsWith(CIPHERTEXT)) return { type: 'text', text: part.encrypted_content }
    throw invalid(`input[${at}].content[${index}] is encrypted, and only OpenAI can read it: start a new conversation`)
  })
}

function summaryOf({ summary }: Item & { type: 'reasoning' }): string {
  return summary?.map(({ text }) => text).join('\n\n') ?? ''
}
