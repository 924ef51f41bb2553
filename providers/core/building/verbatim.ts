import { randomUUID } from 'node:crypto'
import type { JsonObject } from '../json.js'

// `JSON.rawJSON` came after Node 20, and takes no objects. No caller can know this mark, since it is never sent.
const MARK = randomUUID()
let marked: string[] = []

/** Stands for the valid JSON `text`, which `stringify` writes as it is, so that long integers keep their digits. */
export function verbatim(text: string): JsonObject {
  return {
    toJSON: () => {
      marked.push(text)
      return MARK
    },
  }
}

export function stringify(value: unknown): string {
  try {
    const json = JSON.stringify(value)
    let next = 0
    return marked.length === 0 ? json : json.replaceAll(`"${MARK}"`, () => marked[next++] as string)
  } finally {
    marked = []
  }
}
