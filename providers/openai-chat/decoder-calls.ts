import type { AnswerBuilder, PartBuilder } from '../core/decoding/answer-builder.js'
import { argumentsText, type JsonSource } from '../core/decoding/json-source.js'
import { optionalName, optionalObject } from '../core/decoding/shape.js'
import { violation } from '../core/fault.js'
import { isObjectText, type JsonObject } from '../core/json.js'

interface Fragment {
  index: number | undefined
  id: string
  name: string
  arguments: string
}

interface Call extends Fragment {
  /** Opened once the name is known. Until then `arguments` gathers. */
  builder?: PartBuilder
  /** The last fragment closed a brace, so the arguments may be whole. */
  closed?: boolean
}

/** Tells Chat's tool calls apart. Servers omit or reuse the index, and repeat or blank the id and the name. */
export class ToolCalls {
  readonly #byId = new Map<string, Call>()
  readonly #byIndex = new Map<number, Call>()
  /** The unknown ids and indexes whose arguments were taken to continue an earlier call. */
  readonly #guessed = new Set<string | number>()
  #latest: Call | undefined
  #nameless = 0

  constructor(private readonly answer: AnswerBuilder) {}

  /** `source` finds the entry's function as it was written. */
  take(entry: JsonObject, source: () => JsonSource | undefined): void {
    if (entry.index != null && !Number.isInteger(entry.index)) throw violation('A tool call index is not an integer.')
    const target = optionalObject(entry.function, 'A tool call function')
    const fragment: Fragment = {
      index: (entry.index as number | null) ?? undefined,
      id: optionalName(entry.id, 'A tool call id'),
      name: optionalName(target.name, 'A tool name'),
      arguments: argumentsText(target.arguments, () => source()?.at('arguments')),
    }
    const known = this.#find(fragment)
    if (!known && !fragment.id && !fragment.name && !fragment.arguments) return
    const call = known ?? this.#begin(fragment)
    this.#latest = call
    if (fragment.name && !call.builder) {
      call.name = fragment.name
      call.builder = this.answer.call(call.id, call.name)
      call.builder.append(call.arguments)
      this.#nameless--
    }
    if (fragment.name && fragment.name !== call.name) throw violation('A tool call changed its name.')
    if (fragment.arguments) call.closed = fragment.arguments.trimEnd().endsWith('}')
    if (call.builder) call.builder.append(fragment.arguments)
    else if (fragment.arguments) {
      this.answer.admit(64 + fragment.arguments.length)
      call.arguments += fragment.arguments
    }
    // Gemini's compatible endpoint puts its thought signature here.
    if (entry.extra_content != null) call.builder?.keep({ extra_content: entry.extra_content })
  }

  checkNamed(): void {
    if (this.#nameless > 0) throw violation('A tool call has no name.')
  }

  #find(fragment: Fragment): Call | undefined {
    const { id, index, name } = fragment
    const atIndex = index === undefined ? undefined : this.#byIndex.get(index)
    if (id) {
      if (atIndex?.id === id) return atIndex
      const call = this.#byId.get(id)
      // Some servers make up an id for each fragment.
      if (!call && !name && fragment.arguments) return this.#guess(id, atIndex)
      // Others give parallel calls one id.
      return name && index !== undefined && call?.index !== undefined ? undefined : call
    }
    const call = index === undefined ? this.#latest : atIndex
    if (name) return call && this.#isFollowedBy(call, fragment) ? undefined : call
    return index === undefined || call || !fragment.arguments ? call : this.#guess(index, this.#latest)
  }

  #guess(key: string | number, call: Call | undefined): Call | undefined {
    this.answer.charge(64 + String(key).length)
    if (call) this.#guessed.add(key)
    return call
  }

  /** Without an id, a name begins a new call only if the call before it is whole. */
  #isFollowedBy({ closed, builder, name }: Call, fragment: Fragment): boolean {
    if (!closed || !builder || (fragment.name === name && !fragment.arguments.startsWith('{'))) return false
    // This parses all the arguments so far. Counting them against the answer limit keeps repeated checks linear.
    this.answer.charge(builder.text.length)
    return isObjectText(builder.text)
  }

  #begin(fragment: Fragment): Call {
    if (this.#guessed.has(fragment.id) || this.#guessed.has(fragment.index ?? '')) {
      throw violation('A tool call began after its arguments, which were taken for those of another.')
    }
    this.answer.admit(256 + fragment.id.length)
    this.answer.hasCall = true
    const call = { ...fragment, arguments: '' }
    if (call.id) this.#byId.set(call.id, call)
    if (call.index !== undefined) this.#byIndex.set(call.index, call)
    this.#nameless++
    return call
  }
}
