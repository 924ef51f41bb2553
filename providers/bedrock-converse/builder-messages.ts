import type { CacheMarks } from '../core/building/cache-marks.js'
import { RawJson } from '../core/building/json-bytes.js'
import { checkLastRole, type Prompt } from '../core/building/prompt.js'
import type { Cacheable } from '../core/building/prompt-request.js'
import { isBlank, joinTexts, type Text } from '../core/building/text.js'
import {
  flaggedParts,
  type Input,
  mediaOf,
  type Output,
  type ToolResult,
  type Turn,
  textOf,
} from '../core/building/turns.js'
import { MediaBlocks } from './builder-media.js'
import { replayedBlock, withoutUnanswered } from './builder-replay.js'
import type { Family } from './families.js'
import type { Block } from './wire.js'

// Bedrock refuses blank text, so these stand where it demands a block and the caller has none.
const OPENING = '(The conversation begins.)'
const ACKNOWLEDGEMENT = 'OK.'
const NO_OUTPUT = '(No output.)'
const MOVED = '(See below.)'
const ATTACHED = '(See the attached document.)'

interface Message {
  role: 'user' | 'assistant'
  content: Block[]
}

export interface MessageRules {
  prompt: Prompt
  family: Family
  marks: CacheMarks
  /** Bedrock refuses tool blocks in a request that offers no tools, so earlier calls are then told as text. */
  offersTools: boolean
}

/** The cache point that follows `place`, as a list of one or none. */
export function cachePoint(
  { family, marks }: MessageRules,
  place: Cacheable,
  kind: Family['cachePoints'][number],
): (Block & { cachePoint: object })[] {
  const mark = family.cachePoints.includes(kind) ? marks.get(place) : undefined
  return mark ? [{ cachePoint: { type: 'default', ttl: (family.isClaude && mark.ttl) || undefined } }] : []
}

export function messagesOf(turns: Turn[], rules: MessageRules): Message[] {
  const list = new MessageList(rules)
  for (const turn of turns) {
    if (turn.role === 'tool') list.addResults(turn.results)
    else if (turn.role === 'assistant') list.addAnswer(turn.parts)
    else list.addInputs(turn.parts)
  }
  const { messages } = list
  const last = messages.at(-1)
  checkLastRole(rules.prompt, last?.role)
  // Claude refuses to go on from text that ends in white space.
  const prefill = last?.role === 'assistant' ? last.content.findLast((block) => !block.cachePoint) : undefined
  if (prefill?.text) prefill.text = String(prefill.text).trimEnd()
  if (messages[0]?.role === 'assistant') messages.unshift({ role: 'user', content: [{ text: OPENING }] })
  for (const message of messages) {
    if (message.content.some((block) => block.document)) message.content = aroundDocuments(message.content)
  }
  return messages
}

/** Messages whose roles alternate, and none of which is empty. */
class MessageList {
  readonly messages: Message[] = []
  readonly #media: MediaBlocks

  constructor(private readonly rules: MessageRules) {
    this.#media = new MediaBlocks(rules.prompt)
  }

  addInputs(parts: Input[]): void {
    for (const part of parts) {
      const block = this.#inputBlock(part)
      if (block) this.#addInput(block, cachePoint(this.rules, part, 'messages'))
    }
  }

  addAnswer(parts: Output[]): void {
    const { family, offersTools } = this.rules
    const blocks: Block[] = []
    for (const part of withoutUnanswered(parts)) {
      if (part.type === 'opaque' && !offersTools) continue
      const block = (part.replay && replayedBlock(part, family)) ?? this.#outputBlock(part)
      if (!block) continue
      blocks.push(block)
      if (!block.reasoningContent) blocks.push(...cachePoint(this.rules, part, block.text ? 'messages' : 'tool-blocks'))
    }
    // A partial answer may end in reasoning, which no message may.
    while (blocks.at(-1)?.reasoningContent) blocks.pop()
    for (const block of blocks) this.#add('assistant', block)
  }

  addResults(results: ToolResult[]): void {
    /** Media that its result cannot hold. It follows the last result. */
    const moved: Block[] = []
    for (const result of results) {
      const block = this.#resultBlock(result, moved)
      this.#add('user', block)
      for (const point of cachePoint(this.rules, result, 'tool-blocks')) this.#add('user', point)
    }
    for (const block of moved) this.#addInput(block, [])
  }

  #resultBlock(result: ToolResult, moved: Block[]): Block {
    const { family, offersTools } = this.rules
    const { call, isError } = result
    const hasStatus = isError && offersTools && family.takesResultStatus
    const keepsImages = offersTools && family.takesImagesInResults && !isError
    const parts = hasStatus ? result.parts : flaggedParts(result)
    const content: (Block & ({ text: Text } | { image: object }))[] = []
    for (const part of parts) {
      const block = this.#inputBlock(part)
      if (block?.text !== undefined || (block?.image && keepsImages)) content.push(block)
      else if (block) moved.push(block)
    }
    if (!offersTools) return { text: joinTexts([`[The result of ${call.name}]\n`, textOf(parts)]) }
    if (content.length === 0) content.push({ text: mediaOf(parts).length > 0 ? MOVED : NO_OUTPUT })
    return { toolResult: { toolUseId: call.id, content, status: hasStatus ? 'error' : undefined } }
  }

  #inputBlock(part: Input): Block | undefined {
    if (part.type !== 'text') return this.#media.blockOf(part)
    return isBlank(part.text) ? undefined : { text: part.text }
  }

  #outputBlock(part: Output): Block | undefined {
    if (part.type === 'reasoning' || part.type === 'opaque') return undefined
    if (part.type !== 'tool_call') return this.#inputBlock(part)
    if (!this.rules.offersTools) return { text: joinTexts([`[Called ${part.name}]\n`, part.arguments]) }
    return { toolUse: { toolUseId: part.id, name: part.name, input: new RawJson(String(part.arguments)) } }
  }

  /** A block that may not stand beside tool results gets a message of its own, after a word from the assistant. */
  #addInput(block: Block, points: Block[]): void {
    const last = this.messages.at(-1)
    const followsResults = last?.role === 'user' && last.content[0]?.toolResult !== undefined
    if (followsResults && !this.rules.family.besideResults.some((kind) => kind in block)) {
      this.#add('assistant', { text: ACKNOWLEDGEMENT })
    }
    this.#add('user', block)
    for (const point of points) this.#add('user', point)
  }

  #add(role: Message['role'], block: Block): void {
    const last = this.messages.at(-1)
    if (last?.role === role) last.content.push(block)
    else this.messages.push({ role, content: [block] })
  }
}

/** A document needs a text in its message, and no cache point may follow it directly. */
function aroundDocuments(content: Block[]): Block[] {
  const hasText = content.some((block) => block.text)
  const blocks: Block[] = []
  let waiting: Block | undefined
  for (const block of hasText ? content : [...content, { text: ATTACHED }]) {
    if (block.cachePoint) waiting = block
    else blocks.push(block)
    const last = blocks.at(-1)
    if (!waiting || last?.document) continue
    if (!last?.cachePoint) blocks.push(waiting)
    waiting = undefined
  }
  // The message ends in documents, so the cache point goes before them.
  const before = blocks.findLastIndex((block) => !block.document)
  if (waiting && !blocks[before]?.cachePoint) blocks.splice(before + 1, 0, waiting)
  return blocks
}
