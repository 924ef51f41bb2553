import { dataUrl } from '../core/data-url.js'
import type { PartBuilder } from '../core/decoding/answer-builder.js'
import { optionalName, optionalString, type Typed } from '../core/decoding/shape.js'
import { StreamedText } from '../core/decoding/streamed-text.js'
import { violation } from '../core/fault.js'
import { isClientCall } from './client-calls.js'
import { Item, type ResponseState } from './decoder-item.js'

/** These ask the client for something other than a tool's result, so no `tool` message could answer them. */
const NOT_TOOL_CALLS = new Set(['tool_search_call', 'mcp_approval_request'])

function isCut({ status }: Typed): boolean {
  return status != null && status !== 'completed' && status !== 'in_progress'
}

/** A function call, or a custom tool's, whose free text becomes the arguments `{"input": "…"}`. */
export class StreamedCallItem extends Item {
  readonly #isCustom = this.type === 'custom_tool_call'
  /** The arguments or the input as the provider sends them. They gather here until the call has its name and id. */
  readonly #input = new StreamedText((text) => this.#write(text))
  /** What the opening item had of them, which counts only if nothing else comes. */
  readonly #openingInput: string
  #name = ''
  #callId = ''
  #builder: PartBuilder | undefined

  constructor(state: ResponseState, wire: Typed) {
    super(state, wire)
    state.answer.hasCall = true
    this.#openingInput = this.#inputOf(wire)
    state.answer.charge(this.#openingInput.length)
    this.#identify(wire)
    if (this.#name && this.#callId) this.#begin()
  }

  finish(wire: Typed): void {
    this.#identify(wire)
    this.isFinished = true
    const final = this.#inputOf(wire) || this.#input.text || this.#openingInput
    // A call without arguments has been given `{}`, which the terminal may spell out.
    const isKnown = this.#builder?.settled && final === this.#builder.text
    if (!isKnown) this.settle(this.#isCustom ? 'input' : 'arguments', 0, final)
    if (isCut(wire)) this.state.facts.note('cut-call')
    // The terminal may still bring the name.
    if (!this.#name) return
    const builder = this.#begin()
    if (this.#isCustom) builder.keep({ item: wire })
    else this.keep(builder, { namespace: wire.namespace, status: wire.status, caller: wire.caller })
    if ((wire.status ?? 'completed') !== 'completed') return
    this.#input.settle(this.#input.text)
    if (this.#isCustom && !builder.settled) builder.append('"}')
    builder.finishCall()
    builder.end()
  }

  /** Only its own item can finish a call. One that is still without arguments must not be given `{}`. */
  override close(): void {
    if (this.#begin().text === '') this.state.facts.note('cut-call')
  }

  protected override text(): StreamedText {
    return this.#input
  }

  #inputOf(wire: Typed): string {
    return optionalString(this.#isCustom ? wire.input : wire.arguments, 'The arguments of a tool call')
  }

  #identify(wire: Typed): void {
    const name = optionalName(wire.name, 'A tool name')
    if (name && this.#name && name !== this.#name) throw violation('A tool call changed its name.')
    this.#name ||= name
    this.#callId ||= optionalName(wire.call_id, 'call_id')
  }

  #begin(): PartBuilder {
    if (this.#builder) return this.#builder
    this.#builder = this.state.answer.call(this.#callId, this.#name)
    if (this.#isCustom) this.#builder.append('{"input":"')
    this.#write(this.#input.text)
    return this.#builder
  }

  #write(text: string): void {
    if (this.#builder) this.#builder.append(this.#isCustom ? JSON.stringify(text).slice(1, -1) : text)
    else this.state.answer.admit(text.length)
  }
}

/** An item that is of use only whole: a built-in tool that the client runs, or whatever the provider ran itself. */
export class WholeItem extends Item {
  #isClientCall: boolean
  #builder: PartBuilder | undefined

  constructor(state: ResponseState, wire: Typed) {
    super(state, wire)
    this.#isClientCall = isClientCall(wire)
    state.answer.hasCall ||= this.#isClientCall
    // What part the others become shows only in their closing item.
    if (!this.#isClientCall && this.type !== 'image_generation_call') this.#opaque()
  }

  finish(wire: Typed): void {
    const { answer, facts } = this.state
    this.#isClientCall = isClientCall(wire)
    answer.hasCall ||= this.#isClientCall
    if (this.#isClientCall && isCut(wire)) facts.note('cut-call')
    if (this.isFinished) return
    this.isFinished = true
    if (this.#isClientCall && !NOT_TOOL_CALLS.has(this.type)) this.#toolCall(wire)
    else if (this.type === 'image_generation_call' && typeof wire.result === 'string') this.#image(wire, wire.result)
    else this.#opaque().keep(wire)
    this.#builder?.end()
  }

  override close(): void {
    if (this.#isClientCall && !this.isFinished) this.state.facts.note('cut-call')
  }

  /** The tool is named by the item's type, as in `apply_patch`, and its arguments are the item's own fields. */
  #toolCall(wire: Typed): void {
    const { type, id, call_id, status, caller, created_by, ...fields } = wire
    this.#builder = this.state.answer.call(optionalName(call_id, 'call_id'), type.replace(/_call$/, ''))
    this.#builder.append(JSON.stringify(fields))
    this.#builder.keep({ item: wire })
  }

  #image({ result, ...rest }: Typed, base64: string): void {
    const format = optionalString(rest.output_format, 'output_format') || 'png'
    this.#builder = this.state.answer.add({ type: 'image', url: dataUrl(`image/${format}`, base64) })
    this.#builder.keep(rest)
  }

  #opaque(): PartBuilder {
    this.#builder ??= this.state.answer.add({ type: 'opaque', kind: this.type })
    return this.#builder
  }
}
