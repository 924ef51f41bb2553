import { Rejection } from '../providers/core/rejection.js'
import { SetupError } from './error.js'
import { checkPattern, matchOf } from './names.js'
import type { ConfigFile } from './schema.js'
import { howToAdd } from './upstreams.js'

/** YAML reads a list without its brackets, or with a line indented too far, as one text. */
const JOINED_TARGETS = /(, *| - )[^ /]+\//

export interface NamedModel {
  /** A name, or a pattern with one `*`. */
  name: string
  /** Each is `<upstream>/<model>`. */
  targets: string[]
}

interface Names {
  models: readonly NamedModel[]
  upstreams: ReadonlyMap<string, unknown>
}

export function resolveModels(entries: ConfigFile['models'], upstreams: Names['upstreams']): NamedModel[] {
  return Object.entries(entries ?? {}).map(([name, entry]) => {
    const at = `models.${name}`
    if (!/^\P{C}+$/u.test(name)) throw new SetupError(`models: ${JSON.stringify(name)} cannot be a model's name`)
    checkPattern('models', name)
    const targets = [entry].flat()
    for (const [index, target] of targets.entries()) {
      const shown = `${at}: the target ${JSON.stringify(target)}`
      if (!/^[^/]+\/\P{C}+$/u.test(target)) throw new SetupError(`${shown} must have the form <upstream>/<model>`)
      if (JOINED_TARGETS.test(target)) throw new SetupError(`${shown} is several targets in one; write [a/b, c/d]`)
      const { upstream } = splitTarget(target)
      if (!upstreams.has(upstream)) throw new SetupError(`${at}: ${unknownUpstream(upstream, upstreams)}`)
      if (target.includes('*') && !name.includes('*')) throw new SetupError(`${shown} has a *, but the name has none`)
      if (targets.indexOf(target) < index) throw new SetupError(`${shown} is listed twice`)
    }
    return { name, targets }
  })
}

/**
 * The targets that a requested name stands for, in order. `bareUpstream` takes the names without a slash that nothing
 * else claims. Throws a `Rejection`.
 */
export function targetsOf(name: string, { models, upstreams }: Names, bareUpstream: string | undefined): string[] {
  const exact = models.find((model) => model.name === name && !name.includes('*'))
  if (exact) return exact.targets
  const { upstream, model } = splitTarget(name)
  if (upstreams.has(upstream) && model !== '') return [name]
  const matched = byLongestPattern(name, models)
  if (matched) return matched
  const wanted = name.includes('/') ? upstream : bareUpstream
  if (!wanted || model === '') {
    const form = 'model must be <upstream>/<model>, such as demo/hello, or a name under models in the config file'
    throw new Rejection('invalid_request', form)
  }
  if (upstreams.has(wanted)) return [`${wanted}/${name}`]
  throw new Rejection('unknown_upstream', unknownUpstream(wanted, upstreams))
}

export function splitTarget(name: string): { upstream: string; model: string } {
  const slash = name.indexOf('/')
  return { upstream: name.slice(0, Math.max(slash, 0)), model: name.slice(slash + 1) }
}

function byLongestPattern(name: string, models: Names['models']): string[] | undefined {
  for (const { name: pattern, targets } of models.toSorted((a, b) => b.name.length - a.name.length)) {
    const star = matchOf(pattern, name)
    if (star === undefined) continue
    const filled = targets.map((target) => target.replaceAll('*', () => star))
    if (filled.every((target) => splitTarget(target).model !== '')) return filled
  }
  return undefined
}

function unknownUpstream(name: string, upstreams: Names['upstreams']): string {
  return `lastword has no upstream "${name}". ${howToAdd(name)} Known upstreams: ${[...upstreams.keys()].join(', ')}`
}
