import { isObjectText } from '../json.js'
import type { Delta, Verdict } from '../schema/events.js'
import type { MediaPart, Part, TextPart } from '../schema/messages.js'
import { EMPTY_CARRIER } from './carrier-format.js'
import { Carriers } from './carriers.js'
import { allCitations } from './citations.js'
import type { Block, Encoder, Finish, ShownPart, StopReason, WireFormat } from './encoder.js'
import { contentOf } from './endings.js'
import { textPieces } from './json-pieces.js'
import type { ReplySink } from './reply.js'

type BlockEncoder = Pick<Encoder, 'begin' | 'append' | 'close' | 'finish'>

const NO_BLOCK = -1
const NO_REASONING: ShownPart = { type: 'reasoning', text: '' }
const MEDIA_NOTES = {
  image: '[lastword: the model generated an image, which this API cannot return.]',
  file: '[lastword: the model generated a file, which this API cannot return.]',
}

/**
 * Writes a translated answer as one block after another. From the first tool call on it writes nothing until the
 * verdict. That costs no memory, because the verdict brings the whole content.
 */
export class AnswerWriter {
  readonly #carriers = new Carriers()
  /** How much of each part's text has been written. A part that has had no block is a hole. */
  readonly #written: number[] = []
  /** The open block has the parts from `#firstIndex` to `#index`. Only texts share a block. */
  #firstIndex = NO_BLOCK
  #index = NO_BLOCK
  #open: ShownPart | undefined
  #holding = false

  constructor(
    private readonly format: WireFormat,
    private readonly encoder: BlockEncoder,
    private readonly sink: Pick<ReplySink, 'write'>,
    private readonly holdsCalls: boolean,
  ) {}

