import { SetupError } from './error.js'

/** Callers' and upstreams' names go into logs, metrics and headers. */
export function checkName(kind: 'caller' | 'upstream', name: string): void {
  if (!/^[\p{L}\p{N}_.-]{1,64}$/u.test(name)) {
    throw new SetupError(`the ${kind} name ${JSON.stringify(name)} may hold only letters, digits, "_", "." and "-"`)
  }
}

export function checkPattern(setting: string, pattern: string): void {
  if (pattern.indexOf('*') !== pattern.lastIndexOf('*')) {
    throw new SetupError(`${setting}: ${JSON.stringify(pattern)} may have only one *`)
  }
}

/** What the pattern's `*` stands for in `name`: '' if it has none, and `undefined` if the name does not match. */
export function matchOf(pattern: string, name: string): string | undefined {
  const star = pattern.indexOf('*')
  if (star < 0) return pattern === name ? '' : undefined
  const suffix = pattern.slice(star + 1)
  const fits = name.length >= pattern.length - 1 && name.startsWith(pattern.slice(0, star)) && name.endsWith(suffix)
  return fits ? name.slice(star, name.length - suffix.length) : undefined
}
