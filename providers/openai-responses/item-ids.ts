import type { JsonBody } from '../core/reading/json-body.js'

/** Every id that lastword makes up for a Responses item has this after its prefix. */
export const ITEM_ID_MARK = '_lw_'

/** The item's id, if lastword made it up. No provider knows such an id. */
export function ourIdOf(item: JsonBody): string | undefined {
  const id = item.get('id')
  return typeof id === 'string' && id.startsWith(ITEM_ID_MARK, id.indexOf('_')) ? id : undefined
}