  delta(delta: Delta): void {
    if (delta.part !== this.#index && !this.#moveTo(delta)) return
    if (delta.type === 'tool_call') return
    const frames = this.#append(delta.text)
    if (frames) this.sink.write(frames)
  }

  partEnd(index: number, part: Part): void {
    this.#carriers.set(index, part)
    if (this.#holding || this.#isInsideCall()) return
    if (index === this.#index && part.type === 'tool_call') this.#write(this.#close())
    else if ('url' in part && this.#written[index] === undefined) this.#write(this.#media(index, part))
    else if (isEmptyText(part)) this.#join(index)
  }

  /** All that is still to be written. Without `stop` an error follows, so the last block stays open. */
  *end(verdict: Verdict, stop: StopReason | undefined): Generator<string> {
    const content = contentOf(verdict)
    const showsCalls = verdict.type === 'completed'
    this.#carriers.settle(content)
    const open = content[this.#index]
    if (open) yield* this.#rest(this.#index, open)
    for (const [index, part] of content.entries()) {
      if (part.type === 'tool_call' && (!showsCalls || this.#written[index] !== undefined)) continue
      yield* this.#rest(index, part)
    }
    if (!stop) return
    yield* this.#close(verdict.type !== 'completed' && this.#index === content.length - 1)
    // Claude Code prints an answer's last block as its result, so a carrier may come last only after a call.
    if (stop === 'tool_calls' && this.format.signedBlocks === 'reasoning') yield* this.#carry(this.#carriers.take())
    yield* this.encoder.finish({
      stop,
      usage: verdict.usage,
      content: showsCalls ? content : content.filter((part) => part.type !== 'tool_call'),
      signature: this.format.signedBlocks === 'tool_call' ? this.#carriers.take() : undefined,
      verdict,
    })
  }

  /** Begins a block for the delta's part, or tells that the delta has to wait for the verdict. */
  #moveTo(delta: Delta): boolean {
    if (this.#holding || delta.type === 'tool_arguments') return false
    if (this.#isInsideCall()) {
      // Parallel calls may take turns, but blocks cannot.
      this.#holding = true
    } else if (delta.type !== 'tool_call') {
      this.#write(this.#begin(delta.part, { type: delta.type, text: '' }))
    } else if (this.holdsCalls) {
      this.#holding = true
      this.#write(this.#close())
    } else {
      this.#write(this.#begin(delta.part, { type: 'tool_call', id: delta.id, name: delta.name, arguments: '' }))
    }
    return !this.#holding
  }

  #isInsideCall(): boolean {
    return this.#open?.type === 'tool_call' && !isObjectText(this.#open.arguments)
  }

  *#rest(index: number, part: Part): Generator<string> {
    if (part.type === 'opaque') return
    if ('url' in part) {
      if (this.#written[index] === undefined) yield* this.#media(index, part)
      return
    }
    if (isEmptyText(part)) this.#join(index)
    const text = (part.type === 'tool_call' ? part.arguments : part.text).slice(this.#written[index])
    if (text && index !== this.#index) {
      yield* this.#begin(index, part.type === 'tool_call' ? { ...part, arguments: '' } : part)
    }
    for (const piece of textPieces(text)) yield this.#append(piece)
  }

  *#media(index: number, part: MediaPart): Generator<string> {
    yield* this.#close()
    if (this.format.media.includes(part.type)) {
      yield* this.#begin(index, part)
    } else {
      const text = MEDIA_NOTES[part.type]
      yield* this.#begin(index, { type: 'text', text })
      yield this.#append(text)
    }
    yield* this.#close()
  }

  /**
   * Takes a text part into the open block, if it follows that block's text. Providers split a text at each signature
   * or citation, and agents would take the last piece for the result. A model's commentary is no piece of that.
   */
  #join(index: number): boolean {
    if (this.#open?.type !== 'text' || index !== this.#index + 1) return false
    if (this.#carriers.partsIn(this.#index, index)[0]?.replay?.data.phase === 'commentary') return false
    this.#index = index
    return true
  }

  *#begin(index: number, part: ShownPart): Generator<string> {
    if (part.type === 'text' && this.#join(index)) return
    yield* this.#close()
    if (this.format.signedBlocks === 'reasoning' && part.type !== 'reasoning') {
      yield* this.#carry(part.type === 'tool_call' ? this.#carriers.take() : this.#carriers.takeHidden(index))
    }
    this.#firstIndex = index
    this.#index = index
    this.#open = part
    this.#written[index] ??= 0
    yield this.encoder.begin(part)
  }

  #append(text: string): string {
    this.#written[this.#index] = (this.#written[this.#index] ?? 0) + text.length
    if (this.#open?.type === 'tool_call') this.#open.arguments += text
    return this.encoder.append(text)
  }

  *#close(isCut = false): Generator<string> {
    const open = this.#open
    if (!open) return
    const ended = this.#carriers.partsIn(this.#firstIndex, this.#index + 1)
    const part =
      ended.length > 1 ? mergeTextParts(ended) : ended[0]?.type === open.type ? (ended[0] as ShownPart) : open
    const signature = this.#signatureFor(part)
    this.#open = undefined
    this.#index = NO_BLOCK
    yield* this.encoder.close({ part, signature, isCut })
  }

  #signatureFor({ type }: ShownPart): string | undefined {
    if (type !== this.format.signedBlocks) return undefined
    if (type === 'tool_call') return this.#carriers.take()
    // Every reasoning block is marked, so that it can be removed from a request that is passed through.
    return this.#carriers.take(this.#index + 1) ?? EMPTY_CARRIER
  }

  /** A reasoning block that is there only for its signature. */
  *#carry(signature: string | undefined): Generator<string> {
    if (!signature) return
    yield this.encoder.begin(NO_REASONING)
    yield* this.encoder.close({ part: NO_REASONING, signature })
  }

  #write(pieces: Iterable<string>): void {
    for (const piece of pieces) if (piece) this.sink.write(piece)
  }
}

/** Such a part is there for its signature or its citations. */
function isEmptyText(part: Part): boolean {
  return part.type === 'text' && part.text === ''
}

function mergeTextParts(parts: Part[]): TextPart {
  const citations = allCitations(parts)
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
  return { type: 'text', text, citations: citations.length > 0 ? citations : undefined, replay: parts.at(-1)?.replay }
}

/** The reply without streaming. It has the blocks that a stream would have had. */
export function answerBody(format: WireFormat, encoder: Encoder, verdict: Verdict, stop: StopReason): object {
  const blocks: Block[] = []
  let body = {}
  const collector: BlockEncoder = {
    begin: () => '',
    append: () => '',
    close(block: Block) {
      blocks.push(block)
      return []
    },
    finish(finish: Finish) {
      body = encoder.body(blocks, finish)
      return []
    },
  }
  Array.from(new AnswerWriter(format, collector, { write() {} }, true).end(verdict, stop))
  return body
}
