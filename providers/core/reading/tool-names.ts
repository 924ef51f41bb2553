import { digestOf } from '../digest.js'
import type { ToolAlias } from '../encoding/reply.js'
import type { Translated } from './api.js'

/** The tool names that every provider takes. Anthropic and Gemini allow longer ones, and Gemini dots and colons. */
export const PORTABLE_NAME = /^[\w-]{1,64}$/

/** A portable name that resembles `name`, and is another for each `key`. */
export function hashedName(name: string, key = name): string {
  return `${name.slice(0, 51).replace(/[^\w-]/g, '_')}_${digestOf(key).slice(0, 12)}`
}

export function portableName(name: string): string {
  return PORTABLE_NAME.test(name) ? name : hashedName(name)
}

/** Renames a request's tools and calls in place, and has its reply use the caller's names again. */
export function withPortableNames(translated: Translated): Translated {
  const { tools, tool_choice: choice, messages } = translated.request
  const aliases = new Map<string, ToolAlias>()
  const rename = (named: { name: string }): void => {
    const { name } = named
    named.name = portableName(name)
    if (named.name !== name) aliases.set(named.name, { type: 'function', name })
  }
  for (const tool of tools ?? []) rename(tool)
  if (choice && typeof choice === 'object') rename(choice)
  for (const { content } of messages) {
    if (Array.isArray(content)) for (const part of content) if (part.type === 'tool_call') rename(part)
  }
  return { ...translated, reply: { ...translated.reply, aliases } }
}
