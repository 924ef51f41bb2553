import type { JsonObject } from '../json.js'
import { invalid } from '../rejection.js'
import type { MediaPart } from '../schema/messages.js'

export interface Media {
  type: 'image' | 'file'
  url: string
  name: string | undefined
  /** The content of a `data:` URL. */
  inline: { mime: string; base64: string } | undefined
  /** The part's place in the request, for errors. */
  field: string
  replay: JsonObject | undefined
}

export function readMedia(part: MediaPart, field: string, replay?: JsonObject): Media {
  const { type, url } = part
  const inline = url.startsWith('data:') ? readDataUrl(url, field) : undefined
  return { type, url, name: part.name ?? undefined, inline, field, replay }
}

function readDataUrl(url: string, field: string): Media['inline'] {
  const [head, mime] = /^data:([\w.+-]+\/[\w.+-]+)(?:;[^;,]*)*?;base64,/i.exec(url.slice(0, 512)) ?? []
  if (!head || !mime) throw invalid(`${field}.url must have the form data:<type>;base64,<bytes>`)
  return { mime: mime.toLowerCase(), base64: url.slice(head.length) }
}

export function dataUrl(mime: string, base64: string): string {
  return `data:${mime};base64,${base64}`
}

/** OpenAI wants a name with every inline file. */
export function fileName(media: Media): string {
  return media.name ?? `file.${media.inline?.mime.split('/')[1]}`
}
