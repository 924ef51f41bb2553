import type { Part, TextPart } from '../schema/messages.js'

/** A citation as OpenAI spells it. Its clients check that every field is there. */
export interface UrlCitation {
  url: string
  title: string
  start_index: number
  end_index: number
}

/** `offset` is where the part begins in the text that the client sees. A citation with no range covers its whole part. */
export function citationsOf({ text, citations }: TextPart, offset = 0): UrlCitation[] {
  return (citations ?? []).map(({ url, title, start_index, end_index }) => ({
    url,
    title: title ?? '',
    start_index: offset + (start_index ?? 0),
    end_index: offset + (end_index ?? text.length),
  }))
}

/** The citations of an answer whose texts are joined into one. */
export function allCitations(content: Part[]): UrlCitation[] {
  let offset = 0
  return content.flatMap((part) => {
    if (part.type !== 'text') return []
    offset += part.text.length
    return citationsOf(part, offset - part.text.length)
  })
}
