import type { RequestReader } from '../core/reading/api.js'
import type { JsonBody } from '../core/reading/json-body.js'
import { changeMarked, markedObjects } from '../core/reading/json-list.js'
import { invalid } from '../core/rejection.js'
import { ITEM_ID_MARK, ourIdOf } from './item-ids.js'

/** A reference may leave out its type. */
function ourReferenceIn(item: JsonBody): string | undefined {
  const type = item.get('type') ?? (item.source('role') ? 'message' : 'item_reference')
  return type === 'item_reference' ? ourIdOf(item) : undefined
}

export function missingItem(id: string): Error {
  const advice = 'Set store: false, so that the client sends whole items'
  return invalid(`input has an item_reference to "${id.slice(0, 100)}", which lastword does not keep. ${advice}`)
}

export const itemReferences: NonNullable<RequestReader['references']> = {
  find(body) {
    const input = body.source('input')
    if (!input) return []
    const ids = new Set<string>()
    for (const { object } of markedObjects(input, ITEM_ID_MARK)) {
      const id = ourReferenceIn(object)
      if (!id) continue
      // A short request could otherwise grow without bound.
      if (ids.has(id)) throw invalid(`input has more than one item_reference to "${id.slice(0, 100)}"`)
      ids.add(id)
    }
    return [...ids]
  },
  resolve(body, items) {
    const input = changeMarked(body.source('input') as Buffer, ITEM_ID_MARK, (item) => {
      const id = ourReferenceIn(item)
      if (!id) return item.bytes
      if (!Object.hasOwn(items, id)) throw missingItem(id)
      return Buffer.from(items[id] as string)
    })
    return body.with({ input })
  },
}
