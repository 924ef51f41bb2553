/** `list.map(change)` without the results that are `undefined`. `filter` is dear, and most lists have none. */
export function mapDefined<T, U>(list: readonly T[], change: (entry: T, index: number) => U | undefined): U[] {
  const changed = list.map(change)
  return changed.includes(undefined) ? changed.filter((entry) => entry !== undefined) : (changed as U[])
}
