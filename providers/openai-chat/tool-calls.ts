import type { Draft, Slot } from '../decoding/draft.js'
import { optionalObject, optionalString, index as readIndex } from '../decoding/shape.js'
import { violation } from '../fault.js'
import { isObjectText, type JsonObject } from '../json.js'

interface Fragment {
  index: number | undefined
  id: string
  name: string
  arguments: string
}

interface Call extends Fragment {
  /** Opened once the name is known. Until then `arguments` gathers. */
  slot?: Slot
  /** The last fragment closed a brace, so the arguments may be whole. */
  closed?: boolean
}

/** Tells Chat's tool calls apart. Servers omit or reuse the index, and repeat or blank the id and the name. */
export class ToolCalls {
  readonly #byId = new Map<string, Call>()
  readonly #byIndex = new Map<number, Call>()
  #latest: Call | undefined
  #nameless = 0

  constructor(private readonly draft: Draft) {}

  take(entry: JsonObject): void {
    const target = optionalObject(entry.function, 'A tool call function')
    const fragment: Fragment = {
      index: entry.index == null ? undefined : readIndex(entry.index, 'A tool call index'),
      id: optionalString(entry.id, 'A tool call id'),
      name: optionalString(target.name, 'A tool name'),
      arguments: optionalString(target.arguments, 'A tool argument delta'),
    }
    const known = this.#find(fragment)
    if (!known && !fragment.id && !fragment.name && !fragment.arguments) return
    const call = known ?? this.#begin(fragment)
    this.#latest = call
    if (fragment.name && !call.slot) {
      call.name = fragment.name
      call.slot = this.draft.call(call.id, call.name)
      call.slot.run.append(call.arguments)
      this.#nameless--
    }
    if (fragment.name && fragment.name !== call.name) throw violation('A tool call changed its name.')
    if (fragment.arguments) call.closed = fragment.arguments.trimEnd().endsWith('}')
    if (call.slot) call.slot.run.append(fragment.arguments)
    else if (fragment.arguments) {
      this.draft.admit(64 + fragment.arguments.length)
      call.arguments += fragment.arguments
    }
    // Gemini's compatible endpoint puts its thought signature here.
    if (entry.extra_content != null) call.slot?.keep({ extra_content: entry.extra_content })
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
      if (!call && !name && fragment.arguments) return atIndex
      // Others give parallel calls one id.
      return name && index !== undefined && call?.index !== undefined ? undefined : call
    }
    if (!name) return atIndex ?? this.#latest
    const call = index === undefined ? this.#latest : atIndex
    return call && isFollowedBy(call, fragment) ? undefined : call
  }

  #begin(fragment: Fragment): Call {
    this.draft.admit(256 + fragment.id.length)
    const call = { ...fragment, arguments: '' }
    if (call.id) this.#byId.set(call.id, call)
    if (call.index !== undefined) this.#byIndex.set(call.index, call)
    this.#nameless++
    return call
  }
}

/** Without an id, a name begins a new call only if the call before it is whole. */
function isFollowedBy(call: Call, fragment: Fragment): boolean {
  if (!call.closed || !call.slot) return false
  return (fragment.name !== call.name || fragment.arguments.startsWith('{')) && isObjectText(call.slot.run.text)
}
