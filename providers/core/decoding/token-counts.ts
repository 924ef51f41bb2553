export function tokens(value: unknown): number | null {
  return Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null
}

/** The sum of the counts that were reported, or `null` if none was. */
export function sumOfTokens(...values: unknown[]): number | null {
  return values.map(tokens).reduce((sum, count) => (count === null ? sum : (sum ?? 0) + count), null)
}
