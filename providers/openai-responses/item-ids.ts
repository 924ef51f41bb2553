/** Every id that lastword makes up for a Responses item has this after its prefix. */
export const ITEM_ID_MARK = '_lw_'

/** Whether lastword made up this item id. No provider knows it. */
export function isOurItemId(id: unknown): boolean {
  return typeof id === 'string' && id.startsWith(ITEM_ID_MARK, id.indexOf('_'))
}
