import { digestOf } from './digest.js'
import type { Quirks } from './schema/quirks.js'

const RULES: Record<Quirks['call_ids'], RegExp> = {
  max40: /^[\w-]{1,40}$/,
  max64: /^[\w-]{1,64}$/,
  nine: /^[A-Za-z0-9]{9}$/,
}

export function fitsRule(id: string, rule: Quirks['call_ids']): boolean {
  return RULES[rule].test(id)
}

/** Whether an id has the form that servers take unless their dialect says otherwise. */
export function fitsAnyServer(id: string): boolean {
  return fitsRule(id, 'max40')
}

/** A tool call id that depends on `seed` alone, so that it comes out the same on every turn. */
export function idFrom(seed: string, rule: Quirks['call_ids'] = 'max40'): string {
  const digest = digestOf(seed)
  return rule === 'nine' ? digest.slice(0, 9) : `call_${digest.slice(0, 24)}`
}
